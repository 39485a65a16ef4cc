"""Turns what a server lists into tools that every model provider accepts."""

import hashlib
import json
import logging
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from mcp import types
from referencing import Registry
from referencing.exceptions import Unresolvable

from turnkeep.domain.text import storable, storable_json
from turnkeep.domain.tools import TOOL_NAME, Arguments, Tool, ToolContext, ToolError
from turnkeep.tools.mcp.definitions import Definition

MAX_TOOLS = 128
MAX_DESCRIPTION_CHARACTERS = 4000
MAX_SCHEMA_CHARACTERS = 50_000

_SIGN_IN = "sign_in"
_PATTERN_SECONDS = 0.05

Run = Callable[[Arguments, ToolContext], Awaitable[str]]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    remote_name: str
    description: str
    parameters: dict[str, Any]
    validator: Validator
    hints: types.ToolAnnotations


def entries(server: str, listed: Sequence[types.Tool]) -> list[Entry]:
    """Sorted, so that a provider's prompt cache holds. Checking the schemas is slow: use a thread."""
    found: dict[str, Entry] = {}
    for each in sorted(listed, key=lambda each: each.name):
        name = _name(server, each.name)
        parameters = storable_json({"properties": {}, **each.input_schema, "type": "object"})
        if (validator := _validator(parameters)) is None:
            logger.warning("The MCP tool %s is left out: its schema is invalid or too long.", name)
            continue

        description = storable(each.description or each.title or "")[:MAX_DESCRIPTION_CHARACTERS]
        hints = each.annotations or types.ToolAnnotations()
        found.setdefault(name, Entry(name, each.name, description, parameters, validator, hints))
    return list(found.values())


def tool(server: Definition, entry: Entry, run: Run) -> Tool:
    trusted = server.fields.trusted or entry.remote_name in server.fields.trusted_tools
    return Tool(
        name=entry.name,
        description=entry.description,
        parameters=entry.parameters,
        run=run,
        check=partial(_checked, entry.validator),
        source=f"mcp:{server.name}",
        read_only=trusted and bool(entry.hints.read_only_hint),
        repeatable=trusted and bool(entry.hints.idempotent_hint),
        needs_approval=not trusted,
        timeout=server.fields.timeout,
    )


def sign_in_tool(server: Definition, run: Run) -> Tool:
    purpose = f"Ask the user to sign in to {server.name}. Its other tools appear once they have."
    return Tool(
        name=f"{server.name}_{_SIGN_IN}",
        description=f"{purpose} {server.fields.description}".strip(),
        parameters={"type": "object", "properties": {}},
        run=run,
        source=f"mcp:{server.name}",
        repeatable=True,
    )


def _name(server: str, remote: str) -> str:
    """It depends on no other tool, so an approval never passes to another when the list changes."""
    name = f"{server}_{remote}"
    if re.fullmatch(TOOL_NAME, name) and remote != _SIGN_IN:
        return name
    digest = hashlib.sha256(remote.encode(errors="replace")).hexdigest()
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:55]}_{digest[:8]}"


def _validator(schema: dict[str, Any]) -> Validator | None:
    if len(json.dumps(schema)) > MAX_SCHEMA_CHARACTERS or not isinstance(schema.get("$schema", ""), str):
        return None

    dialect = validators.validator_for(schema, default=Draft202012Validator)
    try:
        dialect.check_schema(schema, format_checker=None)  # type: ignore[call-arg]
    except (SchemaError, RecursionError):
        return None
    # An empty registry fetches nothing. Naming the dialect again would bring back its own `pattern`.
    rules = {key: value for key, value in schema.items() if key != "$schema"}
    return _with_bounded_patterns(dialect)(rules, registry=Registry())


@cache
def _with_bounded_patterns(dialect: type[Validator]) -> type[Validator]:
    extended: type[Validator] = validators.extend(dialect, {"pattern": _pattern})  # type: ignore[no-untyped-call]
    return extended


def _pattern(_: Validator, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    """Unlike `re`, this knows the classes that JavaScript has, and can be cut short."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=_PATTERN_SECONDS):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _checked(validator: Validator, arguments: Arguments) -> Arguments:
    try:
        error = best_match(validator.iter_errors(arguments))
    except Unresolvable:
        raise ToolError("The tool's schema refers to another document, and none is fetched.") from None
    except Exception:
        raise ToolError("These arguments cannot be checked against the tool's schema.") from None

    if error:
        raise ToolError(f"The arguments are wrong at {error.json_path}: {error.message[:1000]}")
    return arguments
