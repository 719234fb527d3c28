"""Pictures of a PDF's pages."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from PIL import Image

from trotline.extract.pdf.opening import opened


def pictures_of(data: bytes, numbers: Sequence[int], longest_side: int) -> Iterator[Image.Image]:
    """Each is as a viewer shows it, with its comments and its filled-in fields."""
    with opened(data) as pdf:
        for number in numbers:
            with closing(pdf[number - 1]) as page:
                scale = (longest_side - 0.5) / max(*page.get_size(), 1)  # The renderer rounds up.
                yield page.render(scale=scale).to_pil().convert("RGB")
