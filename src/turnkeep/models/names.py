"""What a model's name stands for under one set of settings, and who may use it."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from turnkeep.domain.errors import ForbiddenError, InvalidError, SetupError
from turnkeep.domain.messages import ReasoningEffort
from turnkeep.models.providers import PROVIDERS
from turnkeep.settings import Settings

LOCAL = "local"
LONGEST_NAME = 1024


@dataclass(frozen=True, slots=True)
class Route:
    models: tuple[str, ...]
    """A model, and perhaps its fallback."""
    reasoning_effort: ReasoningEffort | None = None


class Names:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._prefixes = list(dict.fromkeys([LOCAL, *PROVIDERS, *settings.providers]))
        if LOCAL in settings.providers:
            raise SetupError(f"A provider cannot be called {LOCAL}. Choose another name.")

        uses = {name: f"The profile {name}" for name in settings.profiles}
        for name, user in ({settings.model: "The default model"} | uses).items():
            try:
                for model in self.route(name).models:
                    self.split(model)
            except InvalidError as error:
                raise SetupError(f"{user} cannot be used. {error.message}") from None

        self._default_provider, _ = self.split(self.route(settings.model).models[0])

    def route(self, name: str) -> Route:
        if (profile := self._settings.profiles.get(name)) is None:
            return Route((name,))
        models = dict.fromkeys([profile.model, profile.fallback or profile.model])
        return Route(tuple(models), profile.reasoning_effort)

    def split(self, name: str) -> tuple[str, str]:
        """A model's provider, and the name that it has there."""
        if len(name) > LONGEST_NAME or not name.isprintable():
            message = f"A model's name is at most {LONGEST_NAME} printable characters."
            raise InvalidError("invalid_model", message)

        prefix, _, own_name = name.partition(":")
        if not own_name or own_name != own_name.strip():
            raise InvalidError("invalid_model", f"Write the model as provider:name, not {name!r}.")
        if prefix not in self._prefixes:
            message = f"There is no provider {prefix!r}. The providers are {', '.join(self._prefixes)}."
            raise InvalidError("unknown_provider", message)
        return prefix, own_name

    def check(self, name: str, *, operator: bool) -> None:
        """Refuse a name that is malformed, or that this caller may not use."""
        if name in self._settings.profiles:
            return
        self.split(name)
        if not operator and not self._is_open(name):
            message = f"The model {name} is not allowed here. An operator can add it to the setting `models`."
            raise ForbiddenError("model_not_allowed", message)

    def providers_to_ask(self, *, operator: bool) -> list[str]:
        """Only a provider that the operator spelled out is asked for its models: "*" sends no key anywhere."""
        named = {item.partition(":")[0] for item in self._settings.models if _is_pattern(item)}
        named |= {self._default_provider, *(self._settings.providers if operator else ())}
        return [prefix for prefix in self._prefixes if prefix in named and prefix != LOCAL]

    def choices(self, listed: list[str], *, operator: bool) -> list[str]:
        """The default, the profiles, the models that the settings name, and then those that providers list."""
        settings = self._settings
        literal = [item for item in settings.models if not _is_pattern(item)]
        names = dict.fromkeys([settings.model, *settings.profiles, *literal, *sorted(listed)])
        # An operator may name any model, but is offered beyond a member's only those of providers that they added.
        added = settings.providers if operator else {}
        return [name for name in names if self._passes(name, operator=name.partition(":")[0] in added)]

    def _passes(self, name: str, *, operator: bool) -> bool:
        try:
            self.check(name, operator=operator)
        except (InvalidError, ForbiddenError):
            return False
        return True

    def _is_open(self, name: str) -> bool:
        if name == self._settings.model or name in self._settings.models:
            return True
        # A local name is a path or a download, which a member must not choose freely.
        if name.partition(":")[0] == self._default_provider != LOCAL:
            return True
        return any(fnmatchcase(name, pattern) for pattern in self._settings.models)


def _is_pattern(text: str) -> bool:
    return any(mark in text for mark in "*?[")
