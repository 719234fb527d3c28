"""What workers do to show pages as pictures. PDFium and Pillow are imported only there."""

from collections.abc import Sequence

from msgspec import Raw

from trotline.document.blocks import PageBreak
from trotline.document.writers.plain import PLAIN
from trotline.extract.document import Picture
from trotline.reader.page import file_in


def of_pdf(original: Raw, numbers: Sequence[int]) -> list[tuple[str, Picture]]:
    """Gives as many as one result can hold, each with its page's marker."""
    from trotline.extract.image import LONGEST_SIDE, pictures_that_fit
    from trotline.extract.pdf.opening import page_labels
    from trotline.extract.pdf.pictures import pictures_of

    data = file_in(original)
    names = (
        PLAIN.block(PageBreak(n, label))[1:-1]
        for n, label in zip(numbers, page_labels(data, numbers), strict=True)
    )
    return list(zip(names, pictures_that_fit(pictures_of(data, numbers, LONGEST_SIDE)), strict=False))


def of_screens(screens: Sequence[bytes]) -> list[Picture]:
    from io import BytesIO

    from PIL import Image

    from trotline.extract.image import pictures_that_fit

    return pictures_that_fit(Image.open(BytesIO(each), formats=["PNG"]).convert("RGB") for each in screens)
