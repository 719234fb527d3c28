"""Gathers boxes that lie near one another."""

from operator import attrgetter

from trotline.extract.pdf.geometry import Box

_MOST_OPEN = 60
"""A shape is compared with so many of the clusters beside it, which bounds the work on a dense plot."""


def clusters(boxes: list[Box], gap: float) -> list[Box]:
    """Gives the bounds of each group of boxes that lie within `gap` of one another, the largest first."""
    while len(joined := _swept(boxes, gap)) < len(boxes):
        boxes = joined
    return sorted(boxes, key=attrgetter("area"), reverse=True)


def _swept(boxes: list[Box], gap: float) -> list[Box]:
    closed: list[Box] = []
    level: list[Box] = []
    for box in sorted(boxes, key=attrgetter("top")):
        left, top, right, bottom = box
        apart: list[Box] = []
        for other in level:
            if other.bottom + gap < box.top or len(apart) > _MOST_OPEN:
                closed.append(other)
            elif other.left - gap <= right and left <= other.right + gap:
                left, top = min(left, other.left), min(top, other.top)
                right, bottom = max(right, other.right), max(bottom, other.bottom)
            else:
                apart.append(other)
        level = [Box(left, top, right, bottom), *apart]
    return closed + level
