"""Printed lines back into paragraphs, headings, lists and code."""

import re
from itertools import pairwise, takewhile
from statistics import median

from trotline.document.blocks import Block, Heading, Item, List, Paragraph, code_block
from trotline.document.leaves import leaves_of
from trotline.document.text import Text
from trotline.extract.pdf.bookmarked import bookmarked
from trotline.extract.pdf.geometry import Table, Word
from trotline.extract.pdf.headings import Headings
from trotline.extract.pdf.insets import Inset, with_insets
from trotline.extract.pdf.lines import LEADER, UNSPACED, Line, Piece, pieces_of, text_of, usual_size
from trotline.extract.pdf.lists import BULLET, LABEL, NUMBER, lettered, with_item
from trotline.extract.pdf.styles import is_bold, is_code, stands_out, usual_style

_NOTE_MARK = re.compile(r"(?:\^\{)?(\d{1,3}|[*∗†‡])")
_NOTE = re.compile(r"(?:\^\{[^}]{1,3}\}|\d{1,3}|[*∗†‡]) ?[^\W\d]")
_SECTION = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? [A-Z]")
_SENTENCE_ENDS = (".", "?", "!", ":", "。")


def vocabulary_of(words: list[Word]) -> set[str]:
    return {word.text.strip(".,;:()").lower() for word in words}


def join_wrapped(pieces: list[Piece], line: list[Piece], vocabulary: set[str]) -> None:
    """Adds a line to those before it, and mends a word that was broken between them."""
    if pieces:
        (last, look), (first, next_look) = pieces[-1], line[0]
        shared = look.shared_with(next_look)
        if last.endswith("-") and last[-2:-1].isalnum() and first not in ("and", "or"):
            if not _keeps_hyphen(last[:-1].lstrip("(“").lower(), first.rstrip(".,;:)"), vocabulary):
                pieces[-1] = last[:-1], look
        elif (
            not (UNSPACED.match(last[-1]) and UNSPACED.match(first))
            and last[-8:] + first[:4] not in shared.link
        ):
            pieces.append((" ", shared))
    pieces += line


def _keeps_hyphen(head: str, tail: str, vocabulary: set[str]) -> bool:
    if head + tail.lower() in vocabulary:
        return False
    if f"{head}-{tail.lower()}" in vocabulary or not head.isalpha() or not tail[:1].islower():
        return True
    return "-" in tail or (min(len(head), len(tail)) > 3 and {head, tail} <= vocabulary)


class Reflow:
    """Lays out one page."""

    def __init__(self, columns: list[list[Line]], body_size: float, vocabulary: set[str]) -> None:
        self._columns, self._vocabulary = columns, vocabulary
        lines = [line for column in columns for line in column if line.words]
        words = [word for line in lines for word in line.words]
        self._body = body_size or usual_size(words) or 10.0
        lowest = max((line.baseline for line in lines), default=0)
        self._feet = {line for column in columns for line in _foot(column, lowest)}
        self._lettered = lettered(lines)
        steps = sorted(
            step
            for above, below in pairwise(lines)
            if above.size == below.size
            and above.right - above.left > 14 * above.size
            and 0.9 < (step := (below.baseline - above.baseline) / below.size) < 3
            and not above.words[-1].text.endswith(_SENTENCE_ENDS)
        )
        self._leading = max(steps[len(steps) // 3] if len(steps) > 1 else 1.3, 1.15)
        self._margins: dict[Line, float] = {}
        for column in columns:
            self._margins.update(dict.fromkeys(column, max(line.right for line in column)))

    def labels(self) -> list[Block]:
        """A figure's words have no headings, lists or notes."""
        return [Paragraph(self._joined(lines)) for lines in self._paragraphs({})]

    def parts(
        self, titles: list[tuple[int, str]], outer_level: int, insets: list[Inset]
    ) -> tuple[list[Block | Table], list[Block]]:
        """The body and the footnotes. `outer_level` is that of the last bookmark before the page."""
        marked = bookmarked(self._columns, titles)
        body: list[Block | Table] = []
        notes: list[Block] = []
        marks: dict[str, float] = {}  # The size of the text that each is in.
        indents: list[float] = []
        note_size = 0.0
        paragraphs = with_insets(self._paragraphs(marked), insets)
        levels = Headings(paragraphs, self._body, self._leading).levels()
        for lines in paragraphs:
            first = lines[0]
            if isinstance(first, Inset):
                # A second marker with nothing before it but the first would say nothing new.
                body += first.blocks[1:] if first.blocks[:1] == body[-1:] else first.blocks
                indents.clear()
                continue
            if first.table:
                body.append(first.table)
                continue
            if first in marked:
                level = outer_level = marked[first][0]
            elif level := levels.get(first, 0):
                level = max(level, outer_level + 1)
            if level:
                title = self._joined(lines)
                body.append(Heading(Text(title.words.replace("\n", " "), title.spans), min(level, 6)))
                indents, note_size = [], 0.0
                continue
            block = _code(lines) if all(map(is_code, lines)) else self._prose(lines, indents)
            mark = _NOTE_MARK.match(first.text)
            is_note = first in self._feet or (mark and first.size < 0.95 * marks.get(mark[1], 0))
            note_size = first.size if is_note or first.size == note_size else 0.0
            text = leaves_of([block])[0].text
            for raised in (text.words[span.start : span.end] for span in text.spans if span.kind == "raised"):
                marks.setdefault(raised, min(first.size, self._body))
            if note_size:
                notes.append(block)
            elif body and isinstance(body[-1], List) and isinstance(block, List):
                body[-1] = with_item(body[-1], block.items[0], min(len(indents) - 1, 5))
            else:
                body.append(block)
        return body, notes

    def _paragraphs(self, marked: dict[Line, tuple[int, int]]) -> list[list[Line]]:
        paragraphs: list[list[Line]] = []
        current: list[Line] = []
        for column in self._columns:
            # Footnotes may come between the halves of a paragraph.
            size = column[0].size
            current = next((lines for lines in paragraphs[:-6:-1] if lines[0].size > 0.9 * size), current)
            for line in column:
                if current and current[0] in marked:
                    goes_on = len(current) < marked[current[0]][1] and line is not column[0]
                else:
                    goes_on = bool(current) and line not in marked and self._goes_on(current, line)
                if not goes_on:
                    paragraphs.append(current := [])
                current.append(line)
        return paragraphs

    def _goes_on(self, paragraph: list[Line], line: Line) -> bool:
        above, size = paragraph[-1], line.size
        if above.table or line.table:
            return False
        step = (line.baseline - above.baseline) / size
        text, last = line.text, above.words[-1].text
        # A title's lines may be further apart than those of the text.
        is_near = step <= max(1.22 * self._leading, 1.6 if size > 1.3 * self._body else 0)
        if is_code(paragraph[0]) and is_code(above):
            return is_code(line) and 0 < step < 3.2
        if line in self._lettered or (_SECTION.match(text) and is_bold(line) and is_bold(above)):
            return False
        if last.endswith("-") and text[0].islower() and step < 2.6 and above.size == size:
            return True
        if abs(above.size - size) > 0.1 * size:
            return False
        if step < 0.3:  # The next column.
            if last.endswith(_SENTENCE_ENDS) or is_bold(above) != is_bold(line):
                return False
            is_unfinished = len(paragraph) > 1 and last.isalpha() and last.islower() and len(last) < 5
            return is_unfinished or (text[0].isalpha() and not text[0].isupper())
        is_full = not self._ends_early(above, line)
        # A tall formula pushes its line away from the one before.
        runs_on = is_full and text[0].islower() and last.isalpha() and step <= 1.6 * self._leading
        if not (is_near or runs_on) or (is_code(line) and (not is_full or last.endswith(":"))):
            return False
        if BULLET.match(text) or NUMBER.match(text) or LABEL.match(text):
            is_item = self._is_item(paragraph[0]) or LABEL.match(paragraph[0].text)
            is_sure = not text[0].isascii() and text[0] != "–"
            return is_full and not (is_item or is_sure or last.endswith(_SENTENCE_ENDS))
        if size < 0.95 * self._body and _NOTE_MARK.match(text) and last.endswith("."):
            return False
        if is_bold(above) != is_bold(line) and not (is_full and text[0].islower()):
            return False
        if len(paragraph) < 3 and not is_full and text[0].isupper() and _is_set_off(paragraph, line):
            return False
        if paragraph[0] in self._lettered and line.left < paragraph[0].left - 0.8 * size and not is_full:
            return False
        if len(paragraph) == 1 and self._is_item(above):
            return is_full or line.left > above.left + 0.5 * size
        is_shifted = line.left > above.left + 0.8 * size or (
            len(paragraph) > 1 and line.left < above.left - 0.8 * size
        )
        return not (is_shifted and last.endswith(_SENTENCE_ENDS))

    def _is_item(self, line: Line) -> bool:
        return line in self._lettered or bool(BULLET.match(line.text) or NUMBER.match(line.text))

    def _prose(self, lines: list[Line], indents: list[float]) -> Block:
        """`indents` has the left edges of the lists that are open."""
        first = lines[0]
        text = self._joined(lines)
        bullet = BULLET.match(text.words)
        marker = bullet or NUMBER.match(text.words)
        if not marker and first not in self._lettered:
            indents.clear()
            return Paragraph(text)
        while indents and indents[-1] > first.left - 0.6 * first.size:
            indents.pop()
        if indents and first.left - indents[-1] > 8 * first.size:
            indents.clear()
        indents.append(first.left)
        if not marker:  # Markdown has no lettered lists, so the letter stays in the text.
            return List((Item((Paragraph(text),)),))
        return List((Item((Paragraph(text.cut(marker.end())),), "" if bullet else marker[0].strip()),))

    def _joined(self, lines: list[Line]) -> Text:
        pieces = pieces_of(lines[0])
        for above, below in pairwise(lines):
            if not pieces[-1][0].endswith("-") and self._ends_early(above, below):
                following = pieces_of(below)
                pieces += [("\n", pieces[-1][1].shared_with(following[0][1])), *following]
            else:
                join_wrapped(pieces, pieces_of(below), self._vocabulary)
        return text_of(pieces)

    def _ends_early(self, above: Line, below: Line) -> bool:
        """Whether the break was meant, as in an address, and not forced by the margin."""
        size, last, following = above.size, above.words[-1], below.words[0]
        width = above.right - above.left
        if LEADER.search(above.text):
            return True
        if last.text[-1].isdigit() and below.words[-1].text[-1].isdigit():
            return True
        if len(above.words) > 1 and last.left - above.words[-2].right > 3 * size:
            return True
        if (
            following.text[0].islower()
            and (last.text[-1].isalpha() or last.text[-1] == ",")
            and len(above.words) > 2
        ):
            return False
        if UNSPACED.match(following.text):
            return self._margins[above] - above.right > 3 * size
        needed = min(following.right - following.left, 10 * size) + 3 * size
        return width < 8 * size or self._margins[above] - above.right > needed


def _foot(column: list[Line], lowest: float) -> list[Line]:
    """Numbered small print under a column's prose is footnotes, even if their marks were not found."""
    size = column[-1].size
    small = list(takewhile(lambda line: line.words and line.size < 1.05 * size, reversed(column)))
    if len(small) > len(column) - 3 or lowest - column[-1].baseline > 8 * size:
        return []
    text = column[-len(small) - 3 : -len(small)] if small else []
    is_under_prose = all(line.words and line.size == text[0].size and not is_bold(line) for line in text)
    return small if is_under_prose and any(_NOTE.match(line.text) for line in small) else []


def _is_set_off(paragraph: list[Line], line: Line) -> bool:
    """A heading may have no space below it, but only another face, colour or case."""
    if len(line.words) < 5 or paragraph[-1].text.endswith((".", ",", ":")):
        return False
    style = usual_style([line])
    return all(
        stands_out(above, style)
        or (above.text.isupper() and not line.text.isupper())
        or (all(word.italic for word in above.words[len(above.words) > 1 :]) and not style.italic)
        for above in paragraph
    )


def _code(lines: list[Line]) -> Block:
    """With its indentation, alignment and blank lines."""
    words = [word for line in lines for word in line.words]
    pitch = max(median((word.right - word.left) / len(word.text) for word in words), 1)
    margin = min(word.left for word in words)
    step = min((below.baseline - above.baseline for above, below in pairwise(lines)), default=0)
    rows: list[str] = []
    for at, line in enumerate(lines):
        if at and line.baseline - lines[at - 1].baseline > 1.6 * step:
            rows.append("")
        row, edge = "", margin
        for word in line.words:
            row += " " * min(max(round((word.left - edge) / pitch), bool(row)), 80) + word.text
            edge = word.right
        rows.append(row)
    return code_block("\n".join(rows))
