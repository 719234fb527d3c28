"""Reads a page as a person sees it: its words, its drawn lines, and what was written over it."""

from contextlib import closing

import pypdfium2 as pdfium

from trotline.extract.document import Flaw
from trotline.extract.pdf.about import page_label
from trotline.extract.pdf.accents import join_accents
from trotline.extract.pdf.annotations import Annotations
from trotline.extract.pdf.camera import Camera
from trotline.extract.pdf.characters import Characters
from trotline.extract.pdf.direction import words_from_runs
from trotline.extract.pdf.encodings import decode
from trotline.extract.pdf.fonts import Styles
from trotline.extract.pdf.formulas import join_formulas
from trotline.extract.pdf.geometry import UNKNOWN, PageContent, Word
from trotline.extract.pdf.graphics import Graphics
from trotline.extract.pdf.spacing import join_spaced_letters
from trotline.extract.pdf.strikes import strike_out
from trotline.extract.pdf.visibility import remove_hidden

_STRAY_CHARACTERS = 80
"""A scan may have this much real text, such as a stamp or a page number."""
_MOST_UNKNOWN = 0.2
"""A page with a larger share of characters that have no meaning is better read by OCR."""


def read_content(pdf: pdfium.PdfDocument, page: pdfium.PdfPage, number: int) -> PageContent:
    styles = Styles()
    with closing(page.get_textpage()) as text_page:
        characters = Characters(page, text_page, styles)
        _, _, width, height = characters.matrix.on_rect(*page.get_bbox())
        content = PageContent(number, width, height, label=page_label(pdf, number))
        graphics = Graphics(page, characters.matrix, content, styles)
        annotations = Annotations(pdf, page, characters.matrix)
        decode(characters, styles.faces)
        camera = Camera(page, characters.matrix, graphics.texts)
        if remove_hidden(characters, graphics, camera, annotations.covers, content):
            content.flaws.add("hidden")
        content.flaws |= _lacks(" ".join(characters.text.split()), graphics, content)
        join_spaced_letters(characters)
        join_accents(characters)
        parts = join_formulas(characters, content)
        strike_out(characters, camera, annotations.struck, [*annotations.lines, *graphics.slashes], content)
        content.words = _seen(characters.words() + parts, width, height)
    if characters.has_right_to_left:
        content.words = words_from_runs(content.words)
    if "garbled" in content.flaws:
        content.words = _without_runs_of_unknown(content.words)
    annotations.add_to(content)
    return content


def _lacks(text: str, graphics: Graphics, content: PageContent) -> set[Flaw]:
    """Says why the page's text is not what the page says."""
    unknown = text.count(UNKNOWN)
    if unknown > max(_MOST_UNKNOWN * len(text), 8):
        return {"garbled"}
    letters, typed = graphics.outlined_letters, sum(each.box.area for each in graphics.texts)
    if 2 * len(letters) > len(text) or 4 * sum(box.area for box in letters) > typed > 0:
        return {"outlined"}
    if len(text) <= _STRAY_CHARACTERS and content.pictured > (0.7 if text else 0.05):
        return {"scanned"}
    return {"signs"} if unknown else set()


def _without_runs_of_unknown(words: list[Word]) -> list[Word]:
    """One sign after a known word shows where the text that could not be read begins."""
    is_known = [word.text != UNKNOWN for word in words]
    return [word for word, *known in zip(words, is_known, [False, *is_known], strict=False) if any(known)]


def _seen(words: list[Word], width: float, height: float) -> list[Word]:
    """Without words that are off the page, or drawn again for a bold face or a shadow."""
    kept: list[Word] = []
    earlier: dict[str, list[Word]] = {}
    for word in words:
        if not (word.right > 0 and word.left < width and 0 < word.baseline < height + word.size):
            continue
        alike = earlier.setdefault(word.text, [])
        near = 0.15 * word.size
        for other in alike[-20:]:
            if -near < other.left - word.left < near and -near < other.baseline - word.baseline < near:
                other.bold = True
                break
        else:
            alike.append(word)
            kept.append(word)
    return kept
