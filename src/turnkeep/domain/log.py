"""The log: events in the lean form in which they are stored.

A cursor is a position, like an offset in a file. A delta takes as many positions as its text has code points,
and any other entry takes one. So neighbouring deltas can be merged, and split again at any cursor.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from turnkeep.domain.messages import CallStatus
from turnkeep.domain.text import clip
from turnkeep.domain.tools import MAX_SHOWN_BYTES

DELTAS = ("text.delta", "reasoning.delta")


class Entry(NamedTuple):
    cursor: int
    """The position at which this entry ends."""
    turn_pk: int | None
    type: str
    message: int | None
    """Counts a turn's messages, from one."""
    text: str | None
    data: Mapping[str, Any] | None
    whole: str | None = None
    """A long result, of which `text` is only a part."""

    @property
    def start(self) -> int:
        return self.cursor - width(self.type, self.text)

    def after(self, cursor: int) -> "Entry":
        """The part of this entry that a reader at `cursor` has not seen."""
        if self.text is None or cursor <= self.start:
            return self
        return self._replace(text=self.text[cursor - self.start :])

    def continues(self, other: "Entry") -> bool:
        return (
            self.type in DELTAS
            and (self.type, self.turn_pk, self.message) == (other.type, other.turn_pk, other.message)
            and self.start == other.cursor
        )


def width(kind: str, text: str | None) -> int:
    return len(text or "") if kind in DELTAS else 1


def merge_deltas(entries: Iterable[Entry], *, limit: int) -> list[Entry]:
    """Join neighbouring deltas of one message into runs of at most `limit` code points."""
    runs: list[list[Entry]] = []
    for entry in entries:
        if runs and entry.continues(runs[-1][-1]) and entry.cursor - runs[-1][0].start <= limit:
            runs[-1].append(entry)
        else:
            runs.append([entry])

    return [
        run[0] if len(run) == 1 else run[-1]._replace(text="".join(part.text or "" for part in run))
        for run in runs
    ]


def result_entry(turn_pk: int, call_id: str, name: str, status: CallStatus, result: str) -> Entry:
    """The entry for a call's result, with no cursor yet."""
    shown = clip(result, MAX_SHOWN_BYTES)
    data = {"call_id": call_id, "name": name, "status": status}
    return Entry(0, turn_pk, "tool.finished", None, shown, data, None if shown is result else result)


def message_id(turn_id: UUID, number: int) -> UUID:
    """A message's public id. It is derived, so that no delta has to store one."""
    return UUID(int=turn_id.int ^ number)
