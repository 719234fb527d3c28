"""Writes what a formula stacks on one line: fractions, roots, limits, and the rows between tall brackets."""

import re
from itertools import groupby, pairwise
from operator import attrgetter

from trotline.extract.pdf.characters import Characters, Glyph, word_of
from trotline.extract.pdf.geometry import Box, Figure, PageContent, Word
from trotline.extract.pdf.glyphs import grouped, ink_of, leading_scripts, main_of, middle_of, runs_of, written
from trotline.extract.pdf.tex_fonts import is_large

_OPERATORS = "∑∏∐∫∮⋃⋂⋀⋁⨀⨁⨂⨄⨆"
_BRACKETS = {"(": ")", "[": "]", "{": "}", "⟨": "⟩", "⌊": "⌋", "⌈": "⌉"}
_PIECES = {
    piece: whole
    for whole, pieces in zip("()[]{}", ["⎛⎜⎝", "⎞⎟⎠", "⎡⎢⎣", "⎤⎥⎦", "⎧⎨⎩", "⎫⎬⎭"], strict=True)
    for piece in pieces
}
_BRACES = "⏞⏟"
_SPECIAL = re.compile(rf"[{_OPERATORS}{''.join(_PIECES)}{_BRACES}⎪⏐√()[\]{{}}⟨⟩⌊⌋⌈⌉|‖/\\]")
_NAMED_OPERATOR = re.compile(r"(?<![a-z])(?:lim|max|min|sup|inf)(?![a-z]{3})")
_RELATIONS = frozenset("=≈≠<>≤≥+−-×·⋅÷±()[]")
_PLAIN_FRACTION = re.compile(r"\d{1,2}/\d{1,3}")
_AXIS = 0.25
"""Bars, operators and brackets are centred so many ems above the baseline."""
_WIDEST_BAR = 360
_MOST_PARTS = 400


def join_formulas(characters: Characters, content: PageContent) -> list[Word]:
    """Gives a word for each such part, and takes its characters and its bars off the page."""
    page = _Formulas(characters)
    signs = page.large_signs() if characters.has_maths else []
    bars, has_roots = _bars(content.rules), "√" in characters.text
    used = {
        bar
        for bar in bars
        if (has_roots and page.root(bar)) or page.fraction(bar, bars) or page.overline(bar)
    }
    content.rules = [rule for rule in content.rules if rule not in used]
    for sign in signs:
        if sign.text in _OPERATORS:
            page.limits(sign)
    for index in characters.holding(_NAMED_OPERATOR)[:_MOST_PARTS] if characters.has_maths else ():
        page.named_limits(index)
    for sign in sorted(signs, key=lambda sign: -sign.left):
        if sign.text in _BRACKETS:
            page.rows(sign)
    content.formulas = page.unread
    return page.words()


def _bars(rules: list[Box]) -> list[Box]:
    """Gives the short rules that touch no other, as those of a table do. The innermost come first."""
    short = {r for r in rules if r.bottom - r.top < 1.5 < r.right - r.left < _WIDEST_BAR}
    ends: dict[tuple[int, int], int] = {}
    for rule in set(rules) if short else ():
        for end in {(round(x / 2), round(y / 2)) for x, y in (rule[:2], rule[2:])}:
            ends[end] = ends.get(end, 0) + 1
    alone = [r for r in short if all(ends[round(x / 2), round(y / 2)] == 1 for x, y in (r[:2], r[2:]))]
    return sorted(alone, key=lambda rule: (rule.right - rule.left, rule))[:_MOST_PARTS]


class _Formulas:
    def __init__(self, characters: Characters) -> None:
        self.unread: list[Figure] = []
        self._characters = characters
        self._parts: list[Glyph] = []
        self._taken: set[int] = set()

    def words(self) -> list[Word]:
        for index in self._taken:
            self._characters[index] = " "
        return [
            word_of(
                part.text,
                part.left,
                part.right,
                part.baseline,
                self._characters.font(part.indexes[0])._replace(size=part.size),
            )
            for part in self._parts
        ]

    def large_signs(self) -> list[Glyph]:
        """Puts the signs that hang from their origin on the baseline of their formula."""
        characters, signs, braces = self._characters, list[Glyph](), list[Glyph]()
        indexes = [
            index
            for index in characters.holding(_SPECIAL)
            if not characters[index].isascii() or is_large(characters.font(index).style.face.name)
        ]
        for glyph in sorted(map(characters.glyph, indexes[:_MOST_PARTS]), key=lambda glyph: glyph.ink.top):
            if glyph.text in _BRACES:
                braces.append(glyph)
            elif (
                glyph.text in _OPERATORS + "√"
                or _is_piece(glyph)
                or glyph.ink.bottom - glyph.baseline > 0.4 * glyph.size
            ):
                above = next((sign for sign in reversed(signs) if _is_next_piece(sign, glyph)), None)
                whole = [above, glyph] if above else [glyph]
                ink, text = ink_of(whole), _PIECES.get(whole[0].text, whole[0].text)
                signs = [sign for sign in signs if sign is not above]
                signs.append(self._join(text, whole, (ink.top + ink.bottom) / 2 + _AXIS * glyph.size))
        for _, level in groupby(braces, lambda brace: round(brace.baseline)):
            self.unread.append(Figure(ink_of(pieces := list(level)), "Formula"))
            self._taken.update(index for piece in pieces for index in piece.indexes)
        return signs

    def root(self, bar: Box) -> bool:
        around = self._within(Box(bar.left - 15, bar.top - 1, bar.right, bar.top + 50))
        roots = (g for g in around if g.text == "√" and abs(g.ink.right - bar.left) < 2)
        sign = next((root for root in roots if abs(root.ink.top - bar.top) < 2), None)
        area = Box(bar.left, bar.top, bar.right, sign.ink.bottom if sign else bar.top)
        if not sign or not (inside := [g for g in around if g is not sign and area.holds(*middle_of(g))]):
            return False
        self._join(f"√{grouped(inside)}", [sign, *inside], main_of(inside).baseline, main_of(inside).size)
        return True

    def fraction(self, bar: Box, bars: list[Box]) -> bool:
        y = (bar.top + bar.bottom) / 2
        if not (self._characters.has_maths or int(y) in self._characters.waists):
            return False
        if not (below := self._side(bar, 1)) or not (above := self._side(bar, -1)):
            return False
        size = max(glyph.size for glyph in above + below)
        extents = [(min(g.left for g in side), max(g.right for g in side)) for side in (above, below)]
        if any(abs(left + right - bar.left - bar.right) > 0.7 * size for left, right in extents):
            return False
        if abs(bar.right - bar.left - max(right - left for left, right in extents)) > 0.6 * size:
            return False
        around = self._within(Box(bar.left - 2.5 * size, y - 2 * size, bar.right + 2.5 * size, y + 2 * size))
        others = [other for other in bars if other is not bar and abs(other.top - bar.top) < 1]
        around = [g for g in around if not any(b.left < middle_of(g)[0] < b.right for b in [bar, *others])]
        # An underlined word has neighbours on its own baseline, and a fraction has them on its bar's.
        for main in (main_of(above), main_of(below)):
            level = [
                g for g in around if abs(g.baseline - main.baseline) < 0.1 * size and g.size == main.size
            ]
            if any(max(bar.left - g.right, g.left - bar.right) < 0.6 * size for g in level):
                return False
        beside = [g for g in around if 0.15 < (g.baseline - y) / g.size < 0.4 and g.size >= 0.9 * size]
        has_variable = any(self._characters.font(g.indexes[0]).style.face.italic for g in above + below)
        close = [g for g in beside if max(bar.left - g.right, g.left - bar.right) < size]
        text = f"{grouped(above)}/{grouped(below)}"
        # A signature over its title, or a heading over its columns, has none of these signs.
        if not (
            (has_variable and self._characters.has_maths)
            or any(g.text in _RELATIONS or 0.9 * g.size > size for g in close)
            or (close and _PLAIN_FRACTION.fullmatch(text))
        ):
            return False
        nearest = main_of(beside) if beside else None
        baseline, size = (nearest.baseline, nearest.size) if nearest else (y + _AXIS * size, size)
        part = self._join(text, above + below, baseline, size)
        following = [g.text[0] for g in beside if 0 <= g.left - bar.right < 0.35 * size]
        is_factor = any(sign.isalpha() or sign in f"(√{_OPERATORS}" for sign in following)
        if is_factor and (self._characters.has_maths or not _PLAIN_FRACTION.fullmatch(text)):
            part.text = f"({part.text})"  # A factor after it must not seem to be under the bar.
        part.left, part.right = bar.left, bar.right
        return True

    def overline(self, bar: Box) -> bool:
        """It means a mean, a conjugate or a complement, so it stays with its letters."""
        if not self._characters.has_maths or bar.right - bar.left > 60 or not (below := self._side(bar, 1)):
            return False
        size, ink = main_of(below).size, ink_of(below)
        slack = abs(below[0].left - bar.left), abs(max(g.right for g in below) - bar.right), ink.top - bar.top
        if max(slack) > 0.25 * size:
            return False
        text = written(below)
        text = f"{text}\u0305" if len(text) == 1 else f"overline({text})"
        self._join(text, below, main_of(below).baseline, size)
        return True

    def limits(self, sign: Glyph) -> None:
        if sign not in self._parts:
            return
        left, top, right, bottom = sign.ink
        is_integral, size = sign.text in "∫∮", sign.size
        if (under := self._limit(sign, bottom, 1)) or not (is_integral or bottom - top < 1.2 * size):
            over = self._limit(sign, top, -1)
        else:
            after = self._within(
                Box(left + 0.3 * size, top - 0.3 * size, right + 8 * size, bottom + 0.3 * size)
            )
            scripts = leading_scripts([g for g in after if g is not sign], right, size)
            over = [g for g in scripts if g.baseline < sign.baseline - 0.1 * size]
            under = [g for g in scripts if g not in over]
        self._with_limits(sign.text, [sign], under, over)

    def named_limits(self, index: int) -> None:
        name = [self._characters.glyph(n) for n in range(index, min(index + 3, len(self._characters.found)))]
        if self._taken.isdisjoint(range(index, index + 3)):
            whole = Glyph("", [], name[0].left, name[-1].right, name[0].baseline, name[0].size, ink_of(name))
            if under := self._limit(whole, whole.baseline, 1):
                self._with_limits(written(name), name, under, [])

    def rows(self, opening: Glyph) -> None:
        """Commas part a matrix's cells, and semicolons its rows."""
        (_, top, left, bottom), size = opening.ink, opening.size
        if opening not in self._parts or bottom - top < 1.7 * size:
            return
        inside: list[Glyph] = []
        for glyph in self._within(Box(left, top, left + 45 * size, bottom)):
            is_tall = glyph.ink.bottom - glyph.ink.top > 0.9 * (bottom - top)
            if is_tall and glyph.text == _BRACKETS[opening.text]:
                closing = [glyph]
                break
            if glyph.left - max((each.right for each in inside), default=left) > 2.5 * size:
                closing = []
                break
            inside.append(glyph)
        else:
            closing = []
        baselines = sorted(g.baseline for g in inside if g.size >= 0.9 * size)
        starts = baselines[:1] + [low for high, low in pairwise(baselines) if low - high > 0.8 * size]
        if len(starts) < 2:
            return
        rows = [
            [g for g in inside if min(starts, key=lambda y: abs(y - g.baseline)) == start] for start in starts
        ]
        text = f"{opening.text}{'; '.join(written(row, ', ') for row in rows)}{_BRACKETS[opening.text]}"
        self._join(text, [opening, *inside, *closing], opening.baseline)

    def _with_limits(self, text: str, own: list[Glyph], under: list[Glyph], over: list[Glyph]) -> None:
        for sign, glyphs in (("_", under), ("^", over)):
            text += f"{sign}{{{written(glyphs)}}}" if glyphs else ""
        self._join(text, own + under + over, own[0].baseline, own[0].size)

    def _limit(self, sign: Glyph, edge: float, way: int) -> list[Glyph]:
        """Gives the small text that is centred over or under an operator."""
        size, middle = sign.size, (sign.left + sign.right) / 2
        top, bottom = sorted((edge, edge + way * 0.95 * size))
        small = [
            g
            for g in self._within(Box(middle - 6 * size, top, middle + 6 * size, bottom))
            if g.size < 0.85 * size
        ]
        for run in runs_of(small, 0.3 * size):
            if abs(run[0].left + max(g.right for g in run) - 2 * middle) < 0.4 * size:
                return run
        return []

    def _side(self, bar: Box, way: int) -> list[Glyph]:
        """Gives the line of glyphs that stands against the bar, with its scripts."""
        top, bottom = sorted((bar.top, bar.top + way * 30))
        around = self._within(Box(bar.left, top, bar.right, bottom))
        gaps = {g: g.ink.top - bar.top if way > 0 else bar.top - g.ink.bottom for g in around}
        if not (close := [g for g in around if -0.5 < gaps[g] < 0.6 * g.size]):
            return []
        main = main_of(close)
        reach = {True: 0.15 * main.size, False: 0.6 * main.size}
        return [g for g in around if abs(g.baseline - main.baseline) < reach[g.size >= main.size]]

    def _within(self, box: Box) -> list[Glyph]:
        """Gives the free glyphs and the parts that have their middles in the box, from the left."""
        free = self._characters.near(Box(box.left, box.top - 4, box.right, box.bottom + 8))
        found = [*(g for g in free if g.indexes[0] not in self._taken), *self._parts]
        return sorted((g for g in found if box.holds(*middle_of(g))), key=attrgetter("left"))

    def _join(self, text: str, glyphs: list[Glyph], baseline: float, size: float = 0) -> Glyph:
        indexes = [index for glyph in glyphs for index in glyph.indexes]
        left, right = min(g.left for g in glyphs), max(g.right for g in glyphs)
        part = Glyph(text, indexes, left, right, baseline, size or glyphs[0].size, ink_of(glyphs))
        self._parts = [*(each for each in self._parts if each not in glyphs), part]
        self._taken.update(indexes)
        return part


def _is_piece(glyph: Glyph) -> bool:
    return glyph.text in _PIECES or glyph.text in "⎪⏐"


def _is_next_piece(above: Glyph, glyph: Glyph) -> bool:
    is_below = abs(above.left - glyph.left) < 1.5 and glyph.ink.top < above.ink.bottom + 3
    return is_below and (_is_piece(glyph) or glyph.text in "|‖")
