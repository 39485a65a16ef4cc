"""An ONNX transformer with its tokenizer.

It reads one text at a time. An int8 model scales its numbers by the whole batch, so in a batch a text's result
would depend on its neighbours. Several cores are used by reading several texts at once, each on one thread.
"""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer

Array = NDArray[np.float32]

THREADS = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))

_USUAL_TOKENS = 512
_MOST_TOKENS = 2048
# Exports often leave out the file that says how long a text the model was trained on.
_TRAINED_TOKENS = {"sentence-transformers/all-MiniLM-L6-v2": 256}


class Encoder:
    def __init__(self, folder: Path, weights: str) -> None:
        self._folder = folder
        self.most_tokens = self._most_tokens()

        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(self.most_tokens)
        # "[SEP]" in a document is text.
        self.tokenizer.encode_special_tokens = True

        # On Windows, the variable that turns telemetry off is not enough.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / weights, options, ["CPUExecutionProvider"])
        self._inputs = {each.name: each.type for each in self._session.get_inputs()}
        self.outputs: list[str] = [each.name for each in self._session.get_outputs()]

    def config(self, file: str) -> Any:
        path = self._folder / file
        return json.loads(path.read_bytes()) if path.exists() else {}

    def read(self, output: str, text: str, pair: str | None = None) -> Array:
        tokens = self.tokenizer.encode(text, pair)
        values = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
            "position_ids": range(len(tokens.ids)),
        }
        feed = {
            name: np.array([values[name]], np.int32 if kind == "tensor(int32)" else np.int64)
            for name, kind in self._inputs.items()
            if name in values
        }
        return np.asarray(self._session.run([output], feed)[0][0], np.float32)

    def _most_tokens(self) -> int:
        model = self.config("config.json")
        stated = self.config("sentence_bert_config.json").get("max_seq_length")
        limits = (
            stated or _TRAINED_TOKENS.get(model.get("_name_or_path"), _USUAL_TOKENS),
            self.config("tokenizer_config.json").get("model_max_length"),
            model.get("max_position_embeddings"),
            _MOST_TOKENS,
        )
        return int(min(filter(None, limits)))
