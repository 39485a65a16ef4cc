"""The list from which an earlier session is picked."""

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, HSplit, VerticalAlign, Window
from prompt_toolkit.layout.processors import BeforeInput
from rich.console import Group
from rich.text import Text

from turnkeep.cli.chat.screen import Question, Screen, lines_window
from turnkeep.cli.painting import one_line, plain
from turnkeep.cli.terminal import home_relative, local_time
from turnkeep.client import AsyncClient
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import MAX_PAGE_SIZE

_OFFERED = 1000
_ROWS = 10


async def earlier_sessions(client: AsyncClient, folder: str) -> list[Session]:
    """Newest first, with this folder's on top."""
    here = await client.list_sessions(folder=folder, background=False, limit=MAX_PAGE_SIZE)
    found = {each.id: each for each in here.items}
    for offset in range(0, _OFFERED, MAX_PAGE_SIZE):
        page = await client.list_sessions(background=False, limit=MAX_PAGE_SIZE, offset=offset)
        found |= {each.id: each for each in page.items}
        if len(page.items) < MAX_PAGE_SIZE:
            break
    return sorted(found.values(), key=lambda each: (each.folder == folder, each.updated_at), reverse=True)


class Picker(Question[Session | None]):
    def __init__(self, screen: Screen, sessions: list[Session], folder: str) -> None:
        super().__init__()
        self._screen = screen
        self._folder = folder
        self._sessions = self._matches = sessions
        self._position = 0

        search = BufferControl(
            Buffer(multiline=False, on_text_changed=self._filter),
            input_processors=[BeforeInput("Open a session: ", "class:mark")],
            key_bindings=self._keys(),
        )
        self.container = HSplit(
            [Window(search, height=1), lines_window(self._lines)], align=VerticalAlign.TOP
        )

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        for key, step in {
            "up": -1,
            "down": 1,
            "c-p": -1,
            "c-n": 1,
            "pageup": -_ROWS,
            "pagedown": _ROWS,
        }.items():
            keys.add(key)(lambda _, step=step: self._move(step))
        for key in ("escape", "c-c", "c-d"):
            keys.add(key, eager=True)(lambda _: self.settle(None))
        keys.add("enter")(lambda _: self._choose())
        return keys

    def _choose(self) -> None:
        if self._matches:
            self.settle(self._matches[self._position])

    def _move(self, step: int) -> None:
        self._position = max(min(self._position + step, len(self._matches) - 1), 0)

    def _filter(self, search: Buffer) -> None:
        def matches(session: Session) -> bool:
            text = f"{session.title or ''} {session.folder or ''} {session.id.hex[:8]}".casefold()
            return all(word in text for word in search.text.casefold().split())

        self._matches, self._position = list(filter(matches, self._sessions)), 0

    def _lines(self) -> list[str]:
        height = max(min(_ROWS, self._screen.spare_rows - 1), 1)
        first = self._position // height * height
        page = enumerate(self._matches[first : first + height], first)
        rows = [self._row(session, chosen=index == self._position) for index, session in page]
        place = f"{self._position + 1} of {len(self._matches)}" if self._matches else "None matches"
        return self._screen.paint(
            Group(*rows, one_line(f"{place} · Type to filter · Enter opens · Esc closes", "dim"))
        )

    def _row(self, session: Session, *, chosen: bool) -> Text:
        elsewhere = home_relative(session.folder) if session.folder else session.source
        return Text.assemble(
            plain("› " if chosen else "  ", "bold cyan"),
            plain(f"{local_time(session.updated_at)}  ", "dim"),
            one_line(session.title or "Untitled", "bold cyan" if chosen else ""),
            "  ",
            one_line("" if session.folder == self._folder else elsewhere, "dim"),
            no_wrap=True,
            overflow="ellipsis",
        )
