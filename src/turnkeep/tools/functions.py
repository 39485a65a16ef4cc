"""Makes a tool of a typed Python function."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from turnkeep.domain.tools import (
    DEFAULT_TIMEOUT_SECONDS,
    TOOL_NAME,
    Arguments,
    FileUse,
    Tool,
    ToolContext,
    ToolError,
)
from turnkeep.domain.users import SECRET_NAME
from turnkeep.engine.foreign import in_own_thread

Function = Callable[..., object]

_FAULTS_SHOWN = 10


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    read_only: bool = False,
    repeatable: bool = False,
    needs_approval: bool = False,
    files: FileUse | None = None,
    secrets: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> Callable[[Function], Tool]: ...


def tool(function: Function | None = None, /, **options: Any) -> Tool | Callable[[Function], Tool]:
    """Its docstring describes it to the model, and its parameters are the arguments.

    A parameter of the type `ToolContext` is not an argument: Turnkeep fills it in. The function may be `async`;
    a plain one runs on its own thread. What it returns is the result, as JSON unless it is text.
    """
    return _make(function, **options) if function else lambda function: _make(function, **options)


def _make(function: Function, name: str | None = None, secrets: Sequence[str] = (), **options: Any) -> Tool:
    name = name or function.__name__
    if not re.fullmatch(TOOL_NAME, name):
        raise ValueError(f"{name!r} cannot name a tool: use up to 64 letters, digits, _ and -.")
    if isinstance(secrets, str) or not all(re.fullmatch(SECRET_NAME, each) for each in secrets):
        raise ValueError(f"The secrets of {name} must be a list of names, such as ['github_token'].")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise ValueError(f"{name} is a generator. To stream, take a ToolContext and call its `output`.")

    if options.get("read_only") and options.get("files") in ("changes", "runs"):
        raise ValueError(f"{name} cannot both be read-only and change files.")

    signature = Signature(function)

    async def run(arguments: Arguments, context: ToolContext) -> str | None:
        values = signature.values(arguments, context)
        if inspect.iscoroutinefunction(function):
            return _as_text(await function(**values))
        return await in_own_thread(lambda: _as_text(function(**values)))

    description = inspect.getdoc(function) or ""
    return Tool(
        name=name,
        description=description,
        parameters=signature.schema,
        check=signature.check,
        run=run,
        secrets=tuple(secrets),
        **options,
    )


class _Untitled(GenerateJsonSchema):
    """Titles repeat the names, and every token of a schema is paid for in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Signature:
    """A function's parameters, as a schema for the model and a check on what it sends."""

    def __init__(self, function: Function) -> None:
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters
        if any(
            each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) for each in parameters.values()
        ):
            raise ValueError(
                f"Every parameter of {function.__name__} must have a name that it can be given by."
            )

        self._contexts = [name for name in parameters if hints.get(name) is ToolContext]
        # The fields get other names, because a parameter may well be called `schema` or `json`.
        self._names = {
            f"field_{index}": name for index, name in enumerate(parameters) if name not in self._contexts
        }
        fields: dict[str, Any] = {
            field: (hints.get(name, Any), Field(_default(parameters[name]), alias=name))
            for field, name in self._names.items()
        }
        self._model: type[BaseModel] = create_model(
            "Arguments", __config__=ConfigDict(extra="forbid"), **fields
        )
        self.schema = self._model.model_json_schema(schema_generator=_Untitled)
        del self.schema["title"]

    def check(self, arguments: Arguments) -> Arguments:
        """In their plain form, such as 2 for "2", unless reading that again would give other values."""
        checked = self._validate(arguments)
        plain = checked.model_dump(mode="json", by_alias=True, exclude_unset=True, round_trip=True)
        with suppress(ToolError):
            if self._validate(plain) == checked:
                return plain
        return arguments

    def values(self, arguments: Arguments, context: ToolContext) -> dict[str, object]:
        checked = self._validate(arguments)
        return {name: getattr(checked, field) for field, name in self._names.items()} | dict.fromkeys(
            self._contexts, context
        )

    def _validate(self, arguments: Arguments) -> BaseModel:
        try:
            return self._model.model_validate_json(json.dumps(arguments))
        except ValidationError as error:
            faults = [
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:_FAULTS_SHOWN]
            ]
            raise ToolError(f"The arguments are wrong. {'; '.join(faults)}.") from None


def _default(parameter: inspect.Parameter) -> Any:
    return ... if parameter.default is parameter.empty else parameter.default


def _as_text(result: object) -> str | None:
    return result if result is None or isinstance(result, str) else to_json(result, fallback=str).decode()
