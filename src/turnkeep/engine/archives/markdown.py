"""Writes the current branch of an archive for people to read."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from turnkeep.domain.archive import Archive, ArchivedMaterial, ArchivedMessage, ArchivedTurn
from turnkeep.domain.transcript import described

_PARSER = MarkdownIt().disable("inline")
_BACKTICKS = re.compile("`+")
_MARKUP = re.compile(r"[\\`*_\[\]<>#&]")


def to_markdown(archive: Archive) -> str:
    """A prompt is plain text, so it is fenced. An answer is Markdown already."""
    session = archive.session
    blocks = [f"# {_plain(session.title or 'Untitled')}", _plain(session.description or "")]
    for turn in archive.history():
        blocks += _turn(turn)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _turn(turn: ArchivedTurn) -> Iterator[str]:
    yield f"## User, {turn.created_at:%Y-%m-%d %H:%M} UTC"
    yield _fenced(turn.prompt)
    for part in turn.parts:
        if isinstance(part, ArchivedMaterial):
            if lines := described(part.material):
                yield _fenced("\n".join(lines))
            continue
        if not isinstance(part, ArchivedMessage):
            yield "## User" if part.type == "injected" else "## Note"
            yield _fenced(part.text)
            continue

        yield "## Assistant"
        yield _closed(part.text)
        for call in part.calls:
            yield f"Called {_plain(call.name)} ({call.status}):"
            yield _fenced(f"{call.arguments}\n\n{call.result}")

    if turn.status != "completed":
        yield f"*{turn.status.capitalize()}. {_plain(turn.error.message if turn.error else '')}".strip() + "*"


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(text))])
    return f"{fence}text\n{text}\n{fence}"


def _closed(markdown: str) -> str:
    """An answer that was cut inside a code block would otherwise swallow the rest of the file."""
    last = _PARSER.parse(f"{markdown}\n\nend")[-1]
    return f"{markdown}\n{last.markup}" if last.type == "fence" else markdown
