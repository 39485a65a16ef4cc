"""What is said in a benchmark. The model and the driver both work it out from here, so answers can be checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random

_PROMPT_WORDS = 12
_WORDS = Path(__file__).with_name("words.txt").read_text(encoding="utf-8").split()
# As in real prose, a few words are frequent and most are rare.
_WEIGHTS = list(accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))
_ENDINGS = [""] * 13 + [",", "."]


@dataclass(frozen=True, slots=True)
class Script:
    words: int
    """The length of an answer. Each word is one chunk."""
    pause: float = 0
    """Seconds between two chunks."""
    whole_history: bool = True
    """Whether an answer depends on all earlier messages, so that a server cannot gain by leaving some out."""
    calls: str | None = None
    """A tool to call, with no arguments, in place of an answer."""

    def chunks(self, messages: Sequence[str]) -> list[str]:
        return _prose("\n".join(messages if self.whole_history else messages[-1:]), self.words)

    def answer(self, messages: Sequence[str]) -> str:
        return "".join(self.chunks(messages))


def prompt(topic: str, number: int) -> str:
    return "".join(_prose(f"{topic} {number}", _PROMPT_WORDS)).rstrip(",.") + "?"


def _prose(seed: str, length: int) -> list[str]:
    random = Random(seed)
    words = random.choices(_WORDS, cum_weights=_WEIGHTS, k=length)
    endings = random.choices(_ENDINGS, k=length)

    pieces: list[str] = []
    for word, ending in zip(words, endings, strict=True):
        opens_sentence = not pieces or pieces[-1].endswith(".")
        space = " " if pieces else ""
        pieces.append(f"{space}{word.capitalize() if opens_sentence else word}{ending}")
    return pieces
