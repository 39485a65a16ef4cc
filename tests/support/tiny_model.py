"""A real Llama with random weights, small enough to make, convert and load in a moment. It talks nonsense."""

import json
import struct

import gguf
import numpy as np

from turnkeep.models.local.blueprint import Blueprint
from turnkeep.models.local.conversion import convert

WINDOW = 4096
_WIDTH = 64
_CONTROL_TOKENS = ["<|start|>", "<|end|>"]
_TEMPLATE = (
    "{% for message in messages %}<|start|>{{ message.role }}\n{{ message.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def safetensors_repository(**config_changes):
    """The files of the model as its makers would publish them."""
    vocabulary = [*gguf.vocab.bytes_to_unicode().values(), "ab"]
    config = {
        "model_type": "llama",
        "hidden_size": _WIDTH,
        "intermediate_size": _WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": WINDOW,
        "rms_norm_eps": 1e-5,
        "vocab_size": len(vocabulary) + len(_CONTROL_TOKENS),
    }
    tokenizer = {
        "model": {"vocab": {text: number for number, text in enumerate(vocabulary)}, "merges": ["a b"]},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [
            {"id": number, "content": text, "special": True}
            for number, text in enumerate(_CONTROL_TOKENS, start=len(vocabulary))
        ],
    }
    return {
        "config.json": json.dumps(config | config_changes).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": json.dumps({"eos_token": "<|end|>", "chat_template": _TEMPLATE}).encode(),
        "model.safetensors": _safetensors(_weights(config["vocab_size"])),
    }


def write_gguf(folder, **config_changes):
    for name, content in safetensors_repository(**config_changes).items():
        (folder / name).write_bytes(content)
    convert(Blueprint.read(folder), [folder / "model.safetensors"], folder / "tiny.gguf")
    return folder / "tiny.gguf"


def split_gguf(path, folder):
    """The same model in several files, as large ones are published."""
    reader = gguf.GGUFReader(path)
    writer = gguf.GGUFWriter(folder / "tiny-Q8_0.gguf", "llama", split_max_tensors=6)
    for name, field in reader.fields.items():
        if not name.startswith(("GGUF.", "general.architecture")):
            writer.add_key_value(name, field.contents(), field.types[0], field.types[-1])
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return sorted(folder.glob("tiny-Q8_0-*.gguf"))


def _weights(vocabulary_size):
    matrices = [f"self_attn.{part}_proj" for part in "qkvo"] + [
        f"mlp.{part}_proj" for part in ("gate", "up", "down")
    ]
    shapes = {"embed_tokens": (vocabulary_size, _WIDTH), "norm": (_WIDTH,)}
    shapes |= {f"layers.0.{name}": (_WIDTH, _WIDTH) for name in matrices}
    shapes |= {f"layers.0.{name}_layernorm": (_WIDTH,) for name in ("input", "post_attention")}

    random = np.random.default_rng(0)
    weights = {
        f"model.{name}.weight": random.normal(size=shape).astype("<f4") for name, shape in shapes.items()
    }
    # With no score for anything but letters, it writes valid text and never stops by itself.
    output = np.zeros((vocabulary_size, _WIDTH), "<f4")
    letters = slice(ord("a") - ord("!"), ord("z") - ord("!"))
    output[letters] = random.normal(size=output[letters].shape) * 10
    return weights | {"lm_head.weight": output}


def _safetensors(weights):
    index, data = {}, b""
    for name, array in weights.items():
        index[name] = {
            "dtype": "F32",
            "shape": array.shape,
            "data_offsets": [len(data), len(data) + array.nbytes],
        }
        data += array.tobytes()
    header = json.dumps(index).encode()
    return struct.pack("<Q", len(header)) + header + data
