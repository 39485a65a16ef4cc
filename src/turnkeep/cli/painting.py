"""Turns Markdown and styled text into lines for a terminal. Colours are the only escape codes in them."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import box, markdown
from rich.console import COLOR_SYSTEMS, Console, ConsoleOptions, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Column, Table
from rich.text import Text
from rich.theme import Theme

from turnkeep.cli.terminal import harmless

# With HTML or references on, `List<String>` and a line such as `[1]: address` would vanish.
PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"]).disable("reference")

# The terminal's own colours and no background, so that light and dark themes both work.
_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})


class Painter:
    def __init__(self) -> None:
        self._console = Console(theme=_THEME, markup=False, emoji=False, highlight=False)
        self._colours = COLOR_SYSTEMS.get(self._console.color_system or "")

    @property
    def width(self) -> int:
        return self._console.width

    def lines(self, content: RenderableType, width: int) -> list[str]:
        rows = self._console.render_lines(content, self._console.options.update_width(width), pad=False)
        lines = [self._line(row) for row in rows]
        # Rich opens a list, a quotation or a table with an empty line.
        while lines and not lines[0]:
            del lines[0]
        while lines and not lines[-1]:
            del lines[-1]
        return lines

    def _line(self, row: list[Segment]) -> str:
        while row and not row[-1].text.strip():
            row.pop()
        if row:
            row[-1] = row[-1]._replace(text=row[-1].text.rstrip())

        # Parsing can bring a control character back, as from `&#12;` or `%1b`, so this is the place to check.
        return "".join(self._styled(harmless(text), style) for text, style, _ in row)

    def _styled(self, text: str, style: Style | None) -> str:
        if style is None:
            return text
        style = style.without_color if self._console.no_color else style
        return style.update_link(None).render(text, color_system=self._colours)


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar = {}


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = Syntax("", self.lexer_name, theme="ansi_dark").highlight(self.text.plain.rstrip())
        code.rstrip()
        code.no_wrap = False
        yield Padding(code, (0, 0, 0, 2))


class _Table(markdown.TableElement):
    """A cell that is too wide wraps, where Rich would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        headings = self.header.row.cells if self.header and self.header.row else []
        columns = [Column(cell.content, overflow="fold") for cell in headings]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
        for row in self.body.rows if self.body else []:
            table.add_row(*(cell.content for cell in row.cells))
        yield table


class Markdown(markdown.Markdown):
    elements: ClassVar = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("")
        self.parsed = PARSER.parse(harmless(text))
        for token in self.parsed:
            token.children = token.children and list(_spelled_out(token.children))


def _spelled_out(tokens: Iterable[Token]) -> Iterator[Token]:
    """Line breaks stay, and a link shows where it leads."""
    target = ""
    for token in tokens:
        match token.type:
            case "softbreak":
                yield Token("hardbreak", "br", 0)
            case "image":
                yield Token("text", "", 0, content=f"{token.content or 'Image'} ({token.attrs['src']})")
            case "link_open":
                target = "" if token.markup == "autolink" else f" ({token.attrs['href']})"
                yield token
            case "link_close":
                yield token
                yield Token("text", "", 0, content=target)
            case _:
                yield token


def plain(text: str, style: str = "") -> Text:
    return Text(harmless(text), style)


def one_line(text: str, style: str = "") -> Text:
    """As much of a text as fits on a line."""
    return Text(harmless(" ".join(text[:1000].split())), style, no_wrap=True, overflow="ellipsis")
