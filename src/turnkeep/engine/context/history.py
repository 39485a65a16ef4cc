"""Reads the part of a session's history that belongs in a prompt."""

from dataclasses import dataclass
from typing import NamedTuple

from turnkeep.domain.messages import Message
from turnkeep.engine.context import prompt
from turnkeep.store import events, summaries, tree
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.summaries import SummaryRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord

# More are compacted, whatever the window. This bounds the work of building a prompt.
MAX_TURNS = 1000


class Exchange(NamedTuple):
    """One ended turn, as a model reads it. It is kept or dropped whole, so a call never loses its result."""

    turn_pk: int
    depth: int
    messages: list[Message]


@dataclass(frozen=True, slots=True)
class History:
    summary: SummaryRecord
    exchanges: list[Exchange]
    """The turns after the summary, oldest first."""

    @property
    def has_gap(self) -> bool:
        """Whether there are more turns after the summary than were read."""
        return bool(self.exchanges) and self.exchanges[0].depth > self.summary.depth + 1

    @property
    def messages(self) -> list[Message]:
        return prompt.summary(self.summary) + [
            message for each in self.exchanges for message in each.messages
        ]


def read(transaction: Transaction, session: SessionRecord, head: TurnRecord | None) -> History:
    """The history through `head`, or up to it if it is live."""
    summary = summaries.get(transaction, session, session.summary_pk)
    if head is None:
        return History(summary, [])

    last = head.depth if head.ended_at else head.depth - 1
    return History(summary, exchanges(transaction, session, head, first=summary.depth + 1, last=last))


def exchanges(
    transaction: Transaction, session: SessionRecord, head: TurnRecord, *, first: int, last: int
) -> list[Exchange]:
    turns = tree.past(transaction, head, first=max(first, last - MAX_TURNS + 1), last=last)
    transcripts = events.transcripts(transaction, session, [turn.pk for turn in turns])
    return [
        Exchange(turn.pk, turn.depth, prompt.ended_turn(turn.prompt, transcripts[turn.pk], turn.error))
        for turn in turns
    ]
