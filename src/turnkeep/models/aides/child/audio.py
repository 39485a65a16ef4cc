"""Decodes a recording a few minutes at a time, since a small file can hold gigabytes of samples."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from turnkeep.models.contract import ModelError

RATE = 16_000
STRETCH_SECONDS = 300
LONGEST_HOURS = 12

# FFmpeg also reads playlists, which would have it open other files and addresses.
_FORMATS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,mpeg,ogg,w64,wav"
_PAUSE_SAMPLES = RATE // 5
_PAUSES_COMPARED = 50
# A glitch of a moment costs no words.
_LOST_BYTES_ALLOWED = 4096

Samples = NDArray[np.float32]


def stretches(path: Path) -> Iterator[Samples]:
    """Mono sound, cut at quiet moments."""
    held: list[Samples] = []
    count = total = 0
    for samples in _decode(path):
        held.append(samples)
        count += len(samples)
        total += len(samples)
        _check_length(total / RATE)

        if count >= STRETCH_SECONDS * RATE:
            sound = np.concatenate(held)
            cut = _last_pause(sound)
            yield sound[:cut]
            held, count = [sound[cut:]], count - cut

    if not total:
        raise _damaged()
    yield np.concatenate(held)


def _decode(path: Path) -> Iterator[Samples]:
    options = {"format_whitelist": _FORMATS}
    resampler = av.AudioResampler("flt", "mono", RATE)
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=options, metadata_errors="ignore") as container,
        ):
            _check_length((container.duration or 0) / av.time_base)
            for frame in _frames(container):
                for each in resampler.resample(frame):
                    yield np.asarray(each.to_ndarray()[0], np.float32)
    except (av.FFmpegError, ValueError):
        raise _damaged() from None
    except OSError as error:
        raise ModelError("model_refused", f"The recording cannot be read: {error.strerror}.") from None


def _frames(container: InputContainer) -> Iterator[av.AudioFrame | None]:
    """They end with None, which empties the resampler."""
    if not container.streams.audio:
        raise ModelError("model_refused", "The file has no sound.")

    lost_bytes = 0
    seconds = 0.0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            lost_bytes += packet.size
            continue

        # What cannot be read is damage only if sound follows. At the end of a file, it is a tag.
        if frames and lost_bytes > _LOST_BYTES_ALLOWED:
            raise _damaged()
        seconds += sum(frame.samples / frame.sample_rate for frame in frames)
        yield from frames

    # FLAC's reader skips damage without a word. Unlike other formats, it states its length exactly.
    if container.format.name == "flac" and seconds < (container.duration or 0) / av.time_base - 1:
        raise _damaged()
    yield None


def _last_pause(sound: Samples) -> int:
    start = len(sound) - _PAUSES_COMPARED * _PAUSE_SAMPLES
    loudness = np.abs(sound[start:]).reshape(_PAUSES_COMPARED, _PAUSE_SAMPLES).sum(axis=1)
    return start + int(loudness.argmin()) * _PAUSE_SAMPLES + _PAUSE_SAMPLES // 2


def _check_length(seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        raise ModelError("model_refused", f"The recording is longer than {LONGEST_HOURS} hours. Split it.")


def _damaged() -> ModelError:
    return ModelError(
        "model_refused", "The recording is damaged, empty, or not audio. Save it again as MP3 or WAV."
    )
