"""Turns safetensors weights into a Q8_0 GGUF file, a few rows at a time."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Encoding
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from turnkeep.models.local.blueprint import Blueprint, UnconvertibleError
from turnkeep.models.local.disk import require_space
from turnkeep.models.local.progress import Progress

_SOURCE_ENCODINGS = {"BF16": Encoding.BF16, "F16": Encoding.F16, "F32": Encoding.F32}
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True, slots=True)
class _Tensor:
    """A tensor of the GGUF file: some rows of a source tensor, in a given order."""

    name: str
    source: LocalTensor
    rows: NDArray[np.intp]

    @property
    def is_vector(self) -> bool:
        return len(self.source.shape) == 1

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape if self.is_vector else (len(self.rows), self.source.shape[1])

    @property
    def encoding(self) -> Encoding:
        if self.is_vector:
            return Encoding.F32
        block_size, _ = gguf.GGML_QUANT_SIZES[Encoding.Q8_0]
        return Encoding.F16 if self.shape[1] % block_size else Encoding.Q8_0

    @property
    def size(self) -> int:
        return int(np.prod(gguf.quant_shape_to_byte_shape(self.shape, self.encoding)))

    def encode(self) -> NDArray[np.uint8]:
        encoded = np.empty(self.size, np.uint8).reshape(len(self.rows), -1)
        for start in range(0, len(self.rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            encoded[part] = gguf.quantize(self._read(self.rows[part]), self.encoding).view(np.uint8)
        return encoded

    def _read(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        # Mapping afresh for each part lets go of the pages of the one before.
        stored = self.source.mmap_bytes().reshape(1 if self.is_vector else self.source.shape[0], -1)
        return gguf.dequantize(stored[rows], _SOURCE_ENCODINGS[self.source.dtype])


def convert(blueprint: Blueprint, weights: Sequence[Path], target: Path) -> None:
    tensors = list(_plan(blueprint, weights))
    size = sum(tensor.size for tensor in tensors)
    require_space(target.parent, size)

    with (
        Progress("converting", "to GGUF", total=size) as progress,
        closing(gguf.GGUFWriter(target, blueprint.architecture)) as writer,
    ):
        blueprint.describe(writer)
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        for tensor in tensors:
            writer.add_tensor_info(tensor.name, tensor.shape, np.dtype("f4"), tensor.size, tensor.encoding)

        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor in tensors:
            writer.write_tensor_data(tensor.encode())
            progress.update(tensor.size)


def _plan(blueprint: Blueprint, weights: Sequence[Path]) -> Iterator[_Tensor]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, blueprint.config["num_hidden_layers"])

    for path in weights:
        for source_name, source in SafetensorsLocal(path).tensors.items():
            for name, rows in _rearrange(blueprint, source_name, source):
                known_as = names.get_name(name, try_suffixes=[".weight"])
                if known_as is None or source.dtype not in _SOURCE_ENCODINGS:
                    raise UnconvertibleError(
                        f"its tensor {source_name} ({source.dtype}) is of an unknown kind"
                    )
                yield _Tensor(known_as, source, rows)


def _rearrange(blueprint: Blueprint, name: str, source: LocalTensor) -> list[tuple[str, NDArray[np.intp]]]:
    """Which of Llama's tensors a source tensor holds, and in which rows."""
    rows = np.arange(source.shape[0] if len(source.shape) > 1 else 1)

    if "q_proj" in name:
        return [(name, _interleave(rows, blueprint.heads))]
    if "k_proj" in name:
        return [(name, _interleave(rows, blueprint.key_heads))]
    if "shared_mlp.input_linear" in name:
        gate, up = np.split(rows, 2)
        return [
            (name.replace("shared_mlp.input_linear", "mlp.gate_proj"), gate),
            (name.replace("shared_mlp.input_linear", "mlp.up_proj"), up),
        ]
    return [(name.replace("shared_mlp.output_linear", "mlp.down_proj"), rows)]


def _interleave(rows: NDArray[np.intp], heads: int) -> NDArray[np.intp]:
    """Transformers rotates a head's first half against its second; llama.cpp rotates neighbouring rows."""
    return rows.reshape(heads, 2, -1).swapaxes(1, 2).ravel()
