"""Recognises a scanned page's text on this machine, with the models that RapidOCR's own package holds."""

import math
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from PIL import Image

from trotline.extract.pdf.geometry import Recognised, Word
from trotline.extract.pdf.opening import opened
from trotline.extract.pdf.pictures import pictures_of
from trotline.failures import Unavailable

_LONGEST_SIDE = 2000
_SURE = 0.9
"""Lines that are recognised with this much confidence, on average, are the right way up."""


class Scan(NamedTuple):
    scale: float
    """Pixels to a point."""
    width: int
    height: int
    grey: bytes


class _Line(NamedTuple):
    text: str
    confidence: float
    corners: list[list[float]]
    """They go clockwise from the top left."""


def render(data: bytes, number: int) -> Scan:
    """Apart from `recognise`, so that the untrusted file is opened only under the parsers' memory limit."""
    with opened(data) as pdf:
        scale = _LONGEST_SIDE / max(*pdf.get_page_size(number - 1), 1)
    [image] = pictures_of(data, [number], _LONGEST_SIDE)
    return Scan(scale, image.width, image.height, image.convert("L").tobytes())


def recognise(scan: Scan) -> Recognised:
    image = given = Image.frombytes("L", (scan.width, scan.height), scan.grey)
    lines = _lines(image, scan.scale)
    is_sideways = 2 * sum(math.dist(a, d) > math.dist(a, b) for _, _, (a, b, _, d) in lines) > len(lines)
    is_sure = _confidence(lines) > _SURE
    if is_sideways or not is_sure:
        # The engine reads a tall line after a quarter turn anticlockwise, so its confidence tells the way.
        turned = image.rotate((90 if is_sure else 270) if is_sideways else 180, expand=True)
        if (again := _lines(turned, scan.scale)) and _confidence(again) > _confidence(
            lines
        ) - 0.1 * is_sideways:
            image, lines = turned, again
    words = _words(lines) if lines else []
    return Recognised(image.width / scan.scale, image.height / scan.scale, words, image is not given)


def _lines(image: Image.Image, scale: float) -> list[_Line]:
    """The engine would turn each line upright by itself, which would hide that the page is upside down."""
    result = _engine()(image, use_cls=False, text_score=0.0)
    if not getattr(result, "txts", None):
        return []
    return list(map(_Line, result.txts, result.scores, (result.boxes / scale).tolist()))


def _confidence(lines: list[_Line]) -> float:
    """Each line counts by its length on the page. A blank page leaves nothing in doubt."""
    lengths = [math.dist(*line.corners[:2]) + 1 for line in lines]
    total = sum(line.confidence * length for line, length in zip(lines, lengths, strict=True))
    return total / sum(lengths) if lines else 1


def _words(lines: list[_Line]) -> list[Word]:
    slopes = sorted((b[1] - a[1]) / max(b[0] - a[0], 1) for _, _, (a, b, _, _) in lines)
    heights = sorted(math.dist(a, d) for _, _, (a, _, _, d) in lines)
    slope, usual = slopes[len(slopes) // 2], heights[len(heights) // 2]
    words = []
    for text, confidence, (a, b, c, d) in lines:
        height = math.dist(a, d)
        # A box's height varies with its letters, so only a clear difference is one of size.
        size = 0.8 * (usual if 0.7 < height / usual < 1.4 else height)
        middle = (a[1] + c[1]) / 2 - slope * (a[0] + c[0]) / 2
        if confidence >= 0.5 and text.strip():
            words.append(Word(text, min(a[0], d[0]), max(b[0], c[0]), middle + 0.3 * size, round(size, 1)))
    return words


@cache
def _engine() -> Any:
    """Given no path, it would download a model that it thinks is missing."""
    try:
        from rapidocr import RapidOCR

        models = [each for each in (files("rapidocr") / "models").iterdir() if each.name.endswith(".onnx")]
        paths = {
            f"{step}.model_path": str(next(each for each in models if f"_{step.lower()}_" in each.name))
            for step in ("Det", "Cls", "Rec")
        }
    except (ImportError, OSError, StopIteration) as error:
        cause = f"OCR is installed but cannot start ({error or 'a model is missing'})"
        raise Unavailable(cause, "Install the extra trotline[ocr] again") from None
    return RapidOCR(params=paths | {"Global.log_level": "error"})
