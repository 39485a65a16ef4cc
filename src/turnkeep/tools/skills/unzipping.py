"""Reads the files of a zip that anyone may have made. Nothing is written to disk."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from turnkeep.domain.errors import InvalidError, TooLargeError
from turnkeep.domain.skills import MAX_FILES, MAX_UNPACKED_BYTES, is_left_out
from turnkeep.domain.text import shorten

_MAX_PATH_BYTES = 255
_MAX_ENTRIES = 20_000
_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1

_ABSOLUTE = re.compile(r"/|[A-Za-z]:")
# Control characters, and those that reorder a line, would let a name lie in the preview.
_MISLEADING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True, slots=True)
class Member:
    path: PurePosixPath
    data: bytes
    executable: bool


def unzip(data: bytes) -> list[Member]:
    # Opening a zip builds an object for each entry, before they can be counted.
    if data.count(_ENTRY_SIGNATURE) > _MAX_ENTRIES:
        raise _too_many_files()

    try:
        with zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8") as archive:
            entries = _files(archive.infolist())
            _check_sizes([entry for _, entry in entries], len(data))
            _check_distinct(path for path, _ in entries)
            return [_member(archive, path, entry) for path, entry in entries]
    except UnicodeDecodeError:
        raise _invalid(
            "A name in the zip is not UTF-8. Rename the file, or install from the folder."
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError):
        raise _damaged() from None


def _files(entries: Iterable[zipfile.ZipInfo]) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    files = []
    for entry in entries:
        name = unicodedata.normalize("NFC", entry.orig_filename.replace("\\", "/"))
        path = PurePosixPath(name)
        if _ABSOLUTE.match(name) or ".." in path.parts:
            raise _invalid(f"{_shown(name)} leads outside the zip.")

        is_folder = name.endswith("/") or stat.S_ISDIR(_mode(entry)) or not path.parts
        if not is_folder and not any(map(is_left_out, path.parts)):
            _check_entry(name, entry)
            files.append((path, entry))
    return files


def _check_entry(name: str, entry: zipfile.ZipInfo) -> None:
    if len(name.encode()) > _MAX_PATH_BYTES:
        raise _invalid(f"The path {_shown(name)} is over {_MAX_PATH_BYTES} bytes long.")
    if _MISLEADING.search(name):
        raise _invalid(f"The path {_shown(name)} holds a control character.")
    if stat.S_IFMT(_mode(entry)) not in (0, stat.S_IFREG):
        raise _invalid(
            f"{_shown(name)} is a symbolic link or a special file. A skill holds only plain files."
        )
    if entry.flag_bits & _ENCRYPTED:
        raise _invalid(f"{_shown(name)} is encrypted. Make the zip without a password.")
    # The other methods unpack a whole block at once, however large it turns out.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _invalid(f"{_shown(name)} is compressed by an unusual method. Make the zip with Deflate.")


def _check_sizes(entries: list[zipfile.ZipInfo], zip_size: int) -> None:
    if len(entries) > MAX_FILES:
        raise _too_many_files()
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
        raise TooLargeError("skill_too_large", f"The zip unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB.")
    # Entries that overlap would have the same bytes read again and again.
    if sum(entry.compress_size for entry in entries) > zip_size:
        raise _damaged()


def _check_distinct(paths: Iterable[PurePosixPath]) -> None:
    """The files have to fit side by side on any file system, also one that ignores case."""
    seen: dict[str, tuple[PurePosixPath, bool]] = {}
    for file in paths:
        for path in (file, *file.parents):
            folded, is_file = str(path).casefold(), path is file
            if folded in seen and (is_file or seen[folded] != (path, False)):
                raise _invalid(
                    f"{_shown(seen[folded][0])} and {_shown(path)} have the same name. Rename one."
                )
            seen[folded] = path, is_file


def _member(archive: zipfile.ZipFile, path: PurePosixPath, entry: zipfile.ZipInfo) -> Member:
    # With a size, no more than that is ever unpacked. A header that understates it fails its checksum.
    with archive.open(entry) as file:
        return Member(path, file.read(entry.file_size + 1), bool(_mode(entry) & stat.S_IXUSR))


def _mode(entry: zipfile.ZipInfo) -> int:
    return entry.external_attr >> 16


def _shown(path: object) -> str:
    return shorten(repr(str(path)), 120)


def _invalid(message: str) -> InvalidError:
    return InvalidError("invalid_zip", message)


def _damaged() -> InvalidError:
    return _invalid("This is not a zip, or it is damaged or cut short.")


def _too_many_files() -> TooLargeError:
    return TooLargeError("skill_too_large", f"The zip holds over {MAX_FILES} files.")
