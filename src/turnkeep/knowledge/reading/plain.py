"""Reads the formats that are text already: plain text, HTML and JSON."""

import json
import re
from html import unescape

import chardet
import html_to_markdown

from turnkeep.knowledge.reading.parts import too_large

_MAX_HTML_DEPTH = 1000
# A log's terminal codes, and the end mark of old Windows programs. Either would make a short text look binary.
_NOISE = r"\x1b\[[0-9;?]*[A-Za-z]|\x1a\Z"
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])+')
_TITLE = re.compile(r"<title\b[^<>]*>([^<]*)", re.IGNORECASE)


def decode(data: bytes) -> str | None:
    """None if it is not text."""
    encoding = chardet.detect(
        re.sub(_NOISE.encode(), b"", data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    return re.sub(_NOISE, "", data.decode(encoding, errors="replace")) if encoding else None


def from_html(html: str) -> str:
    options = html_to_markdown.ConversionOptions(
        compact_tables=True,
        extract_metadata=False,
        hidden_content="reachable",
        inline_data_media="alt_text_only",
        max_depth=_MAX_HTML_DEPTH,
        # Its guess at what is mere navigation drops real text too.
        preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
        strip_tags=["b", "strong", "i", "em"],
    )
    result = html_to_markdown.convert(html, options)
    if any("depth" in str(warning.kind).lower() for warning in result.warnings):
        raise too_large(f"nests its HTML more than {_MAX_HTML_DEPTH:,} deep")
    text = result.content or ""

    found = _TITLE.search(html)
    title = " ".join(unescape(found[1]).split()) if found else ""
    return text if title in text else f"# {title}\n\n{text}"


def from_json(text: str) -> str:
    """The text with its escapes as characters. It is not parsed, so numbers, repeated keys and comments stay."""
    return _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
