"""What lies over a page's content: links, filled form fields, comments, and marks that strike or cover."""

from collections.abc import Callable
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from typing import Any
from urllib.parse import quote

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from trotline.extract.pdf.geometry import Box, Comment, PageContent, Word
from trotline.extract.text import one_line

_MOST_ANNOTATIONS = 1000
_MOST_BOXES = 200
_SCHEMES = ("http://", "https://", "mailto:", "ftp://", "tel:")
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_ON_TEXT = (
    raw.FPDF_ANNOT_HIGHLIGHT,
    raw.FPDF_ANNOT_UNDERLINE,
    raw.FPDF_ANNOT_SQUIGGLY,
    raw.FPDF_ANNOT_STRIKEOUT,
)
_COVERING = (
    raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_INK,
    raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT,
    raw.FPDF_ANNOT_REDACT,
)  # fmt: skip


class Annotations:
    def __init__(self, pdf: pdfium.PdfDocument, page: pdfium.PdfPage, matrix: pdfium.PdfMatrix) -> None:
        self.covers: list[Box] = []
        self.struck: list[Box] = []
        self.lines: list[Box] = []
        self._links: list[tuple[str, Box]] = []
        self._values: list[tuple[str, Box]] = []
        self._comments: list[Comment] = []
        for index in range(min(raw.FPDFPage_GetAnnotCount(page), _MOST_ANNOTATIONS)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            try:
                self._read(pdf, annotation, _boxes(annotation, matrix))
            finally:
                raw.FPDFPage_CloseAnnot(annotation)

    def add_to(self, content: PageContent) -> None:
        for url, (left, top, right, bottom) in self._links:
            for word in content.words:
                if top <= word.baseline - 0.3 * word.size <= bottom:
                    overlap = min(right, word.right) - max(left, word.left)
                    if overlap > 0.5 * min(right - left, word.right - word.left):
                        word.link = url
        content.values = [_placed(text, box, content.words) for text, box in self._values]
        content.comments, content.struck = self._comments, self.struck

    def _read(self, pdf: pdfium.PdfDocument, annotation: Any, boxes: list[Box]) -> None:
        def entry(key: bytes) -> str:
            return _string(raw.FPDFAnnot_GetStringValue, annotation, key)

        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_LINK:
            self._links += [(url, box) for box in boxes] if (url := _address(pdf, annotation)) else []
        elif raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN or kind == raw.FPDF_ANNOT_POPUP:
            return  # A pop-up only shows another annotation's comment.
        elif kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT) and boxes[0].area < 4:
            return  # It has no room to show its text.
        elif kind == raw.FPDF_ANNOT_WIDGET:
            self._values += [(text, boxes[0])] if (text := _value(pdf, annotation)) else []
        elif (text := entry(b"Contents")) and entry(b"IT").lower() == "freetexttypewriter":
            self._values.append((text, boxes[0]))  # It fills in a form that has no fields.
        elif text:
            self._comments.append(Comment(text, entry(b"T"), boxes, kind in _ON_TEXT))
        self.covers += boxes * (kind in _COVERING)
        is_flat = kind == raw.FPDF_ANNOT_INK and boxes[0].bottom - boxes[0].top < 7
        self.lines += boxes * (is_flat or kind == raw.FPDF_ANNOT_LINE)
        self.struck += boxes * (kind == raw.FPDF_ANNOT_STRIKEOUT)


def _boxes(annotation: Any, matrix: pdfium.PdfMatrix) -> list[Box]:
    """A link or a highlight has one for each line that it is on."""
    boxes = []
    for index in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), _MOST_BOXES)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        boxes.append(Box(*matrix.on_rect(min(xs), min(ys), max(xs), max(ys))))
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    return boxes or [Box(*matrix.on_rect(rect.left, rect.bottom, rect.right, rect.top))]


def _address(pdf: pdfium.PdfDocument, annotation: Any) -> str:
    if not (action := raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))):
        return ""
    buffer = create_string_buffer(4096)
    raw.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
    url = quote(buffer.value.strip(), safe="%/:?#[]@!$&'()*+,;=")
    return url if url.lower().startswith(_SCHEMES) else ""


def _value(pdf: pdfium.PdfDocument, annotation: Any) -> str:
    pdf.init_forms()
    if not (form := pdf.formenv):
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if field in _TICKED:
        state = _string(raw.FPDFAnnot_GetStringValue, annotation, b"AS")
        return "[ ]" if state in ("", "Off") else "[x]"
    if field not in _WRITTEN or raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD:
        return ""
    # A choice stores a code, and shows a label.
    options = range(min(raw.FPDFAnnot_GetOptionCount(form, annotation), 500))
    chosen = [n for n in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, n)]
    labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, n) for n in chosen)
    return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    buffer = create_string_buffer(get(*arguments, None, 0))
    get(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return one_line(buffer.raw.decode("utf-16-le", "replace"))


def _placed(text: str, box: Box, words: list[Word]) -> Word:
    """On the line of its label, if that is beside it."""
    beside = [
        word for word in words if box.top < word.baseline - 0.3 * word.size < min(box.bottom, box.top + 24)
    ]
    label = min(beside, key=lambda word: max(box.left - word.right, word.left - box.right), default=None)
    baseline, size = (label.baseline, label.size) if label else (min(box.bottom - 2, box.top + 12), 10.0)
    return Word(text, box.left, min(box.right, box.left + 0.5 * size * len(text)), baseline, size)
