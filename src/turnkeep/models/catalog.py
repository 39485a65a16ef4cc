"""Finds the model that a name stands for, says who may use it, and calls it."""

import asyncio
import importlib
import math
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial

from turnkeep.domain.errors import ForbiddenError, InvalidError, SetupError
from turnkeep.models.calls import RetryListener, call_model
from turnkeep.models.contract import Model, ModelError, Reply, Request
from turnkeep.models.providers import PROVIDERS
from turnkeep.models.remote import Remote
from turnkeep.models.shared import Shared
from turnkeep.models.tokens import undercount
from turnkeep.settings import Settings

__all__ = ["Models", "RetryListener"]

LOCAL = "local"
LONGEST_NAME = 1024
REMOTE_MODELS_KEPT = 256

_CONCURRENCY = {LOCAL: 1} | {prefix: provider.concurrency for prefix, provider in PROVIDERS.items()}


class Models:
    def __init__(self, settings: Settings, environ: Mapping[str, str]) -> None:
        try:
            self._default_provider, _ = _split(settings.model)
        except InvalidError as error:
            raise SetupError(f"The default model cannot be used. {error.message}") from None

        self.default = settings.model
        self._settings = settings
        self._environ = environ
        self._slots = {
            prefix: asyncio.Semaphore(settings.model_concurrency or limit)
            for prefix, limit in _CONCURRENCY.items()
        }
        self._remotes: dict[str, Remote] = {}
        self._remote_models: OrderedDict[str, Model] = OrderedDict()
        self._undercounts: dict[str, float] = {}
        self._local_models: dict[str, Shared[Model]] = {}
        self._loaded: list[Model] = []

    def check(self, name: str, *, operator: bool) -> None:
        """Refuse a name that is malformed, or that this caller may not use."""
        _split(name)
        if not operator and not self._is_open(name):
            message = f"The model {name} is not allowed here. An operator can add it to TURNKEEP_MODELS."
            raise ForbiddenError("model_not_allowed", message)

    async def get(self, name: str) -> Model:
        """The model, ready for use."""
        try:
            prefix, own_name = _split(name)
        except InvalidError as error:
            raise ModelError("model_not_found", error.message) from None

        if prefix == LOCAL:
            loading = self._local_models.setdefault(own_name, Shared(partial(self._load, own_name)))
            return await loading.result()

        model = self._remote_models.pop(name, None) or self._remote(prefix).model(own_name)
        self._remote_models[name] = model
        if len(self._remote_models) > REMOTE_MODELS_KEPT:
            # Its connections belong to its provider, so a call that still uses it is not disturbed.
            self._undercounts.pop(self._remote_models.popitem(last=False)[0], None)
        await model.prepare()
        return model

    async def count_tokens(self, name: str, texts: Sequence[str]) -> list[int]:
        """The model's own count or an estimate, raised by as much as its provider has shown that to be low."""
        counts = await (await self.get(name)).count_tokens(texts)
        return [math.ceil(count * self._undercounts.get(name, 1)) for count in counts]

    async def call(self, name: str, request: Request, listener: RetryListener) -> Reply:
        reply = await call_model(
            await self.get(name),
            request,
            listener,
            slots=self._slots[name.partition(":")[0]],
            idle_timeout=self._settings.model_idle_timeout,
            retries=self._settings.model_retries,
        )
        if name in self._remote_models and (factor := await undercount(request, reply.usage.tokens_in)):
            self._undercounts[name] = factor
        return reply

    async def available(self) -> list[str]:
        """The names that a member may pick, the default first."""
        patterns = self._settings.models
        # Only a provider that the operator spelled out is asked: "*" sends no key anywhere.
        named = {self._default_provider} | {item.partition(":")[0] for item in patterns if _is_pattern(item)}
        listings = await asyncio.gather(*(self._listed(prefix) for prefix in PROVIDERS if prefix in named))

        literal = [item for item in patterns if not _is_pattern(item)]
        listed = sorted(name for listing in listings for name in listing if self._is_open(name))
        return [name for name in dict.fromkeys([self.default, *literal, *listed]) if _is_valid(name)]

    async def close(self) -> None:
        for loading in list(self._local_models.values()):
            await loading.cancel()
        while self._loaded:
            await self._loaded.pop().close()
        while self._remote_models:
            await self._remote_models.popitem()[1].close()
        while self._remotes:
            await self._remotes.popitem()[1].close()
        self._local_models.clear()

    def _is_open(self, name: str) -> bool:
        if name == self.default or name in self._settings.models:
            return True
        # A local name is a path or a download, which a member must not choose freely.
        if name.partition(":")[0] == self._default_provider != LOCAL:
            return True
        return any(fnmatchcase(name, pattern) for pattern in self._settings.models)

    def _remote(self, prefix: str) -> Remote:
        if prefix not in self._remotes:
            endpoint = PROVIDERS[prefix].endpoint(self._environ)
            self._remotes[prefix] = Remote(endpoint, self._settings.context_window)
        return self._remotes[prefix]

    async def _listed(self, prefix: str) -> list[str]:
        try:
            return [f"{prefix}:{name}" for name in await self._remote(prefix).names()]
        except ModelError:
            return []

    async def _load(self, name: str) -> Model:
        local = await asyncio.to_thread(importlib.import_module, "turnkeep.models.local")
        model: Model = local.LocalModel(
            name, cache_dir=self._settings.cache_dir, context_window=self._settings.context_window
        )
        try:
            await model.prepare()
        except BaseException:
            del self._local_models[name]
            await model.close()
            raise
        self._loaded.append(model)
        return model


def _split(name: str) -> tuple[str, str]:
    if len(name) > LONGEST_NAME or not name.isprintable():
        message = f"A model's name is at most {LONGEST_NAME} printable characters."
        raise InvalidError("invalid_model", message)

    prefix, _, own_name = name.partition(":")
    if not own_name or own_name != own_name.strip():
        raise InvalidError("invalid_model", f"Write the model as provider:name, not {name!r}.")
    if prefix not in _CONCURRENCY:
        message = f"There is no provider {prefix!r}. The providers are {', '.join(_CONCURRENCY)}."
        raise InvalidError("unknown_provider", message)
    return prefix, own_name


def _is_valid(name: str) -> bool:
    try:
        _split(name)
    except InvalidError:
        return False
    return True


def _is_pattern(text: str) -> bool:
    return any(mark in text for mark in "*?[")
