"""What makes a request safe to send twice."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from turnkeep.domain.errors import ConflictError, TurnkeepError
from turnkeep.domain.identity import Caller
from turnkeep.store import receipts, sessions
from turnkeep.store.database import Database
from turnkeep.store.receipts import Idempotency
from turnkeep.store.transaction import Transaction

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Retry:
    """A request's key, and the last cursor that an earlier try of it was shown."""

    key: str | None = None
    seen: int = 0

    def of(self, caller: Caller, request: str) -> Idempotency | None:
        if self.key is None:
            return None
        return Idempotency(_digest(f"{caller.user_pk}:{self.key}", size=16), _digest(request, size=8))


async def at_most_once(
    database: Database,
    caller: Caller,
    session_id: UUID,
    idempotency: Idempotency,
    work: Callable[[], Awaitable[Json]],
) -> Json:
    """For work of several writes. The key is claimed first, so a retry gets the outcome or is told of the doubt."""
    if earlier := await database.write(_claim, caller, session_id, idempotency):
        return earlier

    try:
        outcome = await work()
    except TurnkeepError as error:
        if error.status < 500:
            await database.write(_keep, caller, session_id, idempotency, None)
        raise
    await database.write(_keep, caller, session_id, idempotency, outcome)
    return outcome


def _claim(
    transaction: Transaction, caller: Caller, session_id: UUID, idempotency: Idempotency
) -> Json | None:
    session = sessions.get(transaction, caller, session_id, lock=True)
    earlier = receipts.find(transaction, session, idempotency)
    if earlier is None:
        receipts.keep(transaction, session, idempotency, {})
    elif "command" not in earlier:
        raise ConflictError(
            "outcome_unknown", "A request with this key is running, or was cut short. Look at the session."
        )
    return earlier


def _keep(
    transaction: Transaction, caller: Caller, session_id: UUID, idempotency: Idempotency, outcome: Json | None
) -> None:
    receipts.keep(transaction, sessions.get(transaction, caller, session_id, lock=True), idempotency, outcome)


def _digest(text: str, *, size: int) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()
