"""Reads the text in an image with the `tesseract` program, in the languages that are installed for it."""

import io
import os
import subprocess
from functools import cache
from shutil import which
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

_SECONDS = 90
_BLANK_CONTRAST = 16
_NOT_LANGUAGES = {"osd", "equ", "snum"}
# Each language slows every page. Where more are installed, those most written win.
_MAX_LANGUAGES = 6
_PREFERRED = ("eng", "chi_sim", "spa", "deu", "fra", "rus", "jpn", "por", "ara", "kor", "ita", "chi_tra")


def recognise(image: "Image") -> str | None:
    """None if there may be text that could not be read."""
    gray = image.convert("L")
    shades = [shade for shade, pixels in enumerate(gray.histogram()) if pixels]
    if shades[-1] - shades[0] <= _BLANK_CONTRAST:
        return ""

    program = which("tesseract")
    if program is None:
        return None

    pixels = io.BytesIO()
    gray.save(pixels, "PPM")
    try:
        return _run([program, "stdin", "stdout", *_options(program)], pixels.getvalue()).strip()
    except (subprocess.SubprocessError, OSError):
        return None


@cache
def _options(program: str) -> list[str]:
    installed = _run([program, "--list-langs"]).splitlines()[1:]
    languages = [each for each in _PREFERRED if each in installed]
    languages += [each for each in installed if each not in {*_PREFERRED, *_NOT_LANGUAGES}]
    # The first mode turns a page that was scanned sideways.
    return ["-l", "+".join(languages[:_MAX_LANGUAGES]), "--psm", "1" if "osd" in installed else "3"]


def _run(command: list[str], pixels: bytes = b"") -> str:
    # Its threads spin while they wait, which on a busy machine is many times slower than one thread.
    environ = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(
        command, input=pixels, capture_output=True, check=True, timeout=_SECONDS, env=environ
    )
    return done.stdout.decode(errors="replace")
