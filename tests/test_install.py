"""Installed into an empty environment, away from the checkout, Turnkeep answers and has its web app."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.effort import IS_THOROUGH
from tests.support.servers import provider_environment

ROOT = Path(__file__).parent.parent


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True)


def check_answers(environment, tmp_path, provider):
    result = subprocess.run(
        [environment / "bin" / "turnkeep", "ask", "--data-dir", "data", "--model", "openai:scripted"],
        input="Hi",
        cwd=tmp_path,
        env=os.environ | provider_environment(provider),
        capture_output=True,
        text=True,
    )
    assert result.stdout == "You said: Hi\n", result.stderr
    (page,) = environment.glob("lib/*/site-packages/turnkeep/page")
    scripts = re.findall(r'"/(assets/[^"]+\.js)"', (page / "index.html").read_text())
    assert scripts
    assert all((page / f"{script}.gz").exists() for script in scripts)
    assert list(environment.glob("lib/*/site-packages/turnkeep/sandbox/desktop/inside/typed.js"))


@pytest.mark.timeout(600)
def test_a_copy_that_is_installed_answers(tmp_path, provider):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("Needs the package git, and a clone.")
    environment = tmp_path / "environment"
    uv("venv", "--python", sys.executable, environment)
    uv("build", ROOT, "--out-dir", tmp_path / "dist")

    # From git, the web app's packages are installed and it is built once more.
    from_git = [f"git+{ROOT.as_uri()}"] if IS_THOROUGH else []
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    for source in (wheel, *from_git):
        uv("pip", "install", "--python", environment, "--constraints", ROOT / "requirements.lock", source)
        check_answers(environment, tmp_path, provider)
        uv("pip", "uninstall", "--python", environment, "turnkeep")
        shutil.rmtree(tmp_path / "data")
