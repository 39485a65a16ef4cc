"""Reads a SKILL.md: YAML front matter, and then instructions in Markdown."""

import json
import re
from dataclasses import dataclass

from turnkeep.domain.errors import InvalidError
from turnkeep.domain.skills import MANIFEST, MAX_NAME_CHARACTERS, SKILL_NAME
from turnkeep.domain.text import decode, shorten, storable

_MAX_BYTES = 256 * 2**10
_MAX_FRONT_MATTER_CHARACTERS = 16_000
_MAX_DESCRIPTION_CHARACTERS = 1024

_FENCE = re.compile(r"^---[^\S\n]*$", re.MULTILINE)
_UNQUOTED_DESCRIPTION = re.compile(r"""^description:[ \t]+([^\s"'|>#].*(?:\n+[ \t]+\S.*)*)""", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Manifest:
    name: str
    description: str
    instructions: str


def read_manifest(data: bytes) -> Manifest:
    if len(data) > _MAX_BYTES:
        raise _fault(f"is over {_MAX_BYTES // 2**10} KiB. Move the details to other files")
    try:
        text = re.sub(r"\r\n?", "\n", storable(decode(data)))
    except UnicodeDecodeError:
        raise _fault("is not UTF-8. Save it as UTF-8") from None

    before, *parts = _FENCE.split(text, maxsplit=2)
    if before.strip() or not parts:
        raise _fault("has to start with front matter: a line ---, then `name:` and `description:`, then ---")
    if len(parts) == 1:
        raise _fault("has no line --- that ends its front matter")

    # Text that was copied from a web page has no-break spaces, which YAML takes for letters.
    fields = _parse((before + parts[0]).replace("\xa0", " "))
    name, description = _text(fields, "name"), _text(fields, "description")
    if len(name) > MAX_NAME_CHARACTERS or not re.fullmatch(SKILL_NAME, name):
        raise _fault(
            f"has the name {shorten(name, 80)!r}. A name is up to {MAX_NAME_CHARACTERS} lowercase letters, "
            "digits and single hyphens, such as pdf-forms"
        )
    if len(description) > _MAX_DESCRIPTION_CHARACTERS:
        raise _fault(f"has a description of over {_MAX_DESCRIPTION_CHARACTERS:,} characters")
    return Manifest(name, description, parts[1].strip())


def _parse(front_matter: str) -> dict[str, object]:
    import yaml

    if len(front_matter) > _MAX_FRONT_MATTER_CHARACTERS:
        raise _fault(f"has over {_MAX_FRONT_MATTER_CHARACTERS:,} characters of front matter")
    try:
        # This loader makes only text, lists and mappings. It obeys no tag, and never copies what an alias names.
        fields = yaml.load(_UNQUOTED_DESCRIPTION.sub(_quoted, front_matter), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if error.problem == "could not find expected ':'" else error.problem_mark
        place = f" on line {mark.line + 1}" if mark else ""
        raise _fault(
            f"is not valid YAML{place}: {error.problem}. Indent with spaces, and put quotes around a value "
            "that has a colon or brackets"
        ) from None
    except yaml.reader.ReaderError as error:
        raise _fault(f"has the control character U+{error.character:04X} in its front matter") from None
    except (ValueError, OverflowError):
        raise _fault("has an escape in its front matter that stands for no character") from None
    except RecursionError:
        raise _fault("has front matter that is nested too deeply") from None

    if not isinstance(fields, dict):
        raise _fault("needs the lines `name: ...` and `description: ...` in its front matter")
    return fields


def _quoted(description: re.Match[str]) -> str:
    """People write a description as prose, where YAML would trip on a colon and drop what follows a #."""
    same_lines = "\n" * description[0].count("\n")
    return f"description: {json.dumps(description[1], ensure_ascii=False)}{same_lines}"


def _text(fields: dict[str, object], key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str) or not value.strip():
        raise _fault(f"needs a `{key}:` with some text in its front matter")
    return " ".join(storable(value).split())


def _fault(predicate: str) -> InvalidError:
    return InvalidError("invalid_skill", f"{MANIFEST} {predicate}.")
