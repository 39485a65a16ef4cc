"""Chooses the back end, and finds out by trying whether it works on this machine."""

import shutil
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.sandbox.isolation.bubblewrap import Bubblewrap
from turnkeep.sandbox.isolation.cgroups import find_parents
from turnkeep.sandbox.isolation.contract import Isolation, Program, Unavailable
from turnkeep.sandbox.isolation.unisolated import Unisolated
from turnkeep.settings import Settings

_OR_NONE = 'Or set sandbox = "none" to run commands without isolation, each after approval.'


def choose_isolation(settings: Settings) -> Isolation | Unavailable:
    """Blocks for as long as an empty command takes."""
    if settings.sandbox == "none":
        return Unisolated(settings.sandbox_limits)
    if not sys.platform.startswith("linux"):
        return Unavailable(f"The sandbox needs Linux. Run Turnkeep in a Linux virtual machine. {_OR_NONE}")

    executable = shutil.which("bwrap")
    if executable is None:
        return Unavailable(f"The sandbox needs bwrap. Install the package bubblewrap. {_OR_NONE}")

    # A cgroup that looks writable may still refuse.
    parents = find_parents()
    attempts: list[Mapping[str, Path]] = [parents, {}] if parents else [{}]
    for cgroups in attempts:
        isolation = Bubblewrap(executable, settings.sandbox_limits, settings.data_dir, cgroups)
        fault = _fault(isolation)
        if fault is None:
            return isolation

    remedy = (
        "Install bubblewrap 0.10 or later."
        if "Unknown option" in str(fault)
        else "It needs user namespaces, which a container's seccomp profile, AppArmor or a sysctl may forbid."
    )
    return Unavailable(f"Bubblewrap cannot run here ({fault}). {remedy} {_OR_NONE}")


def _fault(isolation: Isolation) -> str | None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        workspace = Workspace(uuid4(), Path(folder), is_project=False, grants=Grants())
        try:
            with isolation.start(Program(workspace, "true", output.fileno())) as started:
                code = started.wait()
        except OSError as error:
            return str(error)

        output.seek(0)
        return None if code == 0 else output.read().decode(errors="replace").strip() or f"exit code {code}"
