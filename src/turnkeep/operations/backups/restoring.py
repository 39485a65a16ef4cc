"""Restores a backup into an empty database, of either kind, and an empty blob store."""

import tarfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal
from uuid import UUID

from turnkeep.domain.errors import NotFoundError, SetupError
from turnkeep.operations.backups import archive
from turnkeep.operations.backups.archive import DamagedError, Head, Reader
from turnkeep.operations.backups.targets import Target, filling
from turnkeep.operations.backups.unpacking import Unpacker, write_sparsely
from turnkeep.operations.sites import Site, explained
from turnkeep.sandbox.checkpoints import CheckpointError, Checkpoints
from turnkeep.sandbox.place import remove_folder
from turnkeep.sandbox.places import objects_of
from turnkeep.settings import Settings
from turnkeep.store import copies, copying, migrations
from turnkeep.store.belonging import STORED_KEY

KeyState = Literal["same", "other", "missing", "unknown"]


@dataclass(frozen=True, slots=True)
class Restored:
    created_at: int
    rows: int
    files: int
    workspaces: int
    kept_here: list[str]
    """Workspaces that were meant for the blob store, and could not be made a checkpoint."""
    key: KeyState
    """How the secrets' key of these settings compares with that of the server that was backed up."""


def restore(settings: Settings, source: BinaryIO) -> Restored:
    with explained("The restore failed"), archive.reading(source) as reader:
        site, head = Site(settings), reader.head()
        _require_known(head)
        key = _compare(head.key_mark, archive.mark_of(site.secret_key()))

        site.folder.create()
        with filling(site, head.revision) as target:
            target.expect_files()
            entries, staged = reader.entries(), target.staging / "workspaces"
            with closing(Unpacker(staged)) as unpacker:
                layouts = _restore_files(reader, entries, target, unpacker)
                unpacker.finish()
            rows = _restore_rows(reader, entries, target, layouts)
            target.migrate()
            workspaces, kept_here = _place_workspaces(target, staged, are_copies=bool(settings.blob_url))
            target.tie_files()
    return Restored(head.created_at, rows, len(target.keys), workspaces, kept_here, key)


def _require_known(head: Head) -> None:
    if head.format != archive.FORMAT or head.revision not in migrations.revisions():
        raise SetupError(
            f"This backup was made by the newer release {head.release}. Upgrade Turnkeep to restore it."
        )


def _compare(then: str | None, now: str | None) -> KeyState:
    if now is None:
        return "missing"
    if then is None:
        return "unknown"
    return "same" if then == now else "other"


def _restore_files(
    reader: Reader, entries: Iterator[tarfile.TarInfo], target: Target, unpacker: Unpacker
) -> list[copying.Layout]:
    """They end where the tables are described."""
    for entry in entries:
        if entry.name == archive.TABLES:
            return reader.value(entry, list[copying.Layout])
        if not STORED_KEY.fullmatch(entry.name):
            unpacker.add(entry, partial(reader.content, entry))
            continue

        draft = target.staging / "draft"
        with draft.open("wb") as file:
            write_sparsely(reader.content(entry), file.fileno())
        draft.chmod(0o600)
        target.put(entry.name, draft)
    raise DamagedError("it has no tables")


def _restore_rows(
    reader: Reader, entries: Iterator[tarfile.TarInfo], target: Target, layouts: list[copying.Layout]
) -> int:
    by_folder, count = {f"rows/{layout.name}": layout for layout in layouts}, 0
    if not {layout.name for layout in layouts} <= copying.table_names(target.connection):
        raise DamagedError("it has tables that its schema does not")

    with copying.loading(target.connection, layouts):
        for entry in entries:
            if (layout := by_folder.get(entry.name.rpartition("/")[0])) is None:
                raise DamagedError(f"{entry.name!r} is out of place")
            rows = reader.rows(entry)
            copying.write(target.connection, layout, rows)
            count += len(rows)
    return count


def _place_workspaces(target: Target, staged: Path, *, are_copies: bool) -> tuple[int, list[str]]:
    """A cluster's go to its blob store, since no node may ever run in this data folder."""
    count, kept_here = 0, []
    for folder in list(staged.iterdir()):
        try:
            owner_pk = copies.standing(target.transaction, UUID(folder.name), "").owner_pk
        except NotFoundError:
            # Its session was deleted during the backup.
            continue

        count += 1
        if not (are_copies and _as_head(target, folder, owner_pk)):
            target.put_workspace(folder)
            kept_here += [folder.name] if are_copies else []
    return count, kept_here


def _as_head(target: Target, folder: Path, owner_pk: int) -> bool:
    store = target.staging / "store"
    remove_folder(store)
    try:
        tree = Checkpoints(store).save(folder, project=False, name=folder.name)
    except CheckpointError:
        return False

    for each in list(store.glob("objects/*")):
        if (key := f"{objects_of(owner_pk)}/{each.name}") not in target.keys:
            target.put(key, each)
    copies.start_over(target.transaction, UUID(folder.name), tree)
    return True
