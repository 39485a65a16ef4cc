"""Local transcription, short of Whisper's weights: decoding, and what goes wrong."""

import io
import random

import av
import numpy as np
import pytest

from tests.models.aides.tiny import failure, write
from turnkeep.models.aides import local, transcriber
from turnkeep.models.aides.child import audio
from turnkeep.models.contract import ModelError


def recording(container="wav", codec="pcm_s16le", seconds=4, pause_at=None):
    sound = np.random.default_rng(1).integers(-9000, 9000, seconds * 48_000, np.int16)
    if pause_at:
        sound[pause_at * 48_000 :][:24_000] = 0
    frame = av.AudioFrame.from_ndarray(sound[None], format="s16", layout="mono")
    frame.sample_rate = 48_000

    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=48_000, layout="mono")
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def lengths(tmp_path, content):
    (tmp_path / "blob").write_bytes(content)
    return [len(each) / audio.RATE for each in audio.stretches(tmp_path / "blob")]


@pytest.mark.parametrize(
    "kind",
    [("wav", "pcm_s16le"), ("mp3", "libmp3lame"), ("ipod", "aac"), ("webm", "libopus"), ("flac", "flac")],
)
def test_a_format_is_known_by_its_content(tmp_path, kind):
    assert lengths(tmp_path, recording(*kind)) == pytest.approx([4], abs=0.1)


def test_long_audio_is_cut_in_a_pause_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "STRETCH_SECONDS", 12)
    first, second = lengths(tmp_path, recording(seconds=15, pause_at=8))
    assert 8 < first < 8.5
    assert first + second == pytest.approx(15)


@pytest.mark.parametrize("kind", [("mp3", "libmp3lame"), ("flac", "flac")])
def test_damage_in_the_middle_is_not_skipped(tmp_path, kind):
    content = recording(*kind)
    third = len(content) // 3
    with pytest.raises(ModelError, match="damaged"):
        lengths(tmp_path, content[:third] + random.Random(1).randbytes(third) + content[2 * third :])


def test_a_tag_at_the_end_is_no_damage(tmp_path):
    content = recording("mp3", "libmp3lame") + b"LYRICSBEGIN" + b"la " * 5000
    assert lengths(tmp_path, content) == pytest.approx([4], abs=0.1)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(recording())
    with pytest.raises(ModelError, match="not audio"):
        lengths(tmp_path, b"ffconcat version 1.0\nfile other.wav\n")


def test_audio_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "LONGEST_HOURS", 0.001)
    with pytest.raises(ModelError, match="longer than"):
        lengths(tmp_path, recording())


async def test_a_damaged_recording_and_a_damaged_model_are_told_apart(make, tmp_path):
    model = make(transcriber, write(tmp_path / "model", {"model.bin": b"", "tokenizer.json": b"{}"}))
    for content, complaint in [
        (b"", "not audio"),
        (b"words", "not audio"),
        (recording(), "cannot be loaded"),
    ]:
        (tmp_path / "blob").write_bytes(content)
        assert complaint in (await failure(model.transcribe(tmp_path / "blob", "a.wav"))).message


async def test_a_missing_extra_is_named_before_any_download(make, hub, monkeypatch, tmp_path):
    monkeypatch.setattr(local, "find_spec", lambda _: None)
    error = await failure(make(transcriber, "local:team/whisper").transcribe(tmp_path / "blob", "a.wav"))
    assert 'pip install ".[whisper]"' in error.message
    assert not hub.requests
