"""A checkpoint of one changed file among many, against a commit of the same change with git."""

import asyncio
import os
import shutil
import subprocess
import time
from collections.abc import AsyncIterator
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench
from benchmarks.errors import BenchmarkError, expect
from benchmarks.figures import Figure
from turnkeep.sandbox.checkpoints import Checkpoints

_FILES_PER_FOLDER = 20
_ROUNDS = 31
_IGNORED = "__pycache__/\n*.py[cod]\n*.log\n!keep.log\n/build\n/dist\nnode_modules/\n.venv\ndocs/**/*.html\n"
_GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Benchmark" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "benchmark@example.com" for role in ("AUTHOR", "COMMITTER")},
}


async def measure(bench: Bench, *, files: int = 10_000) -> AsyncIterator[Figure]:
    if not shutil.which("git"):
        raise BenchmarkError("The checkpoint workload compares with git, which is not installed.")

    for name, project in (("Checkpoint of a workspace", False), ("Checkpoint of a project", True)):
        readings = await asyncio.to_thread(_compare, bench.new_folder(), files, project=project)
        yield Figure(name, "ms", readings, at_most=2)


def _compare(scratch: Path, files: int, *, project: bool) -> dict[str, float]:
    root = scratch / "files"
    paths = _fill(root, files, project=project)
    # A plain workspace is saved whole, so there git's own files have to be kept elsewhere.
    repository = (root if project else scratch) / ".git"
    environment = os.environ | _GIT_SETTINGS | {"GIT_DIR": str(repository), "GIT_WORK_TREE": str(root)}
    checkpoints = Checkpoints(scratch / "store")

    def git(*arguments: str) -> None:
        subprocess.run(["git", "-c", "gc.auto=0", *arguments], cwd=root, env=environment, check=True)

    def commit() -> None:
        git("add", "-A")
        git("commit", "--quiet", "--message", "A change")

    def save() -> None:
        trees.append(checkpoints.save(root, project=project, name="benchmark"))

    trees: list[str] = []
    # Neither trusts the timestamps of files that were written a moment ago.
    time.sleep(1.1)
    git("-c", "init.defaultBranch=main", "init", "--quiet")
    commit()
    save()

    contenders = [("Turnkeep", save), ("git", commit)]
    seconds: dict[str, list[float]] = {name: [] for name, _ in contenders}
    for number in range(_ROUNDS):
        path = paths[number * files // _ROUNDS]
        (root / path).write_text(f"The change of round {number}\n")
        for name, record in contenders:
            started = time.perf_counter()
            record()
            seconds[name].append(time.perf_counter() - started)

        expect(
            [change.path for change in checkpoints.changes(*trees[-2:])], [path], "What the checkpoint saw"
        )
        contenders.reverse()

    return {name: 1000 * median(readings) for name, readings in seconds.items()}


def _fill(root: Path, files: int, *, project: bool) -> list[str]:
    paths = []
    for number in range(files):
        folder = number // _FILES_PER_FOLDER
        paths.append(path := f"package{folder // 25}/module{folder}/file{number}.py")
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"value = {number}\n" * 80)

    if project:
        (root / ".gitignore").write_text(_IGNORED)
        for package in root.glob("package*"):
            (package / "debug.log").write_text("Ignored\n")
    return paths
