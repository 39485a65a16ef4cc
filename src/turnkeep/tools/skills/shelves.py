"""Lays a user's enabled skills out as files, for the sandbox to mount."""

import io
import shutil
import zipfile
from collections.abc import Collection
from pathlib import Path

MOUNT = "/skills"


class Shelves:
    """A cache of what the database holds. Every method blocks."""

    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "skills"

    def find(self, owner_pk: int, name: str) -> Path | None:
        place = self._folder / str(owner_pk) / name
        return place if place.exists() else None

    def lay_out(self, owner_pk: int, name: str, archive: bytes) -> Path:
        """The archive was checked and written afresh when the skill was installed."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        place = self._folder / str(owner_pk) / name
        draft = place.with_name(f".{name}")
        shutil.rmtree(draft, ignore_errors=True)
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            for entry in files.infolist():
                Path(files.extract(entry, draft)).chmod(0o755 if entry.external_attr >> 16 & 0o100 else 0o644)
        return draft.rename(place)

    def keep_only(self, owner_pk: int, names: Collection[str]) -> None:
        for place in self._folder.glob(f"{owner_pk}/*"):
            if place.name not in names:
                shutil.rmtree(place, ignore_errors=True)
