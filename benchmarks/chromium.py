"""Where the system's Chromium is, and the flags that keep it off the network."""

import shutil

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def find() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")
