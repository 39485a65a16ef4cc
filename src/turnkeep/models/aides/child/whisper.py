"""Transcribes a recording with faster-whisper."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from faster_whisper import WhisperModel  # type: ignore[import-untyped]

from turnkeep.models.aides.child.audio import stretches
from turnkeep.models.aides.child.layout import loading
from turnkeep.models.aides.files import Source


def transcribe(source: Source, path: Path) -> Iterator[str]:
    """The text in pieces. An empty one shows progress through silence."""
    for samples in stretches(path):
        # Whisper invents words for silence, and can repeat itself without end if it is shown its own text.
        segments, _ = _load(source).transcribe(samples, vad_filter=True, condition_on_previous_text=False)
        yield ""
        yield from (segment.text for segment in segments)


@cache
def _load(source: Source) -> WhisperModel:
    with loading(source):
        threads = min(os.cpu_count() or 1, 8)
        return WhisperModel(str(source.folder), device="cpu", compute_type="int8", cpu_threads=threads)
