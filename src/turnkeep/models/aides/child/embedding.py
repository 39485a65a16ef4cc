"""Turns text into vectors, in the way that a model's sentence-transformers files describe."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path

from turnkeep.models.aides.child.encoder import THREADS, Array, Encoder
from turnkeep.models.aides.child.layout import loading
from turnkeep.models.aides.child.vocabulary import Vocabulary
from turnkeep.models.aides.contract import Probe, Vectors
from turnkeep.models.aides.files import Source
from turnkeep.models.aides.numbers import pack, unsound

_POOLED_OUTPUT = "sentence_embedding"
_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda states: states.mean(axis=0),
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "lasttoken": lambda states: states[-1],
}


class Embedding:
    def __init__(self, source: Source, files: Sequence[str]) -> None:
        self._label = source.label
        self._encoder = Encoder(source.folder, files[0])
        self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in self._encoder.outputs else self._encoder.outputs[0]
        self._pool = None if self._output == _POOLED_OUTPUT else self._pooling()
        self._query_prompt = self._prompt("query")
        self._passage_prompt = self._prompt("document", "passage", "corpus")

        dimensions = len(self._embed("Hello."))
        if dimensions < 3:
            raise unsound(self._label, "scores instead of a vector")
        version = _digest([source.folder / file for file in files])
        self._space = f"{self._label} {version}, {self._encoder.most_tokens} tokens, {dimensions} dimensions"

    def passages(self, texts: Sequence[str]) -> Vectors:
        vectors = THREADS.map(self._embed, [self._passage_prompt + text for text in texts])
        return Vectors(self._space, pack(list(vectors), self._label))

    def query(self, text: str) -> Probe:
        data = pack([self._embed(self._query_prompt + text)], self._label)
        return Probe(self._space, data, self._vocabulary.known(text))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._encoder.tokenizer)

    def _embed(self, text: str) -> list[float]:
        result = self._encoder.read(self._output, text)
        vector: list[float] = (self._pool(result) if self._pool and result.ndim == 2 else result).tolist()
        return vector

    def _pooling(self) -> Callable[[Array], Array]:
        if any(module["type"].endswith("Dense") for module in self._encoder.config("modules.json")):
            raise ValueError("its last layer is not in the ONNX file")

        config = self._encoder.config("1_Pooling/config.json")
        flags = [name for name, is_set in config.items() if name.startswith("pooling_mode_") and is_set]
        modes = [
            flag.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
            for flag in flags
        ]
        mode = str(config.get("pooling_mode") or " and ".join(modes) or "mean")
        if mode not in _POOLINGS:
            raise ValueError(f"pooling by {mode} is not supported")
        return _POOLINGS[mode]

    def _prompt(self, *names: str) -> str:
        config = self._encoder.config("config_sentence_transformers.json")
        prompts = config.get("prompts") or {}
        return next(filter(None, map(prompts.get, [*names, config.get("default_prompt_name")])), "")


@cache
def load(source: Source) -> Embedding:
    with loading(source) as files:
        return Embedding(source, files)


def _digest(paths: Sequence[Path]) -> str:
    """A folder or a repository may come to hold another model under the same name."""
    whole = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:12]
