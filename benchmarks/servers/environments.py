"""Installs a peer from its lock file into an environment of its own, once."""

import hashlib
import subprocess
import sys
from pathlib import Path

from benchmarks.errors import BenchmarkError

BUILD_FOLDER = Path(__file__).parents[2] / "build" / "benchmarks"


def python_with(lock: Path) -> Path:
    """An interpreter of this one's version, with the packages that `lock` pins."""
    digest = hashlib.sha256(lock.read_bytes() + sys.version.encode()).hexdigest()[:12]
    folder = BUILD_FOLDER / f"{lock.stem}-{digest}"
    python, installed = folder / "bin" / "python", folder / "installed"
    if installed.exists():
        return python

    print(f"  Installing {lock.stem} into {folder}", file=sys.stderr)
    _uv("venv", "--clear", "--python", sys.executable, str(folder))
    _uv("pip", "install", "--compile-bytecode", "--python", str(python), "--requirements", str(lock))
    installed.touch()
    return python


def _uv(*arguments: str) -> None:
    result = subprocess.run([sys.executable, "-m", "uv", *arguments], capture_output=True, text=True)
    if result.returncode:
        raise BenchmarkError(f"A peer could not be installed:\n{result.stderr}")
