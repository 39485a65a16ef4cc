"""Tools that reach the web."""

from turnkeep.domain.tools import Tool
from turnkeep.domain.web import WebSettings


def web_tools(settings: WebSettings) -> list[Tool]:
    return []
