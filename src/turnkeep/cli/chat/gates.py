"""Asks in place when a turn waits at a gate."""

import json

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, HSplit, VerticalAlign, Window
from prompt_toolkit.layout.processors import BeforeInput, ConditionalProcessor, PasswordProcessor

from turnkeep.cli.chat.screen import Question, Screen, lines_window
from turnkeep.cli.painting import plain
from turnkeep.cli.terminal import exactly
from turnkeep.domain.gates import Decision, Gate, GateAnswer

_WORDS: dict[str, Decision] = {"y": "approve", "yes": "approve", "a": "always", "always": "always"}
_MARKS = {"approval": "Allow? ", "question": "Answer: ", "credential": "Secret: ", "result": "Result: "}
_HINTS = {
    "approval": "y: once · a: always in this session · n, or n and a reason: no",
    "question": "Type an answer, or an option's number · Esc: decline",
    "credential": "It is stored encrypted, and no model sees it · Esc: decline",
    "result": "Another client is to run this. Type its result, or wait · Esc: decline",
}


def describe(gate: Gate) -> str:
    """All that there is to know before answering. Nothing of the arguments is left out or hidden."""
    lines = [gate.prompt, *(f"  {number}. {option}" for number, option in enumerate(gate.options, 1))]
    if gate.kind in ("approval", "result"):
        for name, value in gate.arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            lines.append(exactly(f"  {name}: {text}").replace("\n", "\n    │ "))
    return "\n".join([*lines, *filter(None, [gate.url])])


class GateQuestion(Question[GateAnswer | None]):
    """Its answer is None for Ctrl-C."""

    def __init__(self, screen: Screen, gate: Gate) -> None:
        super().__init__()
        self._gate = gate
        self._buffer = Buffer(multiline=False)

        hidden = ConditionalProcessor(PasswordProcessor(), Condition(lambda: gate.kind == "credential"))
        processors = [hidden, BeforeInput(_MARKS[gate.kind], "class:mark")]
        field = BufferControl(self._buffer, input_processors=processors, key_bindings=self._keys(screen))
        hint = lines_window(lambda: screen.paint(plain(f"{_HINTS[gate.kind]} · Ctrl-C: stop", "dim")))
        self.container = HSplit(
            [Window(field, dont_extend_height=True, wrap_lines=True), hint], align=VerticalAlign.TOP
        )

    def _keys(self, screen: Screen) -> KeyBindings:
        keys = KeyBindings()
        keys.add("enter")(lambda _: self._submit())
        keys.add("escape", eager=True)(lambda _: self.settle(GateAnswer(decision="deny")))
        keys.add("c-c")(lambda _: self.settle(None))
        keys.add("c-d")(lambda _: screen.leave())
        return keys

    def _submit(self) -> None:
        # Someone who was typing a prompt when the gate opened must not approve with the rest of their sentence.
        if answer := self._read(self._buffer.text.strip()):
            self.settle(answer)

    def _read(self, text: str) -> GateAnswer | None:
        if self._gate.kind != "approval":
            options = {str(number): option for number, option in enumerate(self._gate.options, 1)}
            return GateAnswer(value=options.get(text, text)) if text else None

        word, _, reason = text.partition(" ")
        if word.lower().rstrip(",:") in ("n", "no"):
            return GateAnswer(decision="deny", value=reason or None)
        return GateAnswer(decision=_WORDS[text.lower()]) if text.lower() in _WORDS else None
