"""The settings, as an operator is shown them."""

from typing import Any

from turnkeep.domain.shapes import Shape

REDACTED = "********"


class SettingState(Shape):
    overridden_by: str | None
    """The flag or variable that sets it, whatever the file says."""
    editable: bool
    needs_restart: bool
    """Whether a change to it waits for the next start."""
    pending: bool
    """Whether the server still runs with another value, until a restart or a reload."""


class Config(Shape):
    values: dict[str, Any]
    """What the server would start with now. A secret, also inside an address, is shown as `********`."""
    settings: dict[str, SettingState]
    """By name, such as `model`, `web.fetch` or `providers.work.key`."""
    file: str
    """Where edits are saved."""
    problem: str | None
    """Why the file cannot be used, after an edit by hand. `values` are then those that the server runs with."""
    etag: str
    """The same as the `ETag` header."""
