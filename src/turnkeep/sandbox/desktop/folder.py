"""A desktop's own folder. No checkpoint, fork, artifact or shell has its cookies, as it is not in the workspace.

The sandbox can write there, so nothing in it is followed if it is a link. Every function blocks.
"""

import os
import socket
import stat
from pathlib import Path
from typing import BinaryIO

from turnkeep.sandbox.paths import FOLDER_FLAGS, open_regular

MOUNT_POINT = "/desktop"


def connect_to_screen(folder: Path) -> socket.socket:
    """By a descriptor, which also makes the address short enough for a Unix socket."""
    screen, connection = os.open(folder / "screen", os.O_PATH | os.O_NOFOLLOW), socket.socket(socket.AF_UNIX)
    try:
        if not stat.S_ISSOCK(os.fstat(screen).st_mode):
            raise ConnectionRefusedError
        # So that it fails at once, if nothing accepts.
        connection.setblocking(False)
        connection.connect(f"/proc/self/fd/{screen}")
    except OSError:
        connection.close()
        raise
    finally:
        os.close(screen)
    return connection


def take_parcel(folder: Path, name: str) -> BinaryIO:
    """The screenshot or the download that the driver has just left."""
    descriptor = os.open(folder, FOLDER_FLAGS)
    try:
        parcel = open_regular(descriptor, name, "The browser's file")
        os.unlink(name, dir_fd=descriptor)
    finally:
        os.close(descriptor)
    return parcel
