"""What a PDF says about itself: its bookmarks and its metadata."""

from contextlib import suppress
from datetime import date
from itertools import islice

import pypdfium2 as pdfium

from trotline.extract.document import Metadata
from trotline.extract.text import one_line

_MOST_BOOKMARKS = 3000
_LONGEST_LABEL = 24


def bookmarks(pdf: pdfium.PdfDocument) -> list[tuple[int, int, str]]:
    """Each one's page number, heading level and title."""
    found = []
    for bookmark in islice(pdf.get_toc(), _MOST_BOOKMARKS):
        with suppress(UnicodeDecodeError):
            target = bookmark.get_dest()
            if (
                target
                and (index := target.get_index()) is not None
                and (title := one_line(bookmark.get_title()))
            ):
                found.append((index + 1, min(bookmark.level + 2, 6), title[:300]))
    return found


def page_label(pdf: pdfium.PdfDocument, number: int) -> str:
    """Gives what the PDF says is printed on the page, if that is not its number."""
    with suppress(UnicodeDecodeError):
        label = one_line(pdf.get_page_label(number - 1)).replace("[", "(").replace("]", ")")[:_LONGEST_LABEL]
        return label if label != str(number) else ""
    return ""


def metadata(pdf: pdfium.PdfDocument) -> Metadata:
    def value(key: str) -> str:
        with suppress(UnicodeDecodeError):
            return one_line(pdf.get_metadata_value(key))
        return ""

    published = ""
    with suppress(ValueError):
        published = date.fromisoformat(value("CreationDate").removeprefix("D:")[:8]).isoformat()
    return Metadata(
        title=value("Title"), author=value("Author"), description=value("Subject"), published=published
    )
