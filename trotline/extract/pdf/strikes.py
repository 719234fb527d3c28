"""Finds the text that a line is drawn through."""

from collections import defaultdict

from trotline.extract.pdf.camera import Camera
from trotline.extract.pdf.characters import Characters, Glyph
from trotline.extract.pdf.geometry import Box, PageContent, Word

_LARGEST_SIZE = 100
_WIDEST_GAP = 6.5
"""Pieces that are this near are one line, which is dashed or skips the spaces."""
_LEAST_SHARE = 0.6
"""Text must fill so much of a line. A chart's or a form's line may cross a label, but goes on far past it."""


def strike_out(
    characters: Characters, camera: Camera, marked: list[Box], strokes: list[Box], content: PageContent
) -> None:
    """`marked` are the areas that annotations strike out. The rules that strike are no longer rules.

    `strokes` are the bounds of lines that are drawn by hand or aslant.
    """
    for box in marked:
        for glyph in characters.near(box.grown(1)):
            if box.holds((glyph.left + glyph.right) / 2, glyph.baseline - 0.3 * glyph.size):
                characters.struck.update(glyph.indexes)
    for stroke in strokes:
        if int(stroke.top + stroke.bottom) // 2 in characters.waists and (
            glyphs := _crossed(characters, stroke)
        ):
            is_fitting = stroke.bottom - stroke.top < 1.8 * glyphs[0].size
            characters.struck.update(index for glyph in glyphs * is_fitting for index in glyph.indexes)
    level = [rule for rule in content.rules if rule.right - rule.left > rule.bottom - rule.top + 1]
    lines = _joined([rule for rule in level if int(rule.top + rule.bottom) // 2 in characters.waists])
    whole, used = Box(0, 0, content.width, content.height), set[Box]()
    strikes = {line: glyphs for line in lines if line.meets(whole) and (glyphs := _crossed(characters, line))}
    if not strikes:
        return
    bare = camera.without_text(strikes)
    for line, glyphs in strikes.items():
        # A line that is white, clipped or behind a label's box strikes nothing.
        _, top, _, bottom = line.grown(0.15 * max(glyphs[0].size, 10))
        middles = {glyph: (glyph.left + glyph.right) / 2 for glyph in glyphs}
        if seen := [glyph for glyph, x in middles.items() if not bare.is_plain(Box(x, top, x, bottom))]:
            characters.struck.update(index for glyph in seen for index in glyph.indexes)
            used.update(lines[line])
    content.rules = [rule for rule in content.rules if rule not in used]


def _joined(rules: list[Box]) -> dict[Box, list[Box]]:
    """Gives each line with its pieces."""
    levels: dict[int, list[list[Box]]] = defaultdict(list)
    for rule in sorted(rules):
        lines = levels[round(rule.top + rule.bottom)]
        if not lines or rule.left - lines[-1][-1].right > _WIDEST_GAP:
            lines.append([])
        lines[-1].append(rule)
    return {Box.around(pieces): pieces for lines in levels.values() for pieces in lines}


def _crossed(characters: Characters, rule: Box) -> list[Glyph]:
    y = (rule.top + rule.bottom) / 2
    words = characters.words_near(Box(rule.left, y, rule.right, y + _LARGEST_SIZE / 2))
    crossed = [
        glyph
        for word, indexes in words
        if _is_crossed(word, y)
        for glyph in map(characters.glyph, indexes)
        if _is_crossed(glyph, y)
        and rule.left < (glyph.left + glyph.right) / 2 < rule.right
        and glyph.text.strip()
    ]
    if not any(glyph.text.isalnum() for glyph in crossed):
        return []
    overhang = max(min(g.left for g in crossed) - rule.left, rule.right - max(g.right for g in crossed))
    is_filled = sum(glyph.right - glyph.left for glyph in crossed) > _LEAST_SHARE * (rule.right - rule.left)
    return crossed if is_filled and overhang < 1.5 * crossed[0].size else []


def _is_crossed(text: Word | Glyph, y: float) -> bool:
    return 0.15 < (text.baseline - y) / text.size < 0.48
