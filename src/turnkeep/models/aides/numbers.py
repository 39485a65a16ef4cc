"""Brings what any model gives into one form: unit vectors, and scores from 0 to 1."""

import math
import struct
from collections.abc import Sequence

from turnkeep.models.contract import ModelError


def pack(vectors: Sequence[Sequence[float]], model: str) -> bytes:
    if len({len(vector) for vector in vectors}) > 1:
        raise unsound(model, "vectors of different lengths")

    data = bytearray()
    for vector in vectors:
        length = math.hypot(*vector)
        if not 0 < length < math.inf:
            raise unsound(model, "a vector that is zero or not finite")
        data += struct.pack(f"<{len(vector)}e", *(value / length for value in vector))
    return bytes(data)


def probability(logit: float, model: str) -> float:
    if not math.isfinite(logit):
        raise unsound(model, "a score that is not finite")
    # The logistic function, in a form that cannot overflow.
    return (1 + math.tanh(logit / 2)) / 2


def unsound(model: str, what: str) -> ModelError:
    return ModelError("model_unusable", f"{model} gave {what}. Check that it is a model for this job.")
