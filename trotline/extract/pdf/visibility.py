"""Takes out the text that a person would not see: white, covered, blacked out, clipped or never painted.

Only a page with text that is in doubt is rendered, with that text and without it. A character that makes no
difference is hidden.
"""

from collections import defaultdict

from trotline.extract.pdf.camera import Camera, Shot
from trotline.extract.pdf.characters import Characters, Glyph
from trotline.extract.pdf.doubts import Doubt, Paints, doubt_of
from trotline.extract.pdf.geometry import BLACKED_OUT, Box, PageContent
from trotline.extract.pdf.graphics import Graphics, TextObject
from trotline.extract.pdf.parts import consecutive

_MOST_PICTURES = 2000
_MOST_PASSES = 4


def remove_hidden(
    characters: Characters, graphics: Graphics, camera: Camera, covers: list[Box], content: PageContent
) -> bool:
    """Says whether anything but punctuation was hidden. `covers` are the annotations that may hide some."""
    paints = Paints(graphics, covers, content.height)
    doubts: dict[Doubt, list[TextObject]] = defaultdict(list)
    for text in graphics.texts:
        if doubt := doubt_of(text, paints.at(text.box)):
            doubts[doubt].append(text)
    if not doubts:
        return False
    page = _Page(characters, camera, content)
    transcript = page.transcript(doubts, graphics)
    transcribed = {text.order for text in transcript}
    doubts = defaultdict(
        list, {key: [t for t in own if t.order not in transcribed] for key, own in doubts.items()}
    )
    hidden = dict.fromkeys(page.indexes_of(doubts["unpainted"] + doubts["tiny"]), " ")
    # A scan is rendered only if its text was painted, or if something other than the scan lies there.
    overlaid = [text for text in transcript if text.style.opacity or len(paints.at(text.box)) > 1]
    inkless = page.without_ink(overlaid + doubts["lettered"])
    # Painted text may show by itself, since what lies over it may be no scan but a clear picture.
    painted = [text for text in overlaid if text.style.opacity and not page.is_all_shown(text, inkless)]
    unseen = page.unseen([*painted, *doubts["covered"], *doubts["faint"]], graphics.texts)
    of_painted = set(page.indexes_of(painted))
    hidden |= {index: sign for index, sign in inkless.items() if index not in of_painted or index in unseen}
    hidden |= {index: sign for index, sign in unseen.items() if index not in of_painted}
    others = graphics.texts if BLACKED_OUT in hidden.values() else ()
    shown = [text.box for text in others if page.is_all_shown(text, hidden)]
    for index, stand_in in hidden.items():
        # White text on a dark ground often has a hidden copy as its shadow, and that is no black bar.
        is_shadow = stand_in == BLACKED_OUT and any(map(characters.glyph(index).ink.meets, shown))
        characters[index] = " " if is_shadow else stand_in
    for index in hidden:
        if any(characters[n].strip() for n in range(max(index - 2, 0), index)):
            characters.close_up(index)  # A correction's characters may alternate with the hidden ones.
    return any(characters.found[index] > " " and characters.found[index] not in ".,_…•" for index in hidden)


class _Page:
    def __init__(self, characters: Characters, camera: Camera, content: PageContent) -> None:
        self._characters, self._camera, self._content = characters, camera, content
        self._indexes = characters.by_text_object()
        self._whole = Box(0, 0, content.width, content.height)

    def indexes_of(self, texts: list[TextObject]) -> list[int]:
        return [index for text in texts for index in self._indexes.get(bytes(text.handle), ())]

    def is_all_shown(self, text: TextObject, hidden: dict[int, str]) -> bool:
        return bool(own := self.indexes_of([text])) and hidden.keys().isdisjoint(own)

    def transcript(self, doubts: dict[Doubt, list[TextObject]], graphics: Graphics) -> list[TextObject]:
        """Unseen text transcribes a scan if it lies on the scan, and outnumbers the text that is printed."""
        scan = [*self._content.images, *graphics.outlined_letters][:_MOST_PICTURES]
        pictures = [paint for paint in graphics.paints if paint.colour is None][:_MOST_PICTURES]
        texts = [text for text in doubts["unpainted"] + doubts["lettered"] if any(map(text.box.meets, scan))]
        texts += [
            text
            for text in (doubts["covered"] if self._content.pictured > 0.7 else ())
            if any(text.order < each.order and text.box.meets(each.box) for each in pictures)
        ]
        return texts if 2 * len(self.indexes_of(texts)) > sum(map(len, self._indexes.values())) else []

    def without_ink(self, texts: list[TextObject]) -> dict[int, str]:
        """This text stands for letters in a picture. A word is hidden if the page is plain where it lies."""
        runs = consecutive(sorted(self.indexes_of(texts)))
        words = [(run, box) for run in runs if (box := self._middle_of(run)).meets(self._whole)]
        if not words:
            return {}
        bare = self._camera.without_text(box for _, box in words)
        return {index: _stand_in(bare, box) for run, box in words if bare.is_plain(box) for index in run}

    def unseen(self, doubted: list[TextObject], everything: list[TextObject]) -> dict[int, str]:
        """Gives the index of each glyph that leaves no mark, with what a person sees in its place."""
        glyphs = map(self._characters.glyph, self.indexes_of(doubted))
        # One with no ink is in a font that this machine lacks, and so cannot be judged.
        cores = {g.indexes[0]: _core(g) for g in glyphs if g.ink.area and g.ink.meets(self._whole)}
        if not cores:
            return {}
        # PDFium gives text that is drawn twice only once, and the other copy may be the one that shows.
        copies = [text for text in everything if bytes(text.handle) not in self._indexes]
        bare, hidden = self._camera.without_text(cores.values()), {}
        for texts in _apart([text for text in doubted if bytes(text.handle) in self._indexes]):
            change = self._camera.change_by(texts + copies, [*cores.values()], bare)
            for index in self.indexes_of(texts):
                if index in cores and change.is_empty(cores[index]):
                    hidden[index] = _stand_in(bare, cores[index])
        return hidden

    def _middle_of(self, word: list[int]) -> Box:
        """OCR's fonts often have no shapes, so this goes by the baseline and not by the ink."""
        first, last = self._characters.glyph(word[0]), self._characters.glyph(word[-1])
        ends = (
            Box(g.left, g.baseline - 0.6 * g.size, g.right, g.baseline + 0.05 * g.size) for g in (first, last)
        )
        return Box.around(ends)


def _apart(texts: list[TextObject]) -> list[list[TextObject]]:
    """Texts that lie on one another are rendered apart, or the ink of one would vouch for the other."""
    passes: list[list[TextObject]] = []
    for text in sorted(texts, key=lambda text: text.box.top):
        inner = text.box.grown(-min(2, (text.box.bottom - text.box.top) / 3))
        free = (each for each in passes if not any(inner.meets(other.box) for other in each[-100:]))
        if (chosen := next(free, None)) is None and len(passes) < _MOST_PASSES:
            passes.append([])
        (chosen or passes[-1]).append(text)
    return passes


def _core(glyph: Glyph) -> Box:
    """A letter whose head or tail sticks out of a box is still covered."""
    left, top, right, bottom = glyph.ink
    high, low = max(top, glyph.baseline - 0.5 * glyph.size), min(bottom, glyph.baseline - 0.05 * glyph.size)
    if glyph.text.isalnum() and low - high > 1:
        return Box(left + 0.1 * (right - left), high, right - 0.1 * (right - left), low)
    return glyph.ink


def _stand_in(bare: Shot, box: Box) -> str:
    return BLACKED_OUT if bare.is_dark(box) else " "
