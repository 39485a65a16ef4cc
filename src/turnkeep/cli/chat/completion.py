"""Completes the names of commands."""

from collections.abc import Iterator, Sequence

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from turnkeep.cli.terminal import harmless
from turnkeep.domain.commands import CommandHelp


class CommandCompleter(Completer):
    def __init__(self, commands: Sequence[CommandHelp]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text.lower()
        for command in self._commands:
            word = harmless(f"/{command.name}")
            if typed and word.startswith(typed) and document.is_cursor_at_the_end:
                yield Completion(word, -len(typed), display_meta=harmless(command.summary))
