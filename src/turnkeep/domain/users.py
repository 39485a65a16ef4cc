"""A user, as they see themselves, and the secrets that they keep for tools."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from turnkeep.domain.identity import Role
from turnkeep.domain.shapes import Cleaned, Input, Name, Shape

MAX_SECRET_CHARACTERS = 32_000
SECRET_NAME = r"^[A-Za-z_][A-Za-z0-9_.-]{0,127}$"

SecretName = Annotated[str, StringConstraints(pattern=SECRET_NAME)]


class User(Shape):
    tenant: str
    name: str
    role: Role
    """The role of the key that asks."""
    timezone: str | None


class UserChanges(Input):
    timezone: Name | None
    """An IANA name, such as `Europe/Berlin`."""


class SecretInfo(Shape):
    """A value is never shown."""

    name: str
    updated_at: datetime


class NewSecret(Input):
    value: Annotated[str, Cleaned]


class SignIn(Input):
    """Give either `code` or `key`."""

    code: Name | None = Field(default=None, repr=False)
    key: Name | None = Field(default=None, repr=False)


class SignedIn(Shape):
    token: str


class SignInCode(Shape):
    code: str
    expires_in: int
