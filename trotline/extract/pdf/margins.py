"""Running heads and page numbers: what stands apart at a page's edge, and recurs on the pages near it."""

import re
from collections.abc import Callable

from trotline.extract.pdf.geometry import PageContent, Word
from trotline.extract.pdf.headings import title_key
from trotline.extract.pdf.lines import Line, line_of, rows_of, split_at_gaps
from trotline.extract.pdf.styles import is_bold

_DIGITS = re.compile(r"\d{1,6}")
_PAGE_NUMBER = re.compile(
    r"(?i)[-–—\[( ]*(?:(?:page|p\.|seite|página|pagina) )?(\d{1,5}|[ivx]{1,6})"
    r"(?: ?(?:of|/|von|de|sur|di) ?\d+)?[-–—\]) ]*"
)
_CAPTION = re.compile(r"(?i)(?:tab|fig|exhibit|chart|source|note)\w*\.?:? ")
_LETTERS = re.compile(r"[^\W\d]{2,}")
_REFERENCE = re.compile(r"\d{5}|: *\S*\d")
"""A line with an account's number or a filled-in date tells its page from the others."""
_MOST_LINES = 3


def edge_lines(page: PageContent) -> list[Line]:
    """The few lines at the top and the bottom that a gap parts from the rest."""
    rows = rows_of([word for word in page.words if word.upright])
    found: list[Line] = []
    for side in (rows, rows[::-1]):
        lines = [line_of(row) for row in side[: _MOST_LINES + 1]]
        count = 0
        for at, line in enumerate(lines[:_MOST_LINES]):
            if _inset(line, page) > 0.2 or abs(line.baseline - lines[0].baseline) > 4 * line.size:
                break
            gap = (1.5 if _inset(line, page) < 0.04 else 1.8) * line.size
            if at + 1 == len(lines) or abs(lines[at + 1].baseline - line.baseline) > gap:
                count = at + 1
        found += lines[:count]
    return list({line.words[0]: line for line in found}.values())


def running_words(
    page: PageContent,
    edges: dict[int, list[Line]],
    body_size: float,
    sections: set[str],
    opening: Callable[[], set[str]],
) -> tuple[list[Line], set[Word]]:
    """The running heads, and the words of the page number.

    `edges` has this page's edge lines and its neighbours', and `sections` the keys of the titles in force.
    `opening` gives the words of the first page, from which heads take the title and the authors.
    """
    heads: list[Line] = []
    folios: set[Word] = set()
    for line in edges[page.number]:
        is_far_out = _inset(line, page) < 0.07
        is_like_body = line.size > 0.95 * body_size and line.text.endswith((".", "?", "!", ":", "。"))
        if line.size > (1.4 if is_far_out else 1.15) * body_size or _CAPTION.match(line.text):
            continue
        if is_like_body and not is_far_out:
            continue
        level = [
            (other, number - page.number)
            for number in range(page.number - 2, page.number + 3)
            for other in edges.get(number, ())
            if number != page.number and abs(other.baseline - line.baseline) < 3
        ]
        is_outer = _inset(line, page) < 0.12
        is_running = any(_recurs(line, other, offset if is_outer else 0) for other, offset in level)
        is_running = is_running or (is_far_out and title_key(line.text) in sections)
        is_head = _is_set_as_head(line, page, body_size)
        is_running = is_running or (is_head and _alternates(line, level, opening))
        for part, printed in _page_numbers(line):
            is_counted = any(
                printed.isdecimal() == theirs.isdecimal()
                and (not printed.isdecimal() or int(theirs) - int(printed) == offset)
                for other, offset in level
                for _, theirs in _page_numbers(other)
            )
            is_apart = len(part) == len(line.words) or (is_head and bool(split_at_gaps(line.words, 5)[1:]))
            if is_counted or (printed == str(page.number) and is_apart):
                folios.update(part)
                is_running = is_running or is_outer or (is_head and is_apart)
        parts = split_at_gaps(line.words, 2) if page.label else []
        if own := [part for part in parts[:1] + parts[1:][-1:] if line_of(part).text == page.label]:
            folios.update(own[0])
            is_running = is_running or (is_head and len(parts) == 2)
        if is_running:
            heads.append(line)
    # Pages that say the same few things are not empty.
    is_all = sum(len(line.words) for line in heads) == len(page.words)
    return [] if is_all else heads, folios


def outer_lines(
    edges: list[Line], page: PageContent, body_size: float, taken: set[Word]
) -> tuple[list[Word], list[Word]]:
    """Gives the words of a head and a foot that are not known to recur. They belong to no column."""
    head, foot = list[Word](), list[Word]()
    for line in edges:
        is_slide_title = page.width > page.height and line.size > 1.1 * body_size
        if is_slide_title or line.size > 1.5 * body_size or _CAPTION.match(line.text):
            continue
        is_parted = bool(split_at_gaps(line.words, 5)[1:])
        is_numbered = bool(_page_numbers(line)) and is_parted and _inset(line, page) < 0.1
        is_far_out = _inset(line, page) < 0.07 and (is_parted or line.size < 0.95 * body_size)
        is_alone = sum(abs(other.baseline - line.baseline) < 2 * line.size for other in edges) == 1
        if (is_numbered or is_far_out) and is_alone and taken.isdisjoint(line.words):
            (head if line.baseline < page.height / 2 else foot).extend(line.words)
    return head, foot


def _is_set_as_head(line: Line, page: PageContent, body_size: float) -> bool:
    """It is at the top, and is neither like the text nor as prominent as a heading."""
    if page.number == 1 or line.baseline > 0.15 * page.height or len(line.words) > 16:
        return False
    is_italic = all(word.italic for word in line.words if word.text.isalpha())
    is_distinct = line.text.isupper() or is_italic or _inset(line, page) < 0.065
    return line.size < 0.95 * body_size or (
        line.size < 1.02 * body_size and is_distinct and not is_bold(line)
    )


def _alternates(line: Line, level: list[tuple[Line, int]], opening: Callable[[], set[str]]) -> bool:
    """Left and right pages have different heads, and one of them may change with each section."""
    facing = [other for other, offset in level if offset % 2 and abs(other.size - line.size) < 0.6]
    words = {word.lower() for word in _LETTERS.findall(line.text)} - {"et", "al", "and"}
    if not facing or not words or _REFERENCE.search(line.text):
        return False
    if len(facing) == 2 and _LETTERS.search(facing[0].text) and _recurs(facing[0], facing[1], 2):
        return True
    if words & {word.lower() for other in facing for word in _LETTERS.findall(other.text)}:
        return False
    return words <= {word.lower() for each in opening() for word in _LETTERS.findall(each)}


def _inset(line: Line, page: PageContent) -> float:
    return min(line.baseline, page.height - line.baseline) / (page.height or 1)


def _recurs(line: Line, other: Line, offset: int) -> bool:
    """The same words, and numbers that are the same or count the pages."""
    if _DIGITS.split(line.text) != _DIGITS.split(other.text):
        return False
    pairs = zip(_DIGITS.findall(line.text), _DIGITS.findall(other.text), strict=True)
    return all(int(theirs) - int(ours) in (0, offset) for ours, theirs in pairs)


def _page_numbers(line: Line) -> list[tuple[list[Word], str]]:
    parts = split_at_gaps(line.words, 2)
    matches = [(part, _PAGE_NUMBER.fullmatch(line_of(part).text[:40])) for part in parts[:3]]
    return [(part, match[1]) for part, match in matches if match and len(parts) <= 3]
