"""Works out what a move through history does to the files, and commits that as an intent.

A write is first tried with a `Probe`. Only if files are involved is a `Plan` made, outside any transaction since
that can take seconds, and the write made again with the plan.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from turnkeep.domain.errors import ConflictError
from turnkeep.domain.text import storable
from turnkeep.domain.workspaces import FileChange
from turnkeep.engine.files import Patch
from turnkeep.sandbox.checkpoints import EMPTY
from turnkeep.sandbox.place import Place
from turnkeep.sandbox.places import Places
from turnkeep.store import files, sessions
from turnkeep.store.journal import Journal
from turnkeep.store.sessions import SessionRecord
from turnkeep.store.transaction import Transaction

_PATHS_LISTED = 1000


@dataclass(frozen=True, slots=True)
class Wish:
    """Where the files are to go: to a step, or along a patch."""

    step_pk: int | None = None
    patch: Patch | None = None
    moves: bool = True
    """False if the workspace itself is to stay as it is, as for a fork or a preview."""


class FilesInvolvedError(Exception):
    def __init__(self, wish: Wish) -> None:
        self.wish = wish


class Probe:
    """Lets a write through if it leaves the files as they are, so that a chat without files pays nothing."""

    changes: Sequence[FileChange] = ()

    def __init__(self, places: Places) -> None:
        self._places = places

    def carry(self, journal: Journal, step_pk: int | None) -> Patch | None:
        if step_pk != journal.session.step_pk:
            raise FilesInvolvedError(Wish(step_pk))
        return None

    def apply(self, journal: Journal, patch: Patch) -> None:
        raise FilesInvolvedError(Wish(patch=patch))

    def copy(self, source: SessionRecord, step_pk: int | None) -> Patch | None:
        # Only the database knows whether another node has a folder, and a plan asks it.
        may_have_files = self._places.are_copies or self._places.own_folder(source.id).exists()
        if source.project_dir or source.restore or may_have_files:
            raise FilesInvolvedError(Wish(step_pk, moves=False))
        return None


@dataclass(frozen=True, slots=True)
class Plan:
    wish: Wish
    from_step_pk: int | None
    current: str
    """The workspace as it is, with the user's own edits."""
    goal: str
    changes: list[FileChange]
    to_save: dict[str, list[str]]
    """Checkpoints that hold what the user may have written, each with those paths."""

    def carry(self, journal: Journal, step_pk: int | None) -> Patch | None:
        self._commit(journal, Wish(step_pk))
        return [self.goal, self.current] if self.goal != self.current else None

    def apply(self, journal: Journal, patch: Patch) -> None:
        self._commit(journal, Wish(patch=patch))

    def copy(self, source: SessionRecord, step_pk: int | None) -> Patch | None:
        _require(Wish(step_pk, moves=False) == self.wish)
        return None if self.goal == EMPTY else [None, self.goal]

    def _commit(self, journal: Journal, wish: Wish) -> None:
        _require(wish == self.wish and journal.session.step_pk == self.from_step_pk)
        if self.goal != self.current:
            sessions.change(journal.transaction, journal.session, restore=[self.current, self.goal])
        for checkpoint, paths in self.to_save.items():
            files.add_saved(journal.transaction, journal.session, checkpoint, paths)


def patches_for(
    transaction: Transaction, session: SessionRecord, wish: Wish
) -> Sequence[tuple[str | None, str | None]]:
    return [(wish.patch[0], wish.patch[1])] if wish.patch else files.route(transaction, session, wish.step_pk)


def make_plan(
    place: Place,
    wish: Wish,
    from_step_pk: int | None,
    current: str,
    patches: Sequence[tuple[str | None, str | None]],
) -> Plan:
    """It blocks, and raises if the restore is bound to fail."""
    goal = place.checkpoints.combine(current, patches)
    if wish.moves:
        place.checkpoints.check(place.root, current, goal.tree)

    edited = goal.edited.union(*goal.passed_over.values())
    changed = place.checkpoints.changes(current, goal.tree)
    changes = [
        FileChange(
            path=storable(each.path),
            change="added" if each.old is None else "deleted" if each.new is None else "modified",
            edited_by_user=each.path in edited,
        )
        for each in changed
        if any(node and node.kind != "folder" for node in (each.old, each.new))
    ]

    # In a project the user also works while a tool runs or the server is down, which looks like the tool's work.
    replaced = [each.path for each in changed if place.is_project and each.old and each.old.kind != "folder"]
    at_risk = {tree: sorted(paths) for tree, paths in goal.passed_over.items()}
    at_risk[current] = [*at_risk.get(current, ()), *sorted(goal.edited), *replaced]
    to_save = {
        tree: [storable(path) for path in dict.fromkeys(paths)][:_PATHS_LISTED]
        for tree, paths in at_risk.items()
        if paths
    }
    return Plan(wish, from_step_pk, current, goal.tree, changes, to_save)


def _require(unchanged: bool) -> None:
    if not unchanged:
        raise ConflictError("history_moved", "The history changed meanwhile. Look at it, and try again.")
