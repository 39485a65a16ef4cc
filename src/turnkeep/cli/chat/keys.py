"""What the keys of the input do. Editing, the history and its search are prompt_toolkit's own."""

from typing import TYPE_CHECKING

from prompt_toolkit.filters import Condition

from turnkeep.cli.chat.screen import Screen

if TYPE_CHECKING:
    from turnkeep.cli.chat.conversation import Conversation

HELP = """\
Enter                    Send. While an answer is written, the prompt waits its turn.
Alt-Enter, Ctrl-J        Start a new line.
Ctrl-S                   Inject the prompt into the live turn, or else the waiting ones.
Up                       Take back the last waiting prompt, or go through the history.
Ctrl-R                   Search the history.
Ctrl-O                   Open an earlier session.
Ctrl-C                   Stop the answer, or clear the input.
Ctrl-D                   Leave."""


def bind(screen: Screen, chat: "Conversation") -> None:
    add, field = screen.keys.add, screen.input
    is_empty = Condition(lambda: not field.text)

    def take() -> str:
        text = field.text
        field.reset(append_to_history=True)
        return text

    add("enter")(lambda _: chat.send(take(), "after"))
    add("escape", "enter")(lambda _: field.newline(copy_margin=False))
    add("c-j")(lambda _: field.newline(copy_margin=False))
    add("c-s", filter=~is_empty)(lambda _: chat.send(take(), "inject"))
    add("c-s", filter=is_empty)(lambda _: chat.spawn(chat.inject_waiting()))
    add("up", filter=is_empty & Condition(lambda: bool(chat.waiting)))(lambda _: chat.spawn(chat.take_back()))
    add("c-o")(lambda _: chat.spawn(chat.pick()))
    add("c-c")(lambda _: chat.interrupt())
    add("<sigint>")(lambda _: chat.interrupt())
    add("c-d", filter=is_empty)(lambda _: chat.spawn(chat.leave()))
    add("c-z")(lambda event: event.app.suspend_to_background())
