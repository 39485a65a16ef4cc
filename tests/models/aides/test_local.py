"""Local embedders and rerankers, and their downloads, with tiny models."""

import asyncio
import os

import psutil
import pytest

from tests.models.aides.tiny import embedder_files, failure, reranker_files, rows, write
from tests.support.calls import until
from turnkeep.models.aides import download, embedder, reranker


async def processes():
    def find():
        running = psutil.process_iter(["ppid", "cmdline"], ad_value=())
        own = [each for each in running if each.info["ppid"] == os.getpid()]
        return [each for each in own if "turnkeep.models.aides.child" in (each.info["cmdline"] or ())]

    return set(await asyncio.to_thread(find))


async def test_pooling_and_prompts_follow_the_models_files_and_so_does_the_space(make, tmp_path):
    name = write(tmp_path / "model", embedder_files())
    plain = await make(embedder, name).query("good")
    assert rows(plain)[0] == pytest.approx([0, 0.577, 0.577, 0, 0, 0.577, 0], abs=0.001)

    configs = {
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": False, "pooling_mode_max_tokens": True},
        "config_sentence_transformers.json": {"prompts": {"query": "ask ", "passage": "tell "}},
        "sentence_bert_config.json": {"max_seq_length": 5},
    }
    model = make(embedder, write(tmp_path / "model", embedder_files(configs)))
    probe, vectors = await asyncio.gather(model.query("good good bad"), model.passages(["bad"]))
    assert rows(probe).tolist() == [[0, 0.5, 0.5, 0.5, 0, 0.5, 0]]
    assert rows(vectors).tolist() == [[0, 0.5, 0.5, 0, 0.5, 0, 0.5]]
    assert probe.space == vectors.space != plain.space


async def test_a_folder_with_no_usable_model_is_explained_until_it_is_mended(make, tmp_path):
    folder = tmp_path / "model"
    model = make(embedder, f"local:{folder}")
    assert "There is no folder" in (await failure(model.space())).message

    for files, complaint in [
        ({"model.safetensors": b""}, "has no model.onnx"),
        (embedder_files() | {"onnx/model.onnx": b"damaged"}, "cannot be loaded"),
        (reranker_files(), "scores instead of a vector"),
        (embedder_files({"1_Pooling/config.json": {"pooling_mode": "weightedmean"}}), "not supported"),
    ]:
        write(folder, files)
        assert complaint in (await failure(model.space())).message

    write(folder, embedder_files({"1_Pooling/config.json": {"pooling_mode_cls_token": True}}))
    assert rows(await model.query("good")).tolist() == [[0, 1, 0, 0, 0, 0, 0]]


async def test_the_query_process_outlives_a_cancelled_query_and_is_replaced_if_it_dies(make, tmp_path):
    others = await processes()
    model = make(embedder, write(tmp_path / "model", embedder_files()))
    expected = await model.query("good")
    (process,) = await processes() - others
    variables = await asyncio.to_thread(process.environ)
    assert variables["ORT_DISABLE_TELEMETRY"] == "1"
    assert "OPENAI_API_KEY" not in variables

    await asyncio.to_thread(process.suspend)
    assert (await model.passages(["good"])).data == expected.data
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(model.query("bad"), 0.05)
    await asyncio.to_thread(process.resume)
    assert await model.query("good") == expected
    assert process in await processes()

    await asyncio.to_thread(process.kill)
    await asyncio.gather(model.query("good"), return_exceptions=True)
    assert await model.query("good") == expected

    await model.close()
    assert "shut down" in (await failure(model.query("good"))).message
    assert await processes() == others


async def test_a_cross_encoder_scores_each_pair(make, tmp_path):
    model = make(reranker, write(tmp_path / "model", reranker_files()))
    scores = await model.scores("good", ["bad", "good good", "", "bad " * 5000])
    assert scores == pytest.approx([0.2689, 0.8808, 0.5, 0], abs=0.0001)


async def test_a_download_holds_up_no_query_and_is_not_needed_twice(make, hub, monkeypatch):
    monkeypatch.setattr(download, "GRACE_SECONDS", 0.01)
    files = embedder_files()
    files["onnx/model_quantized.onnx"] = files["onnx/model.onnx"]
    hub.repositories["team/tiny"] = files
    hub.stall_after = 100

    model = make(embedder, "local:team/tiny")
    assert "still being downloaded" in (await failure(model.query("good"))).message
    waiting = asyncio.create_task(model.space())
    await until(lambda: hub.downloads)
    await model.close()
    assert "shut down" in (await failure(waiting)).message

    hub.stall_after = None
    space = await make(embedder, "local:team/tiny").space()
    assert {each.file for each in hub.downloads} == {"onnx/model_quantized.onnx", "tokenizer.json"}

    hub.requests.clear()
    assert (await make(embedder, "local:team/tiny").query("good")).space == space
    assert not hub.requests


async def test_queries_do_not_repeat_a_download_that_has_just_failed(make, hub):
    model = make(embedder, "local:team/tiny")
    assert "no repository team/tiny" in (await failure(model.space())).message

    hub.requests.clear()
    hub.repositories["team/tiny"] = embedder_files()
    assert "no repository team/tiny" in (await failure(model.query("good"))).message
    assert not hub.requests
    assert await model.space() == (await model.query("good")).space
