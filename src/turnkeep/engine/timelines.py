"""Reads all that a chat shows of a session from one snapshot, so that its events go on exactly from there."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from turnkeep.domain.identity import Caller
from turnkeep.domain.log import message_id
from turnkeep.domain.timeline import Timeline, TimelineCall, TimelineItem, TimelineMessage, TimelineText
from turnkeep.domain.transcript import Injected, Note, Transcript, Written
from turnkeep.domain.turns import Turn
from turnkeep.engine import branches
from turnkeep.store import artifacts, events, gates, sessions, siblings, tree, views
from turnkeep.store.database import Database
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction
from turnkeep.store.turns import TurnRecord

SHOWN_CHARACTERS = 4000


class Timelines:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self, caller: Caller, session_id: UUID, *, limit: int, before: int | None) -> Timeline:
        return await self._database.read(_read, caller, session_id, limit, before)

    async def item(self, caller: Caller, session_id: UUID, turn_id: UUID) -> TimelineItem:
        return await self._database.read(_item, caller, session_id, turn_id)

    async def tip(self, caller: Caller, session_id: UUID, turn_id: UUID) -> Turn:
        return await self._database.read(_tip, caller, session_id, turn_id)


def _read(
    transaction: Transaction, caller: Caller, session_id: UUID, limit: int, before: int | None
) -> Timeline:
    session = sessions.get(transaction, caller, session_id)
    head = tree.head(transaction, session)
    length = tree.listed_through(session, head) if head else 0

    end = length if before is None else min(before, length)
    offset = max(end - limit, 0)
    # The last page has the live turn and the whole queue, however few turns were asked for.
    if before is None and head:
        offset = min(offset, length - 1 - (head.asides if head.session_pk == session.pk else 0))
    count = end - offset + (session.queued if before is None else 0)
    records, total = (
        tree.page(transaction, session, head, limit=count, offset=offset) if count else ([], length)
    )

    return Timeline(
        items=_items(transaction, session, records),
        total=total,
        offset=offset,
        session=session.view(),
        gates=[gate.view() for gate in gates.open_in(transaction, session)],
    )


def _item(transaction: Transaction, caller: Caller, session_id: UUID, turn_id: UUID) -> TimelineItem:
    session = sessions.get(transaction, caller, session_id)
    return _items(transaction, session, [tree.find(transaction, session, turn_id)])[0]


def _tip(transaction: Transaction, caller: Caller, session_id: UUID, turn_id: UUID) -> Turn:
    session = sessions.get(transaction, caller, session_id)
    tip = siblings.newest_under(transaction, session, branches.started_turn(transaction, session, turn_id))
    return views.turn_views(transaction, session, [tip])[0]


def _items(
    transaction: Transaction, session: SessionRecord, records: Sequence[TurnRecord]
) -> list[TimelineItem]:
    started = [turn for turn in records if turn.has_started]
    transcripts = events.transcripts(transaction, session, [turn.pk for turn in started])
    beside, made = siblings.of(transaction, session, started), artifacts.of_turns(transaction, started)

    items = []
    for turn in records:
        transcript = transcripts.get(turn.pk) or Transcript()
        outputs = events.outputs(transaction, session, turn.pk) if transcript.open_calls else {}
        items.append(
            TimelineItem(
                turn=views.turn_view(session, turn, transcript),
                parts=list(_parts(turn, transcript, outputs)),
                artifacts=[each.view(session.id) for each in made if each.turn_pk == turn.pk],
                siblings=beside.get(turn.parent_pk, []) if turn.has_started else [],
            )
        )
    return items


def _parts(
    turn: TurnRecord, transcript: Transcript, outputs: dict[str, str]
) -> Iterator[TimelineMessage | TimelineText]:
    for part in transcript.parts:
        if isinstance(part, Injected | Note):
            yield TimelineText(type="note" if isinstance(part, Note) else "injected", text=part.text)
        elif isinstance(part, Written):
            calls = [
                TimelineCall(
                    **dict(views.call_view(call, most_bytes=SHOWN_CHARACTERS)),
                    started=call.started,
                    output="" if call.status else outputs.get(call.request.id, "")[-SHOWN_CHARACTERS:],
                )
                for call in part.calls
            ]
            yield TimelineMessage(
                id=message_id(turn.id, part.number),
                text=part.text,
                reasoning=part.reasoning,
                finish_reason=part.finish_reason,
                calls=calls,
            )
