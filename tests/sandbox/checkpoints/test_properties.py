"""Random trees, against an independent reader and a model made of dicts."""

from itertools import pairwise
from pathlib import Path
from tempfile import mkdtemp

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sandbox.checkpoints.disk import parents, read, states, write

crowded = states(["a", "b"])


def differing(old, new):
    return {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}


@settings(max_examples=50)
@given(first=states(), second=states())
def test_a_restore_gives_back_exactly_what_was_saved(store, tree_of, tmp_path, first, second):
    old, new = tree_of(first), tree_of(second)
    root = Path(mkdtemp(dir=tmp_path)) / "workspace"
    assert [change.path for change in store.changes(old, new)] == sorted(differing(first, second))

    for source, target, state in [
        (None, old, first),
        (old, new, second),
        (old, new, second),
        (new, None, {}),
    ]:
        store.check(root, source, target)
        store.restore(root, source, target, project=False)
        assert read(root) == state


@settings(max_examples=100)
@given(current=crowded, patches=st.lists(st.tuples(crowded, crowded), min_size=1, max_size=2))
def test_combining_agrees_with_a_model(store, tree_of, state_of, current, patches):
    expected, wanted, order = {}, {}, {}
    for number, (old, new) in enumerate(patches):
        for path in differing(old, new):
            expected.setdefault(path, old.get(path))
            wanted[path], order[path] = new.get(path), number
    wanted = {path: entry for path, entry in wanted.items() if entry != expected[path]}

    model = {path: entry for path, entry in (current | wanted).items() if entry}
    for path in sorted(wanted):
        beneath = [other for other in model if path in parents(other)]
        is_outdated = any(order[other] > order[path] for other in beneath if other in wanted)
        if path in model and model[path][0] != "folder" and not is_outdated:
            model = {other: entry for other, entry in model.items() if other not in beneath}
    needed = {parent for path in model for parent in parents(path)}

    combined = store.combine(tree_of(current), [(tree_of(old), tree_of(new)) for old, new in patches])

    found = state_of(combined.tree)
    assert found.keys() == model.keys() | needed
    for path, entry in found.items():
        if path in needed and model.get(path, [None])[0] != "folder":
            assert entry[0] == "folder"
        else:
            assert entry == model[path]
    assert combined.edited == {
        path
        for path in differing(current, found)
        if current.get(path) != (expected[path] if path in wanted else None)
    }


@settings(max_examples=30)
@given(history=st.lists(crowded, min_size=2, max_size=4))
def test_undoing_every_turn_leads_to_the_first_tree(store, tree_of, history):
    trees = [tree_of(state) for state in reversed(history)]

    combined = store.combine(trees[0], list(pairwise(trees)))

    assert (combined.tree, combined.edited) == (trees[-1], frozenset())


@settings(max_examples=30)
@given(first=crowded, second=crowded)
def test_a_cached_save_equals_a_fresh_one(store, tree_of, tmp_path, monkeypatch, first, second):
    monkeypatch.setattr("turnkeep.sandbox.checkpoints.saving.is_settled", lambda stamp, now: True)
    root = write(Path(mkdtemp(dir=tmp_path)), first)
    old, new = store.save(root, project=False, name=root.name), tree_of(second)

    store.restore(root, old, new, project=False)

    assert store.save(root, project=False, name=root.name) == new
