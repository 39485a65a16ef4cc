"""Installed into an empty environment, away from the checkout, Turnkeep answers and has its web app."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.servers import provider_environment

ROOT = Path(__file__).parent.parent


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *map(str, arguments)], check=True)


def wheel(tmp_path):
    uv("build", ROOT, "--out-dir", tmp_path / "dist")
    return next((tmp_path / "dist").glob("*.whl"))


def git_url(_):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("Needs the package git, and a clone.")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_answers(tmp_path, provider, source):
    environment = tmp_path / "environment"
    uv("venv", "--python", sys.executable, environment)
    uv(
        "pip",
        "install",
        "--python",
        environment,
        "--constraints",
        ROOT / "requirements.lock",
        source(tmp_path),
    )

    result = subprocess.run(
        [environment / "bin" / "turnkeep", "ask", "--data-dir", "data", "--model", "openai:scripted"],
        input="Hi",
        cwd=tmp_path,
        env=os.environ | provider_environment(provider),
        capture_output=True,
        text=True,
    )
    assert result.stdout == "You said: Hi\n", result.stderr
    assert list(environment.glob("lib/*/site-packages/turnkeep/page/assets/index-*.js.gz"))
