import io

import pytest
from PIL import ExifTags, Image

from tests.support.documents import needs_tesseract, picture, saved
from turnkeep.knowledge import reading
from turnkeep.knowledge.reading import Part


@pytest.fixture
def for_model(tmp_path):
    def convert(data):
        (tmp_path / "blob").write_bytes(data)
        return Image.open(io.BytesIO(reading.picture(str(tmp_path / "blob"))), formats=["JPEG"])

    return convert


@needs_tesseract
def test_an_image_gives_its_text_whatever_its_name_says(parts):
    assert parts("a.PNG", picture("Gate code 4711", "JPEG")) == [Part("Gate code 4711")]


@needs_tesseract
def test_the_frames_of_a_tiff_are_pages(parts):
    second = Image.open(io.BytesIO(picture("Second sheet")))
    fax = picture("First sheet", "TIFF", save_all=True, append_images=[second])

    assert parts("fax.tif", fax) == [Part("First sheet", 1), Part("Second sheet", 2)]


@needs_tesseract
def test_an_image_with_no_text_gives_nothing(parts):
    assert parts("a.png", saved(Image.linear_gradient("L"), "PNG")) == []


def test_without_tesseract_an_image_is_unread(parts, no_tesseract):
    assert parts("a.png", picture("Words")) == [Part("", unread=True)]


def test_bad_images_are_refused(refusal):
    assert refusal("a.png", picture("Words")[:-500]) == "damaged"
    assert refusal("a.jpg", "No image") == "damaged"
    assert refusal("a.png", saved(Image.new("1", (11_000, 11_000)), "PNG", compress_level=1)) == "too_large"


def test_a_model_gets_a_photo_upright_small_and_without_its_metadata(for_model):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6

    image = for_model(saved(Image.new("RGB", (3136, 1000)), "JPEG", exif=exif))

    assert image.size == (500, 1568)
    assert not image.getexif()


@pytest.mark.parametrize(
    ("mode", "colour", "shade"), [("RGBA", 0, 255), ("LA", 0, 255), ("I;16", 128 * 257, 128)]
)
def test_a_model_sees_the_shades_that_a_person_does(for_model, mode, colour, shade):
    assert for_model(saved(Image.new(mode, (8, 8), colour), "PNG")).getpixel((0, 0)) == (shade,) * 3
