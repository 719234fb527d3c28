"""What is on a page, in points from its top left corner, with the page turned so that its text is upright."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from trotline.extract.document import Flaw

UNKNOWN = "\ufffd"
"""It stands for characters to which their font gives no meaning."""
BLACKED_OUT = "█"


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(boxes: "Iterable[Box]") -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def meets(self, other: "Box") -> bool:
        return self[0] <= other[2] and other[0] <= self[2] and self[1] <= other[3] and other[1] <= self[3]

    def within(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)


@dataclass(slots=True, eq=False)
class Word:
    text: str
    """Plain text in logical order, with any raised or lowered part written as `^{9}` or `_{2}`."""
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    monospace: bool = False
    upright: bool = True
    """False for a word that runs across the page's text, as in a margin or a narrow column's header."""
    link: str = ""
    height: float = 0
    """Only for a word that is not upright: how far it reaches above `baseline`."""
    face: str = ""
    """This is the font's name, without the prefix of a subset."""
    italic: bool = False
    colour: int = 0
    """It is written as 0xRRGGBB."""
    struck: bool = False

    @property
    def top(self) -> float:
        return self.baseline - (self.height or 0.75 * self.size)

    @property
    def bottom(self) -> float:
        return self.baseline + 0.2 * self.size

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


class Figure(NamedTuple):
    """This part of a page is not text, or is text that cannot be put into lines."""

    box: Box
    kind: str


class Comment(NamedTuple):
    text: str
    author: str
    boxes: list[Box]
    marks_text: bool
    """It is about the words in its boxes, as a highlight is."""


class Recognised(NamedTuple):
    """OCR read these lines, each as one `Word`, on a page that it had turned upright."""

    width: float
    height: float
    lines: list[Word]
    is_turned: bool = False


@dataclass(slots=True)
class PageContent:
    number: int
    width: float
    height: float
    words: list[Word] = field(default_factory=list)
    """In the order in which they are drawn."""
    rules: list[Box] = field(default_factory=list)
    """Horizontal and vertical lines: stroked ones, the sides of stroked rectangles, and thin filled ones."""
    fills: list[Box] = field(default_factory=list)
    """Filled rectangles, such as a shaded cell."""
    drawings: list[Box] = field(default_factory=list)
    """Paths with curves or slanting lines, which suggest a chart."""
    images: list[Box] = field(default_factory=list)
    values: list[Word] = field(default_factory=list)
    """These were filled in, a value to a word."""
    formulas: list[Figure] = field(default_factory=list)
    """These parts of formulas cannot be written on a line."""
    comments: list[Comment] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    """Annotations strike out these areas."""
    label: str = ""
    """The PDF says that this is printed on the page, in place of its number."""
    flaws: set[Flaw] = field(default_factory=set)

    @property
    def pictured(self) -> float:
        """Gives the share of the page that its pictures fill."""
        area = sum(box.area for box in self.images)
        return area / (self.width * self.height or 1)


@dataclass(slots=True)
class Table:
    box: Box
    rows: list[list[list[Word]]]
    """Each cell's words in reading order. All rows are equally long, and a merged cell is at its top left."""
    columns: list[float]
    """The left edge of each column, by which a table is known to go on over the next page."""
    header_rows: int = 1

    def words(self) -> set[Word]:
        return {word for row in self.rows for cell in row for word in cell}
