"""Which files make up a model, in a repository or a folder."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from turnkeep.models.aides.files import Source, is_folder
from turnkeep.models.contract import ModelError

# In order of preference.
_WEIGHTS = {
    "onnx": ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"),
    "whisper": ("model.bin",),
}
_COMPANIONS = {
    "onnx": (
        "config.json",
        "tokenizer_config.json",
        "modules.json",
        "sentence_bert_config.json",
        "config_sentence_transformers.json",
        "1_Pooling/config.json",
    ),
    "whisper": ("config.json", "preprocessor_config.json", "vocabulary.json", "vocabulary.txt"),
}
_ADVICE = {
    "onnx": "Name an ONNX export of the model.",
    "whisper": "Name a model in CTranslate2's format, such as Systran/faster-whisper-base.",
}


def choose(source: Source, files: Collection[str]) -> list[str]:
    """Those of the files that are used, the weights first."""
    weights = next((file for file in _WEIGHTS[source.kind] if file in files), None)
    if weights is None or "tokenizer.json" not in files:
        missing = "tokenizer.json" if weights else _WEIGHTS[source.kind][-1]
        raise ModelError("model_unusable", f"{source.label} has no {missing}. {_ADVICE[source.kind]}")

    # A large ONNX model keeps its numbers in a second file.
    others = (f"{weights}_data", f"{weights}.data", "tokenizer.json", *_COMPANIONS[source.kind])
    return [weights, *(file for file in others if file in files)]


@contextmanager
def loading(source: Source) -> Iterator[list[str]]:
    """Gives the model's files. A failure inside is put down to them."""
    folder = source.folder
    try:
        if not folder.is_dir():
            raise ModelError("model_not_found", f"There is no folder {folder}. Check the model's name.")
        paths = [*folder.glob("*"), *folder.glob("*/*")]
        yield choose(source, {path.relative_to(folder).as_posix() for path in paths})
    except ModelError:
        raise
    except Exception as error:
        # These libraries share no narrower class. No user's text has reached them yet.
        reason = " ".join(str(error).split())[:300].rstrip(".")
        advice = (
            "Check its files."
            if is_folder(source.name)
            else f"If it is damaged, delete {folder} and restart."
        )
        raise ModelError("model_unusable", f"{source.label} cannot be loaded: {reason}. {advice}") from None
