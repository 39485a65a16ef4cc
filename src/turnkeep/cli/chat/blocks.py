"""Cuts Markdown that is still arriving into whole blocks, which can be printed for good, and an open rest."""

from turnkeep.cli.painting import PARSER

_PREVIEW_CHARACTERS = 4000
# A long block is parsed again only once it has grown by this share, which keeps the total work linear.
_GROWTH = 1 / 16


class Blocks:
    def __init__(self) -> None:
        self.text = ""
        """What has not been printed yet."""
        self._parsed = 0
        self._has_new_line = False
        self._opener = ""
        self._opened_at = 0

    def add(self, text: str) -> None:
        self.text += text
        self._has_new_line |= "\n" in text

    @property
    def is_worth_parsing(self) -> bool:
        is_short = len(self.text) < _PREVIEW_CHARACTERS
        return self._has_new_line and (is_short or len(self.text) > self._parsed * (1 + _GROWTH))

    def whole(self) -> str:
        """The blocks that no later text can change: all but the last one that has a complete line."""
        self._parsed, self._has_new_line = len(self.text), False
        lines = [f"{line}\n" for line in self.text.split("\n")[:-1]]
        last_block = opened = 0
        self._opener = ""
        for token in PARSER.parse("".join(lines)):
            if token.map is None:
                continue
            start = token.map[0]
            if token.level == 0:
                last_block, self._opener = start, ""
            if token.type == "fence" and token.map[1] == len(lines):
                opened, self._opener = start + 1, f"{token.markup}{token.info}\n"
            elif token.type == "table_open":
                opened, self._opener = start + 2, "".join(lines[start : start + 2])

        self._opened_at = sum(map(len, lines[:opened]))
        return "".join(lines[:last_block])

    def drop(self, printed: str) -> None:
        self.text = self.text[len(printed) :]
        self._parsed -= len(printed)
        self._opened_at -= len(printed)

    def preview(self, height: int) -> str:
        """Enough of the end to fill a screen. Cut from its start, code or a table is opened again."""
        end = "\n".join(self.text[-_PREVIEW_CHARACTERS:].split("\n")[-2 * height :])
        start = len(self.text) - len(end)
        if start and self.text[start - 1] != "\n":
            end = end.partition("\n")[2] or end
        return self._opener + end if start >= self._opened_at else end
