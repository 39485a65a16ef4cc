"""What a safetensors repository's small files say about its model, and whether it can be converted."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import gguf

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")

# llama.cpp does not read a tokenizer's rules for splitting text. It knows each set of rules by a name.
_GPT4_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_PRE_TOKENIZERS: dict[tuple[str, ...], str] = {
    (_GPT4_PATTERN, "ByteLevel"): "dbrx",
    ("Digits", "ByteLevel"): "smollm",
}


class UnconvertibleError(Exception):
    """The message completes the sentence "It cannot be converted because ..."."""


@dataclass(frozen=True, slots=True)
class Blueprint:
    architecture: Literal["llama", "granite"]
    config: dict[str, Any]
    tokenizer: dict[str, Any]
    pre_tokenizer: str
    special: gguf.SpecialVocab

    @classmethod
    def read(cls, folder: Path) -> Self:
        config = _read_json(folder / "config.json")
        architecture = _architecture(config)

        tokenizer = _read_json(folder / "tokenizer.json")
        pre_tokenizer = _pre_tokenizer(tokenizer)

        special = gguf.SpecialVocab(folder, load_merges=True)
        if not special.chat_template:
            raise UnconvertibleError("it has no chat template")
        return cls(architecture, config, tokenizer, pre_tokenizer, special)

    @property
    def heads(self) -> int:
        return int(self.config["num_attention_heads"])

    @property
    def key_heads(self) -> int:
        return int(self.config.get("num_key_value_heads") or self.heads)

    def describe(self, writer: gguf.GGUFWriter) -> None:
        """Write all that a GGUF file holds besides its weights."""
        self._describe_network(writer)
        self._describe_vocabulary(writer)

    def _describe_network(self, writer: gguf.GGUFWriter) -> None:
        config = self.config
        head_size = config.get("head_dim") or config["hidden_size"] // self.heads

        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
        writer.add_head_count(self.heads)
        writer.add_head_count_kv(self.key_heads)
        writer.add_key_length(head_size)
        writer.add_value_length(head_size)
        writer.add_rope_dimension_count(head_size)
        writer.add_rope_freq_base(_rope(config).get("rope_theta", 10_000))
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

        if self.architecture == "granite":
            writer.add_attention_scale(config["attention_multiplier"])
            writer.add_embedding_scale(config["embedding_multiplier"])
            writer.add_residual_scale(config["residual_multiplier"])
            writer.add_logit_scale(config["logits_scaling"])

    def _describe_vocabulary(self, writer: gguf.GGUFWriter) -> None:
        # The embedding table may have more rows than the tokenizer has tokens.
        size = self.config["vocab_size"]
        tokens = [f"[PAD{number}]" for number in range(size)]
        kinds = [gguf.TokenType.UNUSED] * size

        for text, number in self.tokenizer["model"]["vocab"].items():
            tokens[number] = text
            kinds[number] = gguf.TokenType.NORMAL
        for added in self.tokenizer.get("added_tokens", []):
            is_control = added["special"] or added["content"].startswith("<|")
            tokens[added["id"]] = added["content"]
            kinds[added["id"]] = gguf.TokenType.CONTROL if is_control else gguf.TokenType.USER_DEFINED

        writer.add_vocab_size(size)
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(self.pre_tokenizer)
        writer.add_token_list(tokens)
        writer.add_token_types(kinds)
        self.special.add_to_gguf(writer, quiet=True)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, TypeError, ValueError):
        raise UnconvertibleError(f"it has no valid {path.name}") from None


def _architecture(config: dict[str, Any]) -> Literal["llama", "granite"]:
    kind = config.get("model_type")
    if kind not in ("llama", "granitemoehybrid"):
        raise UnconvertibleError(f"its architecture is {kind}")
    if config.get("num_local_experts") or set(config.get("layer_types") or ()) - {"attention"}:
        raise UnconvertibleError("it has experts or state-space layers")
    if config.get("quantization_config"):
        raise UnconvertibleError("its weights are already quantised")
    if config.get("attention_bias") or config.get("mlp_bias"):
        raise UnconvertibleError("its layers have biases")

    is_scaled = config.get("rope_scaling") or _rope(config).get("rope_type", "default") != "default"
    if is_scaled or config.get("position_embedding_type", "rope") != "rope":
        raise UnconvertibleError("its position embeddings are not plain rotary ones")
    return "llama" if kind == "llama" else "granite"


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """Transformers 5 nests the settings that earlier releases keep at the top."""
    return config.get("rope_parameters") or config


def _pre_tokenizer(tokenizer: dict[str, Any]) -> str:
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    rules = tuple(step.get("pattern", {}).get("Regex", step["type"]) for step in steps)
    if rules not in _PRE_TOKENIZERS or tokenizer.get("normalizer") or tokenizer["model"].get("ignore_merges"):
        raise UnconvertibleError("its tokenizer is of an unknown kind")
    return _PRE_TOKENIZERS[rules]
