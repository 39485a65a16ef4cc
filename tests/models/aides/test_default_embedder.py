"""The real default embedder. The first run on a machine downloads it to the user's cache."""

import asyncio
import os
import subprocess
import sys

import pytest
import pytest_asyncio

from tests.models.aides.tiny import rows
from turnkeep.models.aides import embedder
from turnkeep.settings import Settings

pytestmark = [
    pytest.mark.xdist_group("local-embedder"),
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.timeout(900),
]

CACHE_DIR = Settings().cache_dir


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def model():
    model = embedder("local:Xenova/all-MiniLM-L6-v2", os.environ, CACHE_DIR)
    await model.space()
    yield model
    await model.close()


async def test_it_finds_a_passage_by_its_meaning(model):
    vectors = await model.passages(
        ["The server listens on port 80.", "Staff get 30 days of vacation a year."]
    )
    probe = await model.query("How much holiday do employees have?")

    unrelated, related = rows(vectors, 2) @ rows(probe)[0]
    assert related > 0.5 > 0.2 > unrelated
    assert probe.space == vectors.space == await model.space()
    assert len(probe.data) == 384 * 2


async def test_a_vector_does_not_depend_on_its_batch(model):
    together = await model.passages(["A short one.", "A much longer one. " * 40, "", "\ud800"])
    assert together.data.startswith((await model.passages(["A short one."])).data)


async def test_it_reads_256_tokens_and_not_the_128_of_its_tokenizer_file(model):
    texts = ["word " * count + end for count in (253, 254) for end in ("cat", "dog")]
    cat, dog, unread_cat, unread_dog = rows(await model.passages(texts), 4).tolist()
    assert cat != dog
    assert unread_cat == unread_dog


@pytest.mark.parametrize(
    ("query", "known"),
    [
        ("How many days of holiday do employees get?", 1),
        ("Holiday, Urlaubstage?! 2024", 0.5),
        ("Сколько дней отпуска у нас в год и на что?", 0),
        ("中国的人口是多少？", 0),
        ("2015年，中国有多少人？", 0),
        ("人", 0),
        ("これはなんですか", 0),
        ("พนักงานได้วันหยุดกี่วัน", 0),
        ("?", 0),
    ],
)
async def test_it_knows_english_words_alone(model, query, known):
    assert (await model.query(query)).known == known


async def test_the_server_imports_no_heavy_library():
    code = (
        "import sys, turnkeep.models.aides; print({'numpy', 'onnxruntime', 'tokenizers'} & set(sys.modules))"
    )
    assert (
        await asyncio.to_thread(subprocess.check_output, [sys.executable, "-c", code], text=True) == "set()\n"
    )
