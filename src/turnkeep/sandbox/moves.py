"""Works out what a move through history does to the files, and commits that as an intent."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from turnkeep.domain.text import storable
from turnkeep.domain.workspaces import FileChange
from turnkeep.engine.files import Patch
from turnkeep.sandbox.checkpoints import CheckpointError, Combined
from turnkeep.sandbox.places import FilesError, Place, Places
from turnkeep.store import files, sessions
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction

_PATHS_LISTED = 1000


class FilesInvolvedError(Exception):
    def __init__(self, *, moves: bool) -> None:
        self.moves = moves


class Probe:
    """Lets a write through if it leaves the files as they are, so that a chat without files pays nothing."""

    def __init__(self, places: Places) -> None:
        self._places = places

    def carry(self, journal: Journal, step_pk: int | None) -> Patch | None:
        if step_pk != journal.session.step_pk:
            raise FilesInvolvedError(moves=True)
        return None

    def apply(self, journal: Journal, patch: Patch) -> None:
        raise FilesInvolvedError(moves=True)

    def copy(self, transaction: Transaction, source: SessionRecord, step_pk: int | None) -> Patch | None:
        if source.project_dir or source.restore or self._places.own_folder(source.id).exists():
            raise FilesInvolvedError(moves=False)
        return None


class Carrier:
    """Moves files from `current`, a checkpoint that holds the user's own edits too. It blocks."""

    def __init__(self, place: Place, current: str) -> None:
        self._place = place
        self._current = current

    def carry(self, journal: Journal, step_pk: int | None) -> Patch | None:
        goal = self._intend(journal, files.route(journal.transaction, journal.session, step_pk))
        return [goal, self._current] if goal != self._current else None

    def apply(self, journal: Journal, patch: Patch) -> None:
        self._intend(journal, [(patch[0], patch[1])])

    def copy(self, transaction: Transaction, source: SessionRecord, step_pk: int | None) -> Patch | None:
        return [None, self._combine(files.route(transaction, source, step_pk)).tree]

    def preview(
        self, transaction: Transaction, session: SessionRecord, step_pk: int | None
    ) -> list[FileChange]:
        goal = self._combine(files.route(transaction, session, step_pk))
        with _explained():
            changes = self._place.checkpoints.changes(self._current, goal.tree)
        return [
            FileChange(
                path=storable(each.path),
                change="added" if each.old is None else "deleted" if each.new is None else "modified",
                edited_by_user=each.path in goal.edited,
            )
            for each in changes
            if any(node and node.kind != "folder" for node in (each.old, each.new))
        ]

    def _combine(self, patches: Sequence[tuple[str | None, str | None]]) -> Combined:
        with _explained():
            return self._place.checkpoints.combine(self._current, patches)

    def _intend(self, journal: Journal, patches: Sequence[tuple[str | None, str | None]]) -> str:
        goal = self._combine(patches)
        if goal.tree == self._current:
            return goal.tree

        with _explained():
            self._place.checkpoints.check(self._place.root, self._current, goal.tree)
        sessions.change(journal.transaction, journal.session, restore=[self._current, goal.tree])
        if goal.edited:
            paths = [storable(path) for path in sorted(goal.edited)[:_PATHS_LISTED]]
            files.add_saved(journal.transaction, journal.session, self._current, paths)
        return goal.tree


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CheckpointError as error:
        raise FilesError(error) from None
