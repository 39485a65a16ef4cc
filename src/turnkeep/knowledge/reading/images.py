"""Opens images, for OCR and for models that see."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from turnkeep.knowledge.reading import ocr
from turnkeep.knowledge.reading.parts import Part, check_pages, refusing, too_large

MAX_PIXELS = 120_000_000

_MODEL_SIDE = 1568
_OCR_PIXELS = 25_000_000
_OCR_SIDE = 32_000
# Pillow knows many more, and hands some of them to other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")


def read(data: bytes) -> Iterator[Part]:
    """The frames of a TIFF are pages, as in a fax. Of an animation, the first is read."""
    with _refusing():
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    check_pages(count)

    for index in range(count):
        with _refusing():
            image.seek(index)
            frame = _flat(image)
        scale = min((_OCR_PIXELS / (frame.width * frame.height)) ** 0.5, _OCR_SIDE / max(frame.size))
        side = int(max(frame.size) * scale)
        frame.thumbnail((side, side))

        text = ocr.recognise(frame)
        yield Part(text or "", index + 1 if count > 1 else None, unread=text is None)


def for_model(data: bytes) -> bytes:
    with _refusing():
        image = _flat(Image.open(io.BytesIO(data), formats=_FORMATS))
    image.thumbnail((_MODEL_SIDE, _MODEL_SIDE))

    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()


def _flat(image: Image.Image) -> Image.Image:
    """Upright, in RGB, on white, and with none of the file's metadata."""
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError

    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):
        # To convert would clip all but the darkest shades to white.
        image = image.convert("I").point(lambda shade: shade / 257)
    flat = Image.new("RGB", image.size, "white")
    if image.has_transparency_data:
        image = image.convert("RGBA")
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    return flat


@contextmanager
def _refusing() -> Iterator[None]:
    with refusing("image"):
        try:
            yield
        except Image.DecompressionBombError:
            raise too_large(f"has more than {MAX_PIXELS:,} pixels") from None
