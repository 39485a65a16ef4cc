"""Uploaded files, each kept once in its tenant under the digest of its bytes. Every method blocks."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple
from uuid import uuid4

from turnkeep.domain.formats import check_size
from turnkeep.durability import Barrier, make_private_folder, sync_folder

_PIECE_BYTES = 2**20


class Blob(NamedTuple):
    digest: str
    size: int


class Blobs:
    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "blobs"
        self._drafts = self._root / "drafts"

    def path(self, tenant_pk: int, digest: str) -> Path:
        return self._root / str(tenant_pk) / digest

    def put(self, tenant_pk: int, source: BinaryIO) -> Blob:
        """Returns once the bytes are on the disk."""
        make_private_folder(self._drafts)
        draft, hashed, barrier = self._drafts / uuid4().hex, hashlib.sha256(), Barrier()
        try:
            with draft.open("wb") as file:
                while piece := source.read(_PIECE_BYTES):
                    hashed.update(piece)
                    file.write(piece)
                    check_size(file.tell())
                file.flush()
                barrier.add(file.fileno())
                blob = Blob(hashed.hexdigest(), file.tell())

            target = self.path(tenant_pk, blob.digest)
            make_private_folder(target.parent)
            draft.replace(target)
            sync_folder(target.parent)
        finally:
            draft.unlink(missing_ok=True)
        return blob

    def remove(self, blobs: Iterable[tuple[int, str]]) -> None:
        for tenant_pk, digest in blobs:
            self.path(tenant_pk, digest).unlink(missing_ok=True)

    def all(self) -> Iterator[tuple[int, str]]:
        for folder in self._root.glob("[0-9]*"):
            yield from ((int(folder.name), file.name) for file in folder.iterdir())

    def drop_drafts(self) -> None:
        shutil.rmtree(self._drafts, ignore_errors=True)
