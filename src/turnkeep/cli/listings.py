"""Prints what `turnkeep sessions list` and `show` have read. A pipe gets it unwrapped and uncut."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType

from turnkeep.cli import looks
from turnkeep.cli.painting import Markdown, Painter, one_line, plain
from turnkeep.cli.terminal import counted, home_relative, local_time
from turnkeep.domain.archive import Archive, ArchivedMaterial, ArchivedMessage, ArchivedTurn
from turnkeep.domain.sessions import Session
from turnkeep.domain.transcript import described

_ENDLESS = 10_000


def print_sessions(sessions: Sequence[Session]) -> None:
    width = max(len("SOURCE"), *(len(each.source) for each in sessions))
    rows = [plain(f"{'ID':<10}{'USED':<18}{'SOURCE':<{width}}  TITLE", "bold")]
    for session in sessions:
        title = one_line(f"{'★ ' * session.pinned}{session.title or 'Untitled'}")
        folder = one_line(f"(in {home_relative(session.folder)})" if session.folder else "", "dim")
        row = plain(f"{session.id.hex[:8]}  {local_time(session.updated_at)}  {session.source:<{width}}  ")
        row = row + title + "  " + folder
        row.no_wrap, row.overflow = True, "ellipsis"
        rows.append(row)
    _print(Painter(), Group(*rows))


def print_history(session: Session, archive: Archive, last: int | None) -> None:
    history = archive.history()
    shown = history[-last:] if last else history
    asides = defaultdict(list)
    for turn in archive.turns:
        asides[turn.host].append(turn)

    painter = Painter()
    _print(painter, looks.heading(session))
    if left_out := len(history) - len(shown):
        _print(painter, looks.remark(f"{counted(left_out, 'earlier turn')} not shown."))
    for turn in shown:
        for block in _blocks(turn, asides[turn.ordinal]):
            print()
            _print(painter, block)


def _blocks(turn: ArchivedTurn, asides: list[ArchivedTurn]) -> Iterator[RenderableType]:
    yield looks.prompt(turn.prompt)
    for part in turn.parts:
        if isinstance(part, ArchivedMessage):
            yield from _message(part)
        elif isinstance(part, ArchivedMaterial):
            yield from map(looks.remark, described(part.material))
        else:
            yield looks.prompt(part.text) if part.type == "injected" else looks.remark(part.text)

    if turn.error:
        yield looks.error(turn.error.message)
    elif turn.status != "completed":
        yield looks.remark(f"{turn.status.capitalize()}.")

    for aside in asides:
        if aside.status == "queued":
            yield one_line(f"Waiting: {aside.prompt}", "dim")
        elif aside.status == "stopped":
            yield looks.unanswered(aside.prompt)


def _message(message: ArchivedMessage) -> Iterator[RenderableType]:
    if message.text.strip():
        yield Markdown(message.text) if sys.stdout.isatty() else plain(message.text)
    for call in message.calls:
        yield Group(looks.call(call.name, call.arguments), looks.result(call.name, call.status, call.result))


def _print(painter: Painter, content: RenderableType) -> None:
    print(*painter.lines(content, painter.width if sys.stdout.isatty() else _ENDLESS), sep="\n")
