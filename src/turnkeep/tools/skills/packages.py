"""Finds the skill in a zip and packs it for storage. All of this blocks."""

import io
import stat
import zipfile
from dataclasses import replace
from hashlib import sha256
from pathlib import PurePosixPath

from pydantic_core import to_json

from turnkeep.domain.errors import InvalidError
from turnkeep.domain.skills import MANIFEST, Package, SkillFile
from turnkeep.domain.text import shorten
from turnkeep.tools.skills.manifest import read_manifest
from turnkeep.tools.skills.unzipping import Member, unzip

_SCRIPT_SUFFIXES = {".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".cmd"}


def read_package(data: bytes) -> Package:
    found = unzip(data)
    manifest_file = _manifest_among(found)
    manifest = read_manifest(manifest_file.data)

    folder = manifest_file.path.parent
    others = [
        replace(each, path=each.path.relative_to(folder))
        for each in found
        if each is not manifest_file and each.path.is_relative_to(folder)
    ]
    members = [
        replace(manifest_file, path=PurePosixPath(MANIFEST)),
        *sorted(others, key=lambda each: each.path),
    ]

    files = [_describe(member) for member in members]
    digest = sha256(to_json([(file.path, file.executable, file.sha256) for file in files])).hexdigest()
    return Package(manifest.name, manifest.description, manifest.instructions, files, digest, _zip(members))


def read_file(archive: bytes, path: str) -> bytes | None:
    """A file of a `Package.archive`."""
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        return files.read(path) if path in files.namelist() else None


def _manifest_among(members: list[Member]) -> Member:
    """One that lies inside another skill's folder is only a file of that skill, such as a template."""
    manifests = [each for each in members if each.path.name.casefold() == MANIFEST.casefold()]
    if not manifests:
        raise InvalidError("invalid_skill", f"The zip holds no {MANIFEST}.")

    topmost = min(manifests, key=lambda each: len(each.path.parts))
    if rivals := [each for each in manifests if not each.path.is_relative_to(topmost.path.parent)]:
        folders = shorten(", ".join(str(each.path.parent) for each in (topmost, *rivals)), 300)
        raise InvalidError(
            "invalid_skill", f"The zip holds several skills: {folders}. Install each by itself."
        )
    return topmost


def _describe(member: Member) -> SkillFile:
    path = member.path
    is_program = member.executable or member.data.startswith(b"#!") or path.suffix.lower() in _SCRIPT_SUFFIXES
    return SkillFile(
        path=str(path),
        size=len(member.data),
        executable=member.executable,
        script=str(path) != MANIFEST and (is_program or path.parts[0] == "scripts"),
        sha256=sha256(member.data).hexdigest(),
    )


def _zip(members: list[Member]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member in members:
            entry = zipfile.ZipInfo(str(member.path))
            entry.external_attr = (stat.S_IFREG | (0o755 if member.executable else 0o644)) << 16
            archive.writestr(entry, member.data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
