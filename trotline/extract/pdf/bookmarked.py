"""Finds the lines of a page that its bookmarks name."""

from trotline.extract.pdf.headings import title_key
from trotline.extract.pdf.lines import Line

_MOST_LINES = 3


def bookmarked(columns: list[list[Line]], titles: list[tuple[int, str]]) -> dict[Line, tuple[int, int]]:
    """The first line of each title on the page, with its level and its number of lines."""
    levels = {key: level for level, title in titles if (key := title_key(title))}
    best: dict[str, tuple[Line, int]] = {}
    for lines in columns if levels else ():
        for at, line in enumerate(lines):
            text = ""
            for count, following in enumerate(lines[at : at + _MOST_LINES], 1):
                text = f"{text} {following.text}".strip()
                key = title_key(text)
                if following.table or not key:
                    break
                if key in levels and (key not in best or _weight(line) > _weight(best[key][0])):
                    best[key] = line, count
                if key in levels or not any(title.startswith(key) for title in levels):
                    break
    return {line: (levels[key], count) for key, (line, count) in best.items()}


def _weight(line: Line) -> tuple[float, bool]:
    return line.size, line.words[0].bold
