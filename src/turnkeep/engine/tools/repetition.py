"""Notices a model that goes round in circles."""

from turnkeep.domain.messages import parse_arguments
from turnkeep.domain.transcript import Transcript

WARN_AT = 3
GIVE_UP_AT = 5

_LONGEST_CIRCLE = 3


def rounds(transcript: Transcript) -> int:
    """How often in a row the last steps have come round: the same calls, with the same results.

    A call whose result changes is progress, as when a job is polled.
    """
    steps = [
        [(call.request.name, parse_arguments(call.request.arguments), call.result) for call in written.calls]
        for written in transcript.written[-_LONGEST_CIRCLE * GIVE_UP_AT :]
    ][::-1]

    def repeats(length: int) -> int:
        count = 1
        while (
            len(steps) >= (count + 1) * length
            and steps[count * length : (count + 1) * length] == steps[:length]
        ):
            count += 1
        return count

    return max(map(repeats, range(1, _LONGEST_CIRCLE + 1)))
