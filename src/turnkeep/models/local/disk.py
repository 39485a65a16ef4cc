"""Care with large files: room before they are written, and a name only once they are whole."""

import os
import shutil
from pathlib import Path

from turnkeep.models.contract import ModelError
from turnkeep.models.local.progress import format_size


def require_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise ModelError(
            "model_unusable",
            f"The disk is too full: the model needs {format_size(needed)} more in {folder}, "
            f"which has {format_size(free)} free. Make room, or set TURNKEEP_CACHE_DIR.",
        )


def publish(draft: Path, target: Path) -> None:
    """Give a finished file its name, so that not even a power cut leaves less than the whole under it."""
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(target)
