"""What slides of any format share: the order in which shapes are read, headings and warnings."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from trotline.extract.office.xml_parts import listed

_MOST_CUTS = 12


class Shape(NamedTuple):
    element: Element
    left: float
    top: float
    right: float
    bottom: float


def in_reading_order(shapes: list[Shape], cuts: int = _MOST_CUTS) -> list[Shape]:
    """Cuts the slide along its widest gaps, so that a column is read whole, and so is a row of cards."""
    if len(shapes) > 1 and cuts:
        down = _gaps(sorted(shapes, key=lambda shape: shape.top), is_down=True)
        across = _gaps(sorted(shapes, key=lambda shape: shape.left), is_down=False)
        gaps = max(down, across, key=lambda found: max(gap for gap, _ in found))
        if (widest := max(gap for gap, _ in gaps)) >= 0:
            groups: list[list[Shape]] = [[]]
            for gap, shape in gaps:
                if gap >= 0.8 * widest:
                    groups.append([])
                groups[-1].append(shape)
            return [shape for group in groups for shape in in_reading_order(group, cuts - 1)]
    return sorted(shapes, key=lambda shape: (shape.top, shape.left))


def _gaps(shapes: list[Shape], *, is_down: bool) -> list[tuple[float, Shape]]:
    """Each shape, with the clear space before it."""
    found = []
    reach = float("inf")
    for number, shape in enumerate(shapes):
        start, end = (shape.top, shape.bottom) if is_down else (shape.left, shape.right)
        found.append((start - reach, shape))
        reach = max(reach, end) if number else end
    return found


def slide_label(number: int, *, has_title: bool) -> str:
    return f"Slide {number}: " if has_title else f"Slide {number}"


def hiding_warnings(hidden: list[int], with_hidden_shapes: list[int]) -> list[str]:
    sentences = (
        ("Hidden slides were left out: {}.", hidden),
        ("Hidden shapes were left out of these slides: {}.", with_hidden_shapes),
    )
    return [sentence.format(listed(numbers)) for sentence, numbers in sentences if numbers]
