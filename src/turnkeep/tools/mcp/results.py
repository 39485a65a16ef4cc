"""Puts what a server returns into text."""

import json

from mcp import types


def as_text(result: types.CallToolResult) -> str:
    parts = [_block(block) for block in result.content]
    structured = result.structured_content
    if structured is not None and not _is_said_in(structured, result.content):
        parts.append(json.dumps(structured, ensure_ascii=False))
    return "\n".join(parts) or "[The tool returned nothing.]"


def progress_line(progress: float, total: float | None, message: str | None) -> str:
    count = f"{progress:g}/{total:g}" if total else f"{progress:g}"
    return f"[{count}] {message or ''}".rstrip() + "\n"


def _block(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return _left_out(block.type.capitalize(), block.mime_type, block.data)
        case types.ResourceLink():
            return f"[Link to {block.name}: {block.uri}] {block.description or ''}".rstrip()

    resource = block.resource
    if isinstance(resource, types.TextResourceContents):
        return f"[Resource {resource.uri}]\n{resource.text}"
    return _left_out(f"Resource {resource.uri}", resource.mime_type, resource.blob)


def _left_out(what: str, media_type: str | None, base64: str) -> str:
    size = len(base64.rstrip("=")) * 3 // 4
    return f"[{what} ({media_type or 'binary'}, {size:,} bytes) left out: only text is passed on.]"


def _is_said_in(structured: object, content: list[types.ContentBlock]) -> bool:
    """Most servers give their structured result as text too, or wrap their text to make one."""
    texts = [block.text for block in content if isinstance(block, types.TextContent)]
    values = [_parsed(text) for text in texts]
    forms = [texts, values, *texts, *values]
    return bool(texts) and any(structured in (form, {"result": form}, {"content": form}) for form in forms)


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
