"""Tiny ONNX models whose results can be worked out by hand, and ways to look at results."""

import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from turnkeep.models.contract import ModelError

WORDS = ["[UNK]", "[CLS]", "[SEP]", "ask", "tell", "good", "bad"]


def embedder_files(configs=None):
    """A token's state is 1 at its own number, and 0 elsewhere."""
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["output"])]
    return _files(nodes, {"table": np.eye(len(WORDS), dtype=np.float32)}, configs)


def reranker_files():
    """The logit is the count of "good" less that of "bad", in the second text of the pair."""
    nodes = [
        helper.make_node("Mul", ["input_ids", "token_type_ids"], ["second"]),
        helper.make_node("Gather", ["table", "second"], ["values"]),
        helper.make_node("ReduceSum", ["values", "axes"], ["output"]),
    ]
    return _files(nodes, {"table": np.float32([0, 0, 0, 0, 0, 1, -1]), "axes": np.int64([1])})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return f"local:{folder}"


def rows(vectors, count=1):
    return np.frombuffer(vectors.data, "<f2").astype(float).reshape(count, -1)


async def failure(call):
    with pytest.raises(ModelError) as raised:
        await call
    return raised.value


def _files(nodes, constants, configs=None):
    names = ("input_ids", "attention_mask", "token_type_ids")
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"]) for name in names],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])

    tokenizer = Tokenizer(models.WordPiece({word: at for at, word in enumerate(WORDS)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    files = {"onnx/model.onnx": model.SerializeToString(), "tokenizer.json": tokenizer.to_str().encode()}
    return files | {name: json.dumps(value).encode() for name, value in (configs or {}).items()}
