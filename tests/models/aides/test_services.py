"""Embedders, rerankers and transcribers behind a service."""

import asyncio
import json

import pytest

from tests.models.aides.tiny import failure, rows
from tests.support.aides import Aides
from tests.support.calls import until
from tests.support.provider import Hold, Refuse, Whole
from turnkeep.domain.errors import SetupError
from turnkeep.models.aides import embedder, remote, reranker, transcriber


def embeddings(*vectors, indexes=(0, 1)):
    data = [{"index": at, "embedding": each} for at, each in zip(indexes, vectors, strict=False)]
    return Whole(json.dumps({"data": data}))


def ranks(*scores):
    return Whole(
        json.dumps({"results": [{"index": at, "relevance_score": x} for at, x in enumerate(scores)]})
    )


@pytest.mark.parametrize(
    "name", ["", "small", "openai:", "openai: small", "anthropic:small", "local:small", "local:a/../b"]
)
def test_a_malformed_name_is_refused(name, tmp_path):
    with pytest.raises(SetupError, match="embedder"):
        embedder(name, {}, tmp_path)


def test_a_url_for_a_local_model_is_refused(tmp_path):
    with pytest.raises(SetupError, match="openai:NAME"):
        reranker("local:a/b", {}, tmp_path, url="http://127.0.0.1/v1")


async def test_vectors_are_of_unit_length_and_in_the_order_of_their_texts(make):
    model = make(embedder)
    vectors = await model.passages(["red apples", "blue whales swim", "", "\ud800"])
    probe = await model.query("whales")

    assert (rows(vectors, 4) ** 2).sum(axis=1) == pytest.approx(1, abs=0.002)
    assert rows(vectors, 4) @ rows(probe)[0] == pytest.approx([0, 3**-0.5, 0, 0], abs=0.002)
    assert (probe.space, probe.known) == (vectors.space, 1)
    assert (await model.passages([])).data == b""


async def test_the_space_follows_the_name_the_address_and_the_dimensions(make, aides):
    model = make(embedder)
    first = await model.space()
    assert await make(embedder).space() == first

    with Aides(key=None) as other:
        elsewhere = await make(
            embedder, url=other.url.replace("//", "//me:hunter2@") + "?key=hunter2"
        ).space()
    renamed = await make(embedder, "openai:large").space()
    aides.dimensions = 8
    narrower = (await model.query("hi")).space

    assert len({first, elsewhere, renamed, narrower}) == 4
    assert await model.space() == narrower
    assert "hunter2" not in elsewhere


async def test_the_providers_key_never_goes_to_a_models_own_url(make):
    with Aides(key="own-key-12345") as other:
        error = await failure(make(embedder, url=other.url).space())
        await make(embedder, url=other.url, key=other.key).space()
    assert [each.authorization for each in other.requests] == [None, "Bearer own-key-12345"]
    assert "Set the embedder's key" in error.message


async def test_ollama_is_found_at_its_usual_variable(make, aides):
    aides.key = None
    assert aides.url in await make(embedder, "ollama:small", {"OLLAMA_HOST": aides.origin}).space()


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (embeddings([1, 0]), "model_unusable"),
        (embeddings([1, 0], [1, 0], indexes=(1, 1)), "model_unusable"),
        (embeddings([1, 0], [1, 0, 0]), "model_unusable"),
        (embeddings([1, 0], [float("nan"), 0]), "model_unusable"),
        (embeddings([1, 0], [0, 0]), "model_unusable"),
        (embeddings([], []), "model_unusable"),
        (Whole("<html>Log in</html>", content_type="text/html"), "model_unusable"),
        (Whole('{"error": {"message": "Slow down", "code": 429}}'), "model_rate_limited"),
        (Refuse(400, "This model's maximum context length is 512 tokens"), "context_overflow"),
        (Refuse(307, headers={"Location": "/v1/embeddings"}), "model_not_found"),
        (Refuse(503), "model_unavailable"),
    ],
)
async def test_a_bad_reply_is_an_error(make, aides, step, code):
    aides.script(step)
    error = await failure(make(embedder).passages(["a", "b"]))
    assert error.code == code
    assert "conversation" not in error.message


async def test_a_refused_key_is_not_quoted(make):
    error = await failure(make(embedder, key="wrong-key-12345").query("hi"))
    assert error.code == "model_unauthorized"
    assert "wrong-key" not in error.message


async def test_a_service_that_is_down_is_named(make, closed_port):
    error = await failure(make(reranker, url=f"http://127.0.0.1:{closed_port}/v1").scores("a", ["b"]))
    assert error.code == "model_unreachable"
    assert "Check the reranker's URL" in error.message


async def test_a_query_waits_neither_behind_passages_nor_for_ever(make, aides, monkeypatch):
    model, hold = make(embedder), Hold()
    aides.script(hold)
    passages = asyncio.create_task(model.passages(["a"]))
    await until(hold.reached.is_set)
    assert (await model.query("a")).data

    monkeypatch.setattr(remote, "QUERY_SECONDS", 0.05)
    aides.script(Hold())
    assert (await failure(model.query("a"))).code == "model_timeout"
    await model.close()
    assert (await failure(passages)).retryable


async def test_scores_are_in_the_order_of_their_texts(make):
    assert await make(reranker).scores("blue whale", ["cat", "a blue whale", "blue", ""]) == [0, 1, 0.5, 0]


async def test_logits_become_scores_from_0_to_1(make, aides):
    model = make(reranker)
    aides.script(ranks(-2000, 2), ranks(0, 1), ranks(1))
    assert await model.scores("q", ["a", "b"]) == pytest.approx([0, 0.8808], abs=0.0001)
    assert await model.scores("q", ["a", "b"]) == pytest.approx([0.5, 0.7311], abs=0.0001)
    assert (await failure(model.scores("q", ["a", "b"]))).code == "model_unusable"


async def test_audio_is_sent_with_its_extension_alone(make, aides, tmp_path):
    audio = b"RIFF" * 500_000
    (tmp_path / "blob").write_bytes(audio)

    assert await make(transcriber).transcribe(tmp_path / "blob", 'Gehälter "2".WAV') == aides.transcript
    (form,) = aides.asked("audio/transcriptions")
    assert (form["file"], form["file_name"], form["model"]) == (audio, "audio.wav", "small")


async def test_damaged_or_missing_audio_is_explained(make, tmp_path):
    model = make(transcriber)
    assert "cannot be read" in (await failure(model.transcribe(tmp_path / "blob", "a.mp3"))).message
    (tmp_path / "blob").write_text("words")
    assert "could not be decoded" in (await failure(model.transcribe(tmp_path / "blob", "a.mp3"))).message
