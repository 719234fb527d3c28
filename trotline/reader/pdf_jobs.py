"""What workers do for a PDF that is read part by part. PDFium is imported only there."""

from collections.abc import Mapping, Sequence

from msgspec import Raw
from msgspec.structs import replace

from trotline.document.leaves import Position
from trotline.document.writers.markdown import MARKDOWN
from trotline.extract.pdf import parts
from trotline.extract.pdf.geometry import Recognised
from trotline.extract.pdf.parts import Part
from trotline.paging.blocks import Cutter
from trotline.ranking.bm25 import bm25
from trotline.ranking.languages import guess_language, without_common_words
from trotline.ranking.terms import terms
from trotline.reader.matches import WEAKEST_SHARE
from trotline.reader.page import Page, file_in


def read_part(original: Raw, numbers: Sequence[int], recognised: Mapping[int, Recognised]) -> Part:
    from trotline.extract.pdf import opening

    return opening.read_part(file_in(original), numbers, recognised)


def page_labels(original: Raw, count: int) -> list[str]:
    """Gives none for a PDF whose pages have only their numbers."""
    from trotline.extract.pdf import opening

    labels = opening.page_labels(file_in(original), range(1, count + 1))
    return [label or str(number) for number, label in enumerate(labels, 1)] if any(labels) else []


def plain_texts(original: Raw, numbers: Sequence[int]) -> list[str]:
    from trotline.extract.pdf import opening

    return opening.plain_texts(file_in(original), numbers)


def render(original: Raw, number: int) -> tuple[float, int, int, bytes]:
    from trotline.extract.pdf import ocr

    return ocr.render(file_in(original), number)


def recognise(scan: tuple[float, int, int, bytes]) -> Recognised:
    from trotline.extract.pdf import ocr

    return ocr.recognise(ocr.Scan(*scan))


def with_part(page: Page, part: Part) -> Page:
    """It keeps its id. What was read keeps its place, so any cursor to it still works."""
    return replace(page.holding(parts.with_part(page.document, part)), id=page.id)


def only_pages(page: Page, numbers: Sequence[int]) -> Page:
    return page.holding(parts.only_pages(page.document, numbers))


def fills(page: Page, start: Position, max_tokens: int) -> bool:
    return (
        start.leaf < len(page.leaves)
        and Cutter(page.leaves, MARKDOWN).take(start, max_tokens).rest is not None
    )


def matching_pages(texts: dict[int, str], query: str) -> tuple[list[int], list[int]]:
    """The pages that have every word of the query, and the good ones that have some. The best come first."""
    language = guess_language(" ".join(text[:300] for text in [*texts.values()][:: len(texts) // 20 + 1]))
    wanted = terms(without_common_words(query, language) or query, language)
    words = {number: terms(text, language) for number, text in texts.items()}
    scores = dict(zip(texts, bm25(wanted, [*words.values()]), strict=True))
    best = sorted(filter(scores.__getitem__, texts), key=lambda number: -scores[number])
    exact = {number: None for number in best if set(wanted).issubset(words[number])}
    return [*exact], [n for n in best if n not in exact and scores[n] > WEAKEST_SHARE * scores[best[0]]]
