"""An image, scaled to what a model can look at."""

import io
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from PIL import Image, ImageOps

from trotline.document.blocks import paragraph
from trotline.extract.document import Body, Document, Options, Picture
from trotline.failures import TooLarge, UnsupportedType

LONGEST_SIDE = 1568
MOST_BYTES = 700_000
"""As base64 this is under the megabyte that some clients allow a result."""
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "AVIF")
_SIDEWAYS = (5, 6, 7, 8)
_ORIENTATION = 0x0112


class Scaled(NamedTuple):
    picture: Picture
    before: tuple[int, int]
    after: tuple[int, int]
    has_more_frames: bool
    kind: str | None


def read_image(body: Body, options: Options) -> Document:
    scaled = scale_down(body.data)
    text = "A {} image of {} x {} pixels.".format(scaled.kind, *scaled.before)
    if scaled.after != scaled.before:
        text += " read_url shows it scaled down to {} x {}.".format(*scaled.after)
    notes = ("The image has several frames or pages, and only the first is shown.",) * scaled.has_more_frames
    return Document(blocks=(paragraph(text),), picture=scaled.picture, warnings=notes)


def scale_down(data: bytes) -> Scaled:
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
        kind, has_more = image.format, getattr(image, "is_animated", False)
        width, height = image.size[:: -1 if image.getexif().get(_ORIENTATION) in _SIDEWAYS else 1]
        image.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
        picture, size = _encoded(_on_white(ImageOps.exif_transpose(image)), is_photo=kind == "JPEG")
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        cause = f"the image has more than {Image.MAX_IMAGE_PIXELS:,} pixels"
        raise TooLarge(cause, "Find a smaller version of it") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise UnsupportedType("the image is damaged or incomplete", "Try another copy") from None
    return Scaled(picture, (width, height), size, has_more, kind)


def pictures_that_fit(pages: Iterable[Image.Image]) -> list[Picture]:
    """Gives the first few pages, which together are no larger than one image may be."""
    pictures, room = list[Picture](), MOST_BYTES
    for page in pages:
        # Text and charts are sharpest and smallest with a palette, and photographs as JPEG.
        page.quantize(method=Image.Quantize.FASTOCTREE).save(encoded := io.BytesIO(), "PNG")
        is_photo = encoded.tell() > MOST_BYTES / 3
        picture = _encoded(page, is_photo=True)[0] if is_photo else Picture("image/png", encoded.getvalue())
        if (room := room - len(picture.data)) < 0:
            break
        pictures.append(picture)
    return pictures


def _on_white(image: Image.Image) -> Image.Image:
    """Clients differ in what they put behind a transparent image, and dark text vanishes on black."""
    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda value: value / 257)
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def _encoded(image: Image.Image, *, is_photo: bool) -> tuple[Picture, tuple[int, int]]:
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    form = "JPEG" if is_photo else "PNG"
    while True:
        image.save(encoded := io.BytesIO(), form, quality=85)
        if encoded.tell() <= MOST_BYTES:
            return Picture(f"image/{form.lower()}", encoded.getvalue()), image.size
        if form == "JPEG":
            image.thumbnail((max(image.size) * 3 // 4,) * 2)
        form = "JPEG"
