"""The lines around the input that say what is going on."""

import time
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table

from turnkeep.cli.chat.view import View
from turnkeep.cli.painting import one_line
from turnkeep.domain.turns import Turn

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_PROMPTS_SHOWN = 5

FRAME_SECONDS = 0.1


def progress(activity: str | None, waiting: Sequence[Turn], unsent: Sequence[str]) -> RenderableType:
    frame = _SPINNER[int(time.monotonic() / FRAME_SECONDS) % len(_SPINNER)]
    prompts = [f"{'Joining' if turn.delivery == 'inject' else 'Waiting'}: {turn.prompt}" for turn in waiting]
    prompts += [f"Sending: {text}" for text in unsent]
    if len(prompts) > _PROMPTS_SHOWN:
        prompts[: 1 - _PROMPTS_SHOWN] = [f"{len(prompts) - _PROMPTS_SHOWN + 1} more are waiting."]

    spinner = [one_line(f"{frame} {activity}…", "cyan")] if activity else []
    return Group(*spinner, *(one_line(each, "dim") for each in prompts))


def footer(view: View | None) -> RenderableType:
    facts = [view.session.title, view.session.model or view.transcript.model] if view else []
    grid = Table.grid(Column(ratio=1, no_wrap=True), Column(no_wrap=True), expand=True, padding=(0, 2))
    grid.add_row(
        one_line(" · ".join(filter(None, facts)) or "New session", "dim"), one_line(_hint(view), "dim")
    )
    return grid


def _hint(view: View | None) -> str:
    if view is None or not view.transcript.is_busy:
        return "/help"
    if view.transcript.live and view.transcript.waiting:
        return "↑ edits · Ctrl-S injects · Ctrl-C stops"
    return "Ctrl-C stops"
