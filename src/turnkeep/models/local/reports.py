"""What the server and its worker process tell each other."""

import msgspec

from turnkeep.domain.models import Stage
from turnkeep.models.contract import ModelErrorCode


class Order(msgspec.Struct, frozen=True):
    name: str
    cache_dir: str
    context_window: int | None


class Working(msgspec.Struct, frozen=True, tag=True):
    stage: Stage
    done: int | None = None
    total: int | None = None


class Ready(msgspec.Struct, frozen=True, tag=True):
    address: str
    key: str
    context_window: int
    control_tokens: list[str]


class Failed(msgspec.Struct, frozen=True, tag=True):
    code: ModelErrorCode
    message: str
