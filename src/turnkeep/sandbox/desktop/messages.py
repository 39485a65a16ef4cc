"""What the driver in a desktop says, in lines of JSON. A page may have subverted it, so all is checked."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

MAX_LINE_BYTES = 16 * 2**20


class Reply(BaseModel):
    type: Literal["reply"]
    text: str = ""
    error: str | None = None
    typed: list[str] = Field(default=[], max_length=1000)
    """What a person has typed into pages, which has to be masked."""


class Wanted(BaseModel):
    type: Literal["wanted"]
    hosts: list[str] = Field(max_length=1000)
    """Those that the open page has asked for."""


class Downloaded(BaseModel):
    """A person has downloaded a file."""

    type: Literal["downloaded"]
    parcel: str = Field(pattern=r"^parcel-[0-9a-f]{32}$")
    name: str = Field(max_length=1000)
    """As the site suggests it."""


Message = Reply | Wanted | Downloaded
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])
