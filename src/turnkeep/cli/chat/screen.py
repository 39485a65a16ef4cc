"""The terminal: a scrollback that only grows, and under it a part that is redrawn, with the input."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, has_completions, is_searching
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.history import History
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import (
    BufferControl,
    ConditionalContainer,
    Container,
    DynamicContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.renderer import CPR_Support
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar
from rich.console import RenderableType

from turnkeep.cli import looks
from turnkeep.cli.chat.stderr import Stderr
from turnkeep.cli.painting import Painter, one_line

Answer = TypeVar("Answer")
Lines = Callable[[], list[str]]

_INPUT_ROWS = 10
_MENU_ROWS = 8
_STYLE = Style.from_dict(
    {
        "mark": "ansicyan bold",
        "rule": "ansibrightblack",
        "completion-menu": "bg:default default",
        "completion-menu.completion.current": "bg:default ansicyan bold noreverse",
        "completion-menu.meta.completion": "bg:default ansibrightblack",
        "completion-menu.meta.completion.current": "bg:default default",
        "scrollbar.background": "bg:default",
        "scrollbar.button": "bg:default",
    }
)


class Question(Generic[Answer]):
    """Takes the place of the input until it has its answer. What is typed into it stays out of the history."""

    container: Container

    def __init__(self) -> None:
        self.answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()

    def settle(self, answer: Answer) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)


def lines_window(lines: Lines) -> Container:
    control = FormattedTextControl(lambda: ANSI("\n".join(lines())))
    return ConditionalContainer(Window(control, dont_extend_height=True), Condition(lambda: bool(lines())))


class Screen:
    def __init__(self, history: History, stderr: Stderr) -> None:
        self.input = Buffer(history=history, multiline=True, complete_while_typing=True)
        self.keys = KeyBindings()
        """The keys of the input."""
        self.above: Lines = list
        self.status: Lines = list
        self.leave: Callable[[], None] = lambda: None

        self._stderr = stderr
        self._painter = Painter()
        self._unwritten: list[str] = []
        self._was_brief = False
        self._drawn_above: list[str] = []
        self._editor = self._shown = self._make_editor()

        rule = Window(height=1, char="─", style="class:rule")
        rows = [lines_window(lambda: self._drawn_above), rule, DynamicContainer(lambda: self._shown)]
        self.app: Application[None] = Application(
            Layout(HSplit(rows, align=VerticalAlign.TOP)),
            style=_STYLE,
            erase_when_done=True,
            min_redraw_interval=0.02,
            before_render=self._prepare,
        )
        # Nothing here depends on the cursor's row, and some terminals never answer the question.
        self.app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED
        self.app.ttimeoutlen = 0.1
        stderr.on_change = self.app.invalidate

    @property
    def width(self) -> int:
        return self.app.output.get_size().columns - 1

    @property
    def spare_rows(self) -> int:
        """The rows above the input, at its tallest so far."""
        return max(self.app.output.get_size().rows - min(self.input.document.line_count, _INPUT_ROWS) - 4, 1)

    def paint(self, content: RenderableType) -> list[str]:
        return self._painter.lines(content, self.width)

    def say(self, content: RenderableType, *, brief: bool = False) -> None:
        self.write(self.paint(content), brief=brief)

    def write(self, lines: list[str], *, brief: bool = False) -> None:
        """Add to the scrollback, after an empty line. Brief lines stay together."""
        if lines:
            self._unwritten += lines if brief and self._was_brief else ["", *lines]
            self._was_brief = brief
            self.app.invalidate()

    def give_back(self, text: str) -> None:
        """Put text into the input, ahead of whatever has been typed since."""
        self.input.text = "\n".join(filter(None, (text, self.input.text)))
        self.input.cursor_position = len(self.input.text)
        self.app.invalidate()

    async def ask(self, question: Question[Answer]) -> Answer:
        """Cancelling this withdraws the question."""
        self._show(question.container)
        try:
            return await question.answer
        finally:
            self._show(self._editor)

    def flush(self) -> None:
        """Write to the scrollback directly.

        prompt_toolkit's own way leaves raw mode meanwhile, in which a key is echoed and Ctrl-C is a signal.
        """
        while self._stderr.lines:
            self.say(looks.remark(self._stderr.lines.popleft()), brief=True)
        if self._unwritten:
            self.app.renderer.erase()
            self.app.output.write_raw("".join(f"{line}\r\n" for line in self._unwritten))
            self.app.output.flush()
            self._unwritten.clear()

    def _prepare(self, _: object) -> None:
        self.flush()
        progress = self.paint(one_line(self._stderr.progress, "dim"))
        self._drawn_above = ["", *[*self.above(), *progress][-self.spare_rows :]]

    def _show(self, container: Container) -> None:
        self._shown = container
        self.app.layout.focus(container)
        self.app.invalidate()

    def _make_editor(self) -> Container:
        search = SearchToolbar(backward_search_prompt="Search the history: ", ignore_case=True)
        control = BufferControl(
            self.input, key_bindings=self.keys, search_buffer_control=search.control, preview_search=True
        )
        field = Window(
            control,
            height=Dimension(min=1, max=_INPUT_ROWS),
            dont_extend_height=True,
            wrap_lines=True,
            get_line_prefix=lambda line, wrap: [("class:mark", "  " if line or wrap else "› ")],
        )
        status = ConditionalContainer(lines_window(lambda: self.status()), ~has_completions & ~is_searching)
        return HSplit([field, search, CompletionsMenu(_MENU_ROWS), status], align=VerticalAlign.TOP)
