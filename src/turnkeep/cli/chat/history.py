"""What Up and Ctrl-R bring back.

The file holds only the ids of turns, and their text is read from the server. So a session that is deleted, by
whichever door, leaves none of its words here.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from filelock import FileLock
from prompt_toolkit.history import History

from turnkeep.client import AsyncClient, ClientError
from turnkeep.domain.errors import SetupError
from turnkeep.domain.turns import Turn
from turnkeep.folder import DataFolder

_KEPT = 100


class InputHistory(History):
    def __init__(self, data_dir: Path, client: AsyncClient) -> None:
        super().__init__()
        self._path = data_dir / "chat-history"
        self._client = client
        self._typed: list[str] = []
        self._earlier: list[str] | None = None
        self._prompts: dict[str, str | None] = {}

    async def keep(self, turn: Turn) -> None:
        """Remember a prompt beyond this run."""
        await asyncio.to_thread(self._append, f"{turn.session_id} {turn.id}")

    def store_string(self, string: str) -> None:
        self._typed.append(string)

    def load_history_strings(self) -> Iterable[str]:
        return dict.fromkeys(reversed(self._typed))

    async def load(self) -> AsyncGenerator[str, None]:
        """Newest first. This starts over after each input."""
        seen = set(self._typed)
        for text in self.load_history_strings():
            yield text

        if self._earlier is None:
            self._earlier = await asyncio.to_thread(self._read)
        for entry in reversed(self._earlier):
            if (prompt := await self._prompt(entry)) and prompt not in seen:
                seen.add(prompt)
                yield prompt

    async def _prompt(self, entry: str) -> str | None:
        if entry not in self._prompts:
            try:
                session_id, turn_id = map(UUID, entry.split())
                self._prompts[entry] = (await self._client.get_turn(session_id, turn_id)).prompt
            except (ValueError, ClientError, SetupError):
                self._prompts[entry] = None
        return self._prompts[entry]

    def _read(self) -> list[str]:
        try:
            return self._path.read_text(encoding="ascii", errors="replace").splitlines()
        except OSError:
            return []

    def _append(self, entry: str) -> None:
        """A history that cannot be written is no reason to end a conversation."""
        with suppress(OSError, SetupError):
            DataFolder(self._path.parent).create()
            with FileLock(self._path.with_suffix(".lock"), mode=0o600, timeout=2):
                entries = [*self._read(), entry][-_KEPT:]
                self._path.touch(mode=0o600)
                self._path.write_text("\n".join(entries) + "\n", encoding="ascii", errors="replace")
