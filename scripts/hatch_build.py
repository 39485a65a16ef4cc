"""The build hook that puts the web app into the wheel, and into the source archive so that it needs no Node.js."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildPage(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # In a clone, `make` builds it when it is needed.
        if version != "editable":
            root = Path(self.root)
            runpy.run_path(str(root / "scripts/build_page.py"))["build"](root)
