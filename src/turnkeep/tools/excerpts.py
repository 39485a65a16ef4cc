"""Lets a model read a long text in parts, none of which is cut on its way there."""

from typing import Annotated

from pydantic import Field

from turnkeep.domain.tools import MAX_SHOWN_BYTES, ToolError

# Leaves room for a heading, and for the line that says how to read on.
_PART_BYTES = MAX_SHOWN_BYTES - 1000

Start = Annotated[int, Field(ge=0)]


def excerpt(text: str, start: int) -> str:
    if start and start >= len(text):
        raise ToolError(f"There is nothing at {start}: the text has {len(text)} characters.")

    part = text[start : start + _PART_BYTES].encode()[:_PART_BYTES].decode(errors="ignore")
    end = start + len(part)
    if end == len(text):
        return part
    return f"{part}\n\n[The text has {len(text)} characters. To read on, call again with start={end}.]"
