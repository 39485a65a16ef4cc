"""Flags that several commands take. Their defaults are those of the settings."""

from pathlib import Path
from typing import Annotated

from typer import Option

Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
DataDir = Annotated[Path | None, Option(metavar="DIR", help="The private data folder.")]
DatabaseUrl = Annotated[
    str | None, Option(metavar="URL", help="A postgresql:// address, in place of SQLite.")
]
Model = Annotated[str | None, Option("--model", metavar="MODEL", help="The model, as provider:name.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
