"""A session's desktop: its settings, its states, and the hosts that its browser may reach."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from turnkeep.domain.identity import Role
from turnkeep.domain.shapes import Input, Shape

HOST = r"^[a-z0-9_]([a-z0-9_.-]{0,251}[a-z0-9])?(:[1-9][0-9]{0,4})?$"
"""A name or an IPv4 address, with its port unless that is 80 or 443."""
MAX_HOSTS_AT_ONCE = 50
SCREENSHOT_TOOL = "browser_screenshot"

_APPROVAL_PREFIX = "host:"

Host = Annotated[
    str,
    StringConstraints(pattern=HOST),
    BeforeValidator(lambda given: given.strip().lower() if isinstance(given, str) else given),
]
DesktopState = Literal["off", "not_installed", "not_started", "running", "paused", "failed"]


class DesktopSettings(Input):
    enabled: bool = True
    """Give agents the browser tools, where the programs are installed."""
    approvers: Role = "operator"
    """The lowest role whose users may let their browser reach a new host. An end user never may."""
    local_hosts: list[str] = Field(default=[])
    """Hosts that may have a private address, such as `wiki.lan` or `localhost:3000`. They still need approval."""
    idle_seconds: float = Field(default=1800, gt=0)
    """How long a desktop lasts with no input from a person and no work of the agent's."""
    per_user: int = Field(default=4, ge=1)
    """Desktops that one user may have running at once."""


class DesktopStatus(Shape):
    state: DesktopState
    message: str
    """What the state means, and the next step."""
    notice: str | None
    """Why a person's last download was not saved, if it was not."""
    taken_over: bool
    """Whether a person has the browser, so that the agent is paused at its next tool call."""
    blocked_hosts: list[str]
    """Those that the open page has asked for in vain."""
    may_approve: bool
    """Whether the session's owner may let the browser reach new hosts."""


class NewHosts(Input):
    hosts: list[Host] = Field(min_length=1, max_length=MAX_HOSTS_AT_ONCE)


def approval_of(host: str) -> str:
    """How an approved host stands among a session's approved tools, whose names have no colon."""
    return _APPROVAL_PREFIX + host


def hosts_in(approvals: Iterable[str]) -> list[str]:
    return [each.removeprefix(_APPROVAL_PREFIX) for each in approvals if each.startswith(_APPROVAL_PREFIX)]
