"""The tools that reach the web. Each is off until the operator enables it."""

from dataclasses import replace

from turnkeep.domain.tools import Tool
from turnkeep.domain.web import WebSettings
from turnkeep.tools.web.fetching import fetch_tool
from turnkeep.tools.web.searching import Brave, Searxng, search_tool


def web_tools(settings: WebSettings) -> list[Tool]:
    tools = [fetch_tool(settings.timeout)] if settings.fetch else []
    if settings.searxng_url:
        tools.append(search_tool(Searxng(str(settings.searxng_url)), settings.timeout))
    elif settings.brave_key:
        tools.append(search_tool(Brave(settings.brave_key), settings.timeout))
    return [replace(each, source="built-in") for each in tools]
