"""Tries a provider that need not be saved, and says what is wrong with it."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack

from turnkeep.domain.messages import UserMessage
from turnkeep.domain.models import ProviderSetting, TrialResult
from turnkeep.domain.text import storable
from turnkeep.models.contract import ModelError, Request
from turnkeep.models.providers import named_endpoint
from turnkeep.models.remote import Remote

LISTING_SECONDS = 10
# A server on a laptop may have to load the model first.
CALL_SECONDS = 90

_GREETING = Request([UserMessage("Say OK.")], max_output_tokens=16)


class _Deaf:
    def hear(self, reasoning: str, text: str) -> None:
        """What the model says is of no interest."""


async def try_provider(
    setting: ProviderSetting, model: str | None, environ: Mapping[str, str]
) -> TrialResult:
    listed: list[str] = []
    try:
        async with AsyncExitStack() as stack:
            remote = Remote(named_endpoint("this provider", setting, environ), context_window=None)
            stack.push_async_callback(remote.close)
            try:
                listed = sorted(map(storable, await remote.names(LISTING_SECONDS)))
            except ModelError as error:
                # Some servers answer calls and list nothing.
                if model is None or error.code == "model_unreachable":
                    raise
            if model is not None:
                await _greet(remote, model)
    except ModelError as error:
        return TrialResult(ok=False, models=listed, error=error.message, error_code=error.code)
    return TrialResult(ok=True, models=listed)


async def _greet(remote: Remote, name: str) -> None:
    model = remote.model(name)
    try:
        await model.prepare()
        async with asyncio.timeout(CALL_SECONDS):
            await model.complete(_GREETING, _Deaf())
    except TimeoutError:
        raise ModelError("model_timeout", f"{name} gave no answer in {CALL_SECONDS} seconds.") from None
    finally:
        await model.close()
