"""Makes the zip in which a skill is sent."""

import io
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from turnkeep.domain.errors import InvalidError
from turnkeep.domain.skills import MANIFEST, MAX_FILES, MAX_UNPACKED_BYTES, MAX_ZIP_BYTES, is_left_out


def archive_of(path: Path) -> bytes:
    """It is a folder, a lone SKILL.md, or a zip already."""
    try:
        if path.is_dir():
            data = _zip_folder(path)
        elif path.suffix.lower() == ".md":
            data = _zip({MANIFEST: path})
        else:
            with path.open("rb") as file:
                data = file.read(MAX_ZIP_BYTES + 1)
    except OSError as error:
        raise _unfit(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except UnicodeEncodeError:
        raise _unfit(f"A name in {path} is not UTF-8. Rename the file.") from None

    if len(data) > MAX_ZIP_BYTES:
        raise _unfit(f"{path} is over {MAX_ZIP_BYTES // 2**20} MiB as a zip.")
    return data


def _zip_folder(folder: Path) -> bytes:
    # A mistyped path must not send a whole home folder to a server.
    if not any(each.name.casefold() == MANIFEST.casefold() for each in folder.iterdir()):
        raise _unfit(f"{folder} has no {MANIFEST}. Give the folder of one skill.")

    files = list(islice(_walk(folder), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise _unfit(f"{folder} holds over {MAX_FILES} files.")
    return _zip({file.relative_to(folder).as_posix(): file for file in files})


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if is_left_out(path.name):
            continue
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            raise _unfit(f"{path} is a symbolic link or a special file. A skill holds only plain files.")
        yield from _walk(path) if path.is_dir() else [path]


def _zip(files: dict[str, Path]) -> bytes:
    if sum(path.stat().st_size for path in files.values()) > MAX_UNPACKED_BYTES:
        raise _unfit(f"The skill's files take over {MAX_UNPACKED_BYTES // 2**20} MiB.")

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in files.items():
            archive.write(path, name)
    return buffer.getvalue()


def _unfit(message: str) -> InvalidError:
    return InvalidError("invalid_skill", message)
