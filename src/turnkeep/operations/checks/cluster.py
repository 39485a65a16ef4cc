"""Checks what only PostgreSQL has: pgvector, and a cluster's nodes. Every function blocks."""

from turnkeep.domain.health import Finding
from turnkeep.operations.sites import Site
from turnkeep.settings import Settings
from turnkeep.store import census, nodes

_WITH_HALFVEC = (0, 7)
_IN_MEMORY = "Search works, but each server keeps the vectors in its memory."


def pgvector(settings: Settings) -> Finding:
    found = Site(settings).look(census.pgvector)
    if found is None:
        return Finding("ok", "It is looked for once the database can be read.")

    installed, available = found
    if installed and _is_recent(installed):
        return Finding("ok", f"pgvector {installed} is installed.")
    if not (available and _is_recent(available)):
        fix = "Install pgvector 0.7 or later on the database's machine."
        return Finding("warning", f"pgvector is missing or too old. {_IN_MEMORY}", fix)

    command = "ALTER EXTENSION vector UPDATE" if installed else "CREATE EXTENSION vector"
    found_words = f"pgvector {available} is available, but not in use here. {_IN_MEMORY}"
    return Finding("warning", found_words, f"As a superuser, run `{command}`. Then restart the servers.")


def _is_recent(version: str) -> bool:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdecimal()) >= _WITH_HALFVEC


def members(settings: Settings) -> Finding:
    if not (settings.secret_key and settings.owner_key):
        fix = "Set TURNKEEP_SECRET_KEY and TURNKEEP_OWNER_KEY, the same on every node."
        return Finding("fault", "A node cannot start without both of its keys.", fix)

    living = Site(settings).look(nodes.heard_from)
    if not living:
        return Finding("warning", "No node is running.", "Start one with: turnkeep serve")

    listed = ", ".join(f"{node.host} ({node.version}, settings {node.settings_mark[:6]})" for node in living)
    found = f"Nodes that are running: {listed}."
    if len({node.version for node in living}) > 1:
        return Finding("warning", found, "Finish the upgrade, so that all run one release.")
    if len({node.settings_mark for node in living}) > 1:
        return Finding("warning", found, "Their settings differ. Give all the same file and variables.")
    return Finding("ok", found)
