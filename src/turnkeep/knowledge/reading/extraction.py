"""The one call to xberg, set so that it drops no text, fetches nothing and writes nothing."""

import asyncio
import sys
from typing import TYPE_CHECKING

from turnkeep.knowledge.reading.parts import refusing, too_large

if TYPE_CHECKING:
    from xberg import ExtractedDocument

_MAX_BYTES = 512 * 2**20
_MAX_TABLE_CELLS = 30_000_000


def extract(data: bytes, mime_type: str, kind: str) -> "ExtractedDocument":
    """`kind` names the format in a refusal."""
    import xberg

    source = xberg.ExtractInput(kind="bytes", bytes=data, mime_type=mime_type)
    config = xberg.ExtractionConfig(
        mime_detection_policy="trust_extension",
        use_cache=False,
        disable_ocr=True,
        enable_quality_processing=False,
        output_format="markdown",
        escape_markdown=False,
        include_document_structure=True,
        pages=xberg.PageConfig(extract_pages=True),
        content_filter=xberg.ContentFilterConfig(
            include_headers=True,
            include_footers=True,
            include_footnotes=True,
            include_watermarks=True,
            strip_repeating_text=False,
        ),
        # An archive is held to its unpacked size, and not to ratios and counts that real files pass.
        security_limits=xberg.SecurityLimits(
            max_archive_size=_MAX_BYTES,
            max_content_size=_MAX_BYTES,
            max_entity_length=_MAX_BYTES,
            max_iterations=_MAX_BYTES,
            max_compression_ratio=sys.maxsize,
            max_files_in_archive=sys.maxsize,
            max_table_cells=_MAX_TABLE_CELLS,
        ),
    )
    with refusing(kind):
        try:
            return asyncio.run(xberg.extract(source, config)).results[0]
        except Exception as error:
            if str(error).startswith("Security"):
                raise too_large("is too large or too deeply nested once unpacked") from None
            raise
