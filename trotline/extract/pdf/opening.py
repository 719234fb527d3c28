"""Opens a PDF. A short one is read at once, and a long one part by part, as its pages are wanted."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from trotline.extract.document import Body, Document, Options, Pages
from trotline.extract.pdf.about import bookmarks, metadata, page_label
from trotline.extract.pdf.accents import without_accents
from trotline.extract.pdf.encodings import is_legible
from trotline.extract.pdf.geometry import Recognised
from trotline.extract.pdf.pages import read_pages
from trotline.extract.pdf.parts import PART_PAGES, Part, has_ocr, has_text, with_part
from trotline.failures import UnsupportedType

_SAMPLED = 30


@contextmanager
def opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    try:
        with closing(pdfium.PdfDocument(data)) as pdf:
            pdf.init_forms()
            yield pdf
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        cause = "the PDF is locked with a password" if is_locked else "the PDF is damaged or incomplete"
        raise UnsupportedType(cause, "Try another copy") from None


def read_pdf(body: Body, options: Options) -> Document:
    with opened(body.data) as pdf:
        digest = hashlib.blake2b(body.data, digest_size=20).hexdigest()
        pages = Pages(digest, len(pdf), tuple(range(1, len(pdf) + 1)))
        document = Document(metadata=metadata(pdf), pages=pages, bookmarks=tuple(bookmarks(pdf)))
        if len(pdf) > PART_PAGES:
            return document
        part = read_pages(pdf, pages.wanted, {}, has_ocr=has_ocr())
        # One with no text is refused only when its text is wanted, since its pages can still be shown.
        return with_part(document, part) if has_text(part.blocks) else document


def read_part(data: bytes, numbers: Sequence[int], recognised: Mapping[int, Recognised]) -> Part:
    with opened(data) as pdf:
        return read_pages(pdf, numbers, recognised, has_ocr=has_ocr())


def page_labels(data: bytes, numbers: Sequence[int]) -> list[str]:
    with opened(data) as pdf:
        return [page_label(pdf, number) for number in numbers]


def plain_texts(data: bytes, numbers: Sequence[int]) -> list[str]:
    """Each page's text as it is drawn, which is many times quicker to get than its layout."""
    texts = dict.fromkeys(numbers, "")
    with opened(data) as pdf:
        for number in numbers:
            with (
                suppress(pdfium.PdfiumError),
                closing(pdf[number - 1]) as page,
                closing(page.get_textpage()) as text,
            ):
                texts[number] = _plain_text(text)
    return list(texts.values())


def _plain_text(page: pdfium.PdfTextPage) -> str:
    """A page that has only a font's bare codes has no text to search."""
    text, count = page.get_text_range(errors="replace"), page.count_chars()
    sample = range(0, count, count // _SAMPLED + 1)
    is_bare = 2 * sum(raw.FPDFText_HasUnicodeMapError(page, index) == 1 for index in sample) > len(sample)
    return (
        ""
        if is_bare and not is_legible(text)
        else without_accents(text.replace("\ufffe", "").replace("\x02", ""))
    )
