"""Which line of a text file each part of its document was on. Pure.

Blocks do not say where they came from, but their words are in the file in the same order.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from trotline.decoding import decode
from trotline.document.blocks import Code, Lines, Table
from trotline.document.leaves import Leaf, Position
from trotline.document.tables import words_of
from trotline.extract.formats import BY_LABEL
from trotline.extract.text import printable

LINE_FRAGMENT = re.compile(r"L(\d{1,9})(?:-L?\d+)?")
_IN_LINES = ("text", "markdown", "csv", "json", "xml")
_WORD = re.compile(r"[^\W_]+")
_MOST_PASSED = 200
"""So many lines may lie between two that are shown, as in a comment."""
_LONGEST_GAP = 5000
"""So many characters may lie between two words. A whole file may be on one line."""
_MOST_WRAPPED = 4
_LINK_DEFINITION = re.compile(r" {0,3}\[[^]^]+\]: +\S+$")
_NO_PROSE = re.compile(r" {0,3}#{1,6} ")


def has_lines(form: str) -> bool:
    """Any format that has no name of its own is source code."""
    return form in _IN_LINES or form not in BY_LABEL


class Source:
    """It moves through the file as it is asked for one leaf after another."""

    def __init__(self, file: bytes, url: str) -> None:
        # Only line ends count, as in an editor, although a form feed also breaks a line of the document.
        self._lines = [printable(line) for line in re.split(r"\r\n?|\n", decode(file, "", url))]
        self._line = self._column = 0

    @property
    def text(self) -> str:
        """Each line of it is one line of the file."""
        return "\n".join(line.replace("\n", " ") for line in self._lines)

    def places(self, leaf: Leaf) -> Iterator[tuple[int, int, int]]:
        """Gives the row, the offset and the file's line for each line of the leaf that is found."""
        is_prose = not isinstance(leaf.block, Code | Lines) and not leaf.level
        for row, offset, text in _lines_of(leaf):
            if (text := text.strip()) and self._advance(text, is_prose):
                yield row, offset, self._line + 1

    def _advance(self, text: str, is_prose: bool) -> bool:
        number, column, words, passed = self._line, self._column, list[str](), 0
        while number < len(self._lines) and passed < _MOST_PASSED:
            line = self._lines[number]
            if column < len(line) and not (is_prose and _NO_PROSE.match(line)):
                if not (end := _end_of([text], line, column)):
                    words = words or _WORD.findall(text)
                    end = _end_of(words, line, column) or is_prose * self._wraps(words, number, column)
                if end:
                    self._line, self._column = number, end
                    return True
            passed += bool(line) and not _LINK_DEFINITION.match(line)
            number, column = number + 1, 0
        return False

    def _wraps(self, words: list[str], number: int, column: int) -> int:
        """A code span may run over a line's end. Gives the line's length if the words begin on it."""
        line = self._lines[number]
        if not words or (first := _WORD.search(line, column)) is None or first[0] != words[0]:
            return 0
        paragraph = " ".join(takewhile(bool, self._lines[number : number + _MOST_WRAPPED]))
        return len(line) if _end_of(words, paragraph, column) else 0


def position_of(line: int, leaves: Sequence[Leaf], source: Source) -> Position | None:
    """Gives the start of what is on that line, or on the next one that has text."""
    for number, leaf in enumerate(leaves):
        for row, offset, found in source.places(leaf):
            if found >= line:
                return Position(number, row, offset)
    return None


def _lines_of(leaf: Leaf) -> Iterator[tuple[int, int, str]]:
    if isinstance(table := leaf.block, Table):
        for row, cells in enumerate(table.rows):
            yield row, 0, " ".join(map(words_of, cells)).partition("\n")[0]
        return
    offset = 0
    for text in leaf.text.words.split("\n"):
        yield 0, offset, text
        offset += len(text) + 1


def _end_of(words: Sequence[str], line: str, column: int) -> int:
    """Gives 0 unless the line has them all, in order."""
    for word in words:
        if (column := line.find(word, column, column + len(word) + _LONGEST_GAP)) < 0:
            return 0
        column += len(word)
    return column if words else 0
