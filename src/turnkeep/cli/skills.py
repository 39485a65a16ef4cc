"""`turnkeep skills`."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from turnkeep.cli import options
from turnkeep.cli.connection import connect_to_manage
from turnkeep.cli.terminal import confirm, counted, note, show
from turnkeep.domain.errors import InvalidError
from turnkeep.domain.skills import (
    MANIFEST,
    MAX_FILES,
    MAX_SKILLS,
    MAX_UNPACKED_BYTES,
    MAX_ZIP_BYTES,
    Skill,
    SkillFile,
    SkillPreview,
    is_left_out,
)
from turnkeep.domain.text import shorten

Name = Annotated[str, typer.Argument(metavar="NAME", help="The skill's name.")]

app = typer.Typer(no_args_is_help=True, help="Install, list, switch, roll back and remove skills.")


@app.command()
def install(
    path: Annotated[
        Path,
        typer.Argument(metavar="PATH", readable=False, help="A skill's folder, its zip, or a lone SKILL.md."),
    ],
    yes: options.Yes = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Show what a skill holds and replaces, and install it once that is confirmed."""
    archive = _archive(path)
    with connect_to_manage(config, data_dir) as client:
        preview = client.preview_skill(archive)
        show(*_preview_lines(preview))
        old = preview.replaces
        if old and not (old.added or old.changed or old.removed):
            note(f"These files are installed already, as version {old.version}.")
            return

        confirm(f"Install {preview.name}?", given=yes)
        note(f"Installed {_state(client.install_skill(archive, preview.confirmation))}.")


@app.command("list")
def list_(data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """List your skills."""
    with connect_to_manage(config, data_dir) as client:
        skills = client.list_skills(limit=MAX_SKILLS).items
    if not skills:
        note("There are no skills. Add one with: turnkeep skills install PATH")
        return

    width = max(len("NAME"), *(len(skill.name) for skill in skills))
    show(f"{'NAME':<{width}}  VERSION  STATE     DESCRIPTION")
    for skill in skills:
        state = "enabled" if skill.enabled else "disabled"
        show(f"{skill.name:<{width}}  {skill.version:<7}  {state:<8}  {shorten(skill.description, 60)}")


@app.command("show")
def show_(name: Name, data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """Print a skill's versions, files and instructions."""
    with connect_to_manage(config, data_dir) as client:
        skill = client.get_skill(name)

    versions = [
        f"  {each.version}  {each.installed_at.astimezone():%Y-%m-%d %H:%M}" for each in skill.versions
    ]
    show(_state(skill), skill.description, "", "Versions:", *versions, "")
    show(*_file_lines(skill.files), "", skill.instructions)


@app.command()
def enable(name: Name, data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """Let agents use a skill again."""
    with connect_to_manage(config, data_dir) as client:
        note(f"Enabled {client.update_skill(name, enabled=True).name}.")


@app.command()
def disable(name: Name, data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """Keep a skill, but hide it from agents."""
    with connect_to_manage(config, data_dir) as client:
        note(f"Disabled {client.update_skill(name, enabled=False).name}.")


@app.command()
def rollback(
    name: Name,
    to: Annotated[
        int | None, typer.Option(min=1, metavar="VERSION", help="Any version that is kept.")
    ] = None,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Go back to the version before the one in use."""
    with connect_to_manage(config, data_dir) as client:
        note(f"Now using {_state(client.roll_back_skill(name, to))}.")


@app.command()
def remove(
    name: Name, yes: options.Yes = False, data_dir: options.DataDir = None, config: options.Config = None
) -> None:
    """Remove a skill with all its versions."""
    with connect_to_manage(config, data_dir) as client:
        skill = client.get_skill(name)
        confirm(f"Remove {skill.name} with its {counted(len(skill.versions), 'version')}?", given=yes)
        client.delete_skill(name)
    note(f"Removed {name}.")


def _state(skill: Skill) -> str:
    return f"{skill.name}, version {skill.version}{'' if skill.enabled else ' (disabled)'}"


def _preview_lines(preview: SkillPreview) -> Iterator[str]:
    yield from (preview.name, preview.description, "", *_file_lines(preview.files))
    if old := preview.replaces:
        yield f"\nReplaces version {old.version}:"
        for change, paths in (("added", old.added), ("changed", old.changed), ("removed", old.removed)):
            yield from (f"  {change:<7}  {path}" for path in paths)


def _file_lines(files: Sequence[SkillFile]) -> Iterator[str]:
    yield "Files, with their size in bytes:"
    for file in files:
        yield f"  {file.size:>10,}  {'script' if file.script else '':<6}  {file.path}"
    if any(file.script for file in files):
        yield "An agent can run these scripts in its sandbox."


def _archive(path: Path) -> bytes:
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
