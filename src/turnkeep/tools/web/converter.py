"""A script that turns the page on stdin into text, given its Content-Type and its address.

It has a process of its own because a small page can make a parser take any amount of time and memory. It
imports nothing of Turnkeep's, so that it starts quickly.
"""

import sys

_MAX_MEMORY_BYTES = 2**30
_MAX_CHARACTERS = 5_000_000


def convert(body: bytes, content_type: str, url: str) -> str:
    from w3lib.encoding import html_to_unicode

    _, text = html_to_unicode(content_type, body)
    if not content_type.lower().startswith(("text/html", "application/xhtml")):
        return text

    import html_to_markdown

    options = html_to_markdown.ConversionOptions(
        base_url=url,
        compact_tables=True,
        extract_metadata=False,
        skip_images=True,
        # Some frameworks wrap the whole page in a form.
        preprocessing=html_to_markdown.PreprocessingOptions(remove_forms=False),
    )
    return html_to_markdown.convert(text, options).content or ""


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    text = convert(sys.stdin.buffer.read(), content_type=sys.argv[1], url=sys.argv[2])
    if len(text) > _MAX_CHARACTERS:
        sys.exit(1)
    sys.stdout.buffer.write(text.encode(errors="replace"))


if __name__ == "__main__":
    main()
