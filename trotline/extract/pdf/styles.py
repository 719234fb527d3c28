"""How a line is set, which tells a heading from the text around it."""

from collections import Counter
from typing import NamedTuple

from trotline.extract.pdf.geometry import Word
from trotline.extract.pdf.lines import Line


class Style(NamedTuple):
    size: float
    bold: bool
    italic: bool
    face: str
    colour: int


def usual_style(lines: list[Line]) -> Style:
    """Most of the letters have this style."""
    counts: Counter[tuple[float, bool, bool, str, int]] = Counter()
    for line in lines:
        for word in line.words:
            counts[word.size, word.bold, word.italic, word.face, word.colour] += len(word.text)
    return Style(*max(counts, key=counts.__getitem__, default=(0.0, False, False, "", 0)))


def is_bold(line: Line) -> bool:
    """A symbol or a variable in a bold line is seldom bold itself."""
    words = line.words
    return (words[0].bold or words[-1].bold) and all(word.bold for word in _spelt(line))


def is_code(line: Line) -> bool:
    return all(word.monospace for word in line.words)


def stands_out(line: Line, text: Style) -> bool:
    """All of the line has another face or colour than the text. Italics and links are too common to count."""
    words = _spelt(line)
    if any(word.link for word in words):
        return False
    return all(_differ(word.colour, text.colour) for word in words) or all(
        word.face != text.face and word.italic == text.italic and not word.monospace for word in words
    )


def _spelt(line: Line) -> list[Word]:
    return [word for word in line.words if len(word.text) > 2 and word.text[1].isalpha()] or line.words


def _differ(one: int, other: int) -> bool:
    """Two blacks or two greys are one colour to a reader."""
    return one != other and any(abs((one >> n & 255) - (other >> n & 255)) > 70 for n in (0, 8, 16))
