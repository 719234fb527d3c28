"""Measures a formula's glyphs, and writes those that stand on one line."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import attrgetter

from trotline.extract.pdf.characters import Glyph
from trotline.extract.pdf.geometry import Box
from trotline.extract.pdf.lines import scripted

_SIMPLE = re.compile(r"(?:[\d.,]+|∂?\w|d\w|[^\W\d]{3,})′*(?:[\^_]\{[^{}]*\})*")


def leading_scripts(glyphs: list[Glyph], edge: float, size: float) -> list[Glyph]:
    """Gives the small glyphs that follow an edge closely."""
    scripts = []
    for glyph in glyphs:
        if glyph.size > 0.85 * size or glyph.left - edge > 0.25 * size:
            break
        scripts.append(glyph)
        edge = max(edge, glyph.right)
    return scripts


def runs_of(glyphs: list[Glyph], gap: float) -> list[list[Glyph]]:
    runs: list[list[Glyph]] = []
    for glyph in glyphs:
        if not runs or glyph.left - max(each.right for each in runs[-1]) > gap:
            runs.append([])
        runs[-1].append(glyph)
    return runs


def written(glyphs: list[Glyph], between_cells: str = " ") -> str:
    """The glyphs run from the left. Scripts that lie over one another are written one after the other."""
    main, text, edge = main_of(glyphs), "", glyphs[0].left
    for is_script, group in groupby(
        glyphs, lambda g: g.size < 0.9 * main.size and abs(g.baseline - main.baseline) > 0.08 * main.size
    ):
        run = list(group)
        if is_script:
            for side in (
                [g for g in run if g.baseline > main.baseline],
                [g for g in run if g.baseline < main.baseline],
            ):
                text += (
                    scripted(
                        written(side),
                        0,
                        main.size * (1 if side[0].baseline < main.baseline else -1),
                        main.size,
                    )
                    if side
                    else ""
                )
            edge = max(edge, *(g.right for g in run))
            continue
        for glyph in run:
            gap = (glyph.left - edge) / main.size
            is_apart = gap > 0.17 or (text[-1:].isdigit() and "/" in glyph.text[1:])
            text += (between_cells if gap > 0.8 else " " * is_apart) + glyph.text
            edge = max(edge, glyph.right)
    return text


def grouped(glyphs: list[Glyph]) -> str:
    text = written(glyphs)
    return text if _SIMPLE.fullmatch(text) else f"({text})"


def main_of(glyphs: list[Glyph]) -> Glyph:
    return max(glyphs, key=attrgetter("size"))


def middle_of(glyph: Glyph) -> tuple[float, float]:
    return (glyph.left + glyph.right) / 2, (glyph.ink.top + glyph.ink.bottom) / 2


def ink_of(glyphs: Iterable[Glyph]) -> Box:
    return Box.around(glyph.ink for glyph in glyphs)
