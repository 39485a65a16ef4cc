"""How the parts of a conversation look, in the chat and in `turnkeep sessions show`."""

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from turnkeep.cli.painting import one_line, plain
from turnkeep.cli.terminal import home_relative
from turnkeep.domain.messages import CallStatus
from turnkeep.domain.sessions import Session


def heading(session: Session) -> Text:
    facts = [session.id.hex[:8], session.model, session.folder and home_relative(session.folder)]
    return Text.assemble(
        plain(session.title or "Untitled", "bold"), plain(f"  {' · '.join(filter(None, facts))}", "dim")
    )


def prompt(text: str) -> RenderableType:
    grid = Table.grid(Column(width=2), Column(overflow="fold"))
    grid.add_row(plain("›", "bold cyan"), plain(text, "bold"))
    return grid


def remark(text: str) -> Text:
    return plain(text, "dim")


def error(text: str) -> Text:
    return plain(text, "red")


def call(name: str, arguments: str) -> Text:
    return one_line(f"→ {name} {arguments}", "dim")


def result(name: str, status: CallStatus, text: str) -> Text:
    if status == "ok":
        return one_line(f"← {name}: {text}", "dim")
    return one_line(f"← {name} ({status}): {text}", "yellow")


def unanswered(text: str) -> Text:
    return one_line(f"Stopped while it waited: {text}", "dim")
