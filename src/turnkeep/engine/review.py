"""Where a response hook is set, holds a message back until the hook has passed it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from uuid import UUID

from turnkeep.domain.identity import Caller
from turnkeep.engine.beat import Draft, Pieces
from turnkeep.engine.hooks import HookError, Hooks, Subject
from turnkeep.store.journal import Journal


@dataclass(frozen=True, slots=True)
class Salvage:
    """The part of a held message that may be kept when its turn is stopped."""

    draft: Draft
    number: int
    pieces: Pieces

    def record(self, journal: Journal) -> None:
        """Unless the turn has moved on while the hook ran."""
        draft = self.draft
        if draft.attempt == journal.session.attempt and journal.tidy(draft.turn).next_message == self.number:
            draft.record(journal, self.pieces)


class Review:
    def __init__(self, hooks: Hooks) -> None:
        self._hooks = hooks
        self._held: dict[UUID, Draft] = {}

    @property
    def is_needed(self) -> bool:
        return self._hooks.exist("response")

    @contextmanager
    def holding(self, session_id: UUID, draft: Draft) -> Iterator[None]:
        self._held[session_id] = draft
        try:
            yield
        finally:
            if self._held.get(session_id) is draft:
                del self._held[session_id]

    async def passed(self, session_id: UUID, draft: Draft) -> Pieces:
        """What may be stored of the draft. Raises a `HookError` if its text may not."""
        subject = Subject(draft.attempt.owner_pk, session_id, draft.turn.id)
        reasoning, text = draft.unstored("reasoning.delta"), draft.unstored("text.delta")
        text = text and await self._hooks.run("response", subject, text)
        try:
            reasoning = reasoning and await self._hooks.run("response", subject, reasoning, "reasoning")
        except HookError:
            reasoning = ""
        return [
            (kind, [words]) for kind, words in (("reasoning.delta", reasoning), ("text.delta", text)) if words
        ]

    async def salvage(self, caller: Caller, session_id: UUID) -> Salvage | None:
        draft = self._held.get(session_id)
        if draft is not None and draft.attempt.owner_pk == caller.user_pk:
            with suppress(*HookError):
                return Salvage(draft, draft.number, await self.passed(session_id, draft))
        return None
