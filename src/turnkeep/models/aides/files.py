"""Where a local model's files are. A folder in the cache gets its name last, so one that exists is whole."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    """A Hugging Face repository, or a folder."""
    kind: Literal["onnx", "whisper"]
    cache_dir: str

    @property
    def label(self) -> str:
        return f"local:{self.name}"

    @property
    def folder(self) -> Path:
        if is_folder(self.name):
            return Path(self.name).expanduser()
        return Path(self.cache_dir, "models", self.name.lower().replace("/", "--"), self.kind)


def is_repository(name: str) -> bool:
    return _REPOSITORY.fullmatch(name) is not None


def is_folder(name: str) -> bool:
    return Path(name).is_absolute() or name.startswith(("~/", "./", "../"))
