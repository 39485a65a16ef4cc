"""Separates reasoning that a model writes into its answer, between leading think tags."""

from typing import Literal

_OPEN = "<think>"
_CLOSE = "</think>"
_LONGEST_LEAD = 64


class ThinkTags:
    """Only a tag that opens the answer counts: a later one is something the model is talking about."""

    def __init__(self) -> None:
        self._place: Literal["start", "inside", "after", "answer"] = "start"
        self._held = ""

    def split(self, text: str, *, last: bool = False) -> tuple[str, str]:
        """The reasoning and the answer in this text. What may be part of a tag is held for the next call."""
        if self._place == "answer":
            return "", text
        text, self._held = self._held + text, ""

        if self._place == "start":
            opening = text.lstrip()
            if opening.startswith(_OPEN):
                self._place, text = "inside", opening.removeprefix(_OPEN)
            elif _OPEN.startswith(opening) and len(text) < _LONGEST_LEAD and not last:
                self._held = text
                return "", ""
            else:
                self._place = "answer"
                return "", text

        reasoning = ""
        if self._place == "inside":
            reasoning, closed, text = text.partition(_CLOSE)
            if not closed:
                return (reasoning if last else self._hold_back_tag(reasoning)), ""

        text = text.lstrip("\r\n")
        self._place = "answer" if text else "after"
        return reasoning, text

    def _hold_back_tag(self, reasoning: str) -> str:
        start = reasoning.rfind("<")
        if start < 0 or not _CLOSE.startswith(reasoning[start:]):
            return reasoning
        self._held = reasoning[start:]
        return reasoning[:start]
