"""Estimates the tokens in a text when the model's tokenizer is out of reach."""

import asyncio
from collections.abc import Sequence


async def estimate_tokens(texts: Sequence[str]) -> list[int]:
    return await asyncio.to_thread(lambda: [-(-len(text.encode(errors="replace")) // 3) for text in texts])
