"""Who is asking."""

from dataclasses import dataclass
from typing import Literal

DEFAULT_TENANT = "default"

Role = Literal["member", "admin", "operator"]


@dataclass(frozen=True, slots=True)
class Caller:
    tenant_pk: int
    user_pk: int
    role: Role
