"""Finds the text that a line is drawn through."""

from trotline.extract.pdf.characters import Characters, Glyph
from trotline.extract.pdf.geometry import Box, Word

_LARGEST_SIZE = 100
_LEAST_SHARE = 0.6
"""Text must fill so much of a line. A chart's or a form's line may cross a label, but goes on far past it."""


def strike_out(characters: Characters, rules: list[Box], marked: list[Box]) -> list[Box]:
    """Gives the rules that strike nothing out. `marked` are the areas that annotations strike out."""
    for box in marked:
        for glyph in characters.near(box.grown(1)):
            if box.holds((glyph.left + glyph.right) / 2, glyph.baseline - 0.3 * glyph.size):
                characters.struck.update(glyph.indexes)
    others = []
    for rule in rules:
        is_level = rule.right - rule.left > rule.bottom - rule.top + 1
        crossed = (
            _crossed(characters, rule)
            if is_level and int(rule.top + rule.bottom) // 2 in characters.waists
            else []
        )
        characters.struck.update(index for glyph in crossed for index in glyph.indexes)
        others += [rule] * (not crossed)
    return others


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
