"""`turnkeep skills`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from turnkeep.cli import options
from turnkeep.cli.connection import connect_to_manage
from turnkeep.cli.skills.packing import archive_of
from turnkeep.cli.terminal import confirm, counted, local_time, note, show, show_table
from turnkeep.domain.skills import MAX_SKILLS, Skill, SkillFile, SkillPreview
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
    archive = archive_of(path)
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

    rows = [
        (
            each.name,
            str(each.version),
            "enabled" if each.enabled else "disabled",
            shorten(each.description, 60),
        )
        for each in skills
    ]
    show_table(("NAME", "VERSION", "STATE", "DESCRIPTION"), rows)


@app.command("show")
def show_(name: Name, data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """Print a skill's versions, files and instructions."""
    with connect_to_manage(config, data_dir) as client:
        skill = client.get_skill(name)

    versions = [f"  {each.version}  {local_time(each.installed_at)}" for each in skill.versions]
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
