"""Has anydoc read a corrected document, and writes what it gives as HTML for the renderer of pages."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from typing import TYPE_CHECKING
from urllib.parse import quote

from msgspec.structs import replace

from trotline.extract.document import Body, Document, Metadata, Options
from trotline.extract.html.blocks.render import render
from trotline.extract.html.details import links_in
from trotline.extract.html.parsing import parse
from trotline.extract.office.package import damaged, locked
from trotline.extract.office.xml_parts import Parts
from trotline.failures import TooLarge, UnsupportedType

if TYPE_CHECKING:
    import anydoc

# anydoc has no raised or lowered text, so private characters carry these through it.
RAISED, LOWERED = "\U0010ff00{}\U0010ff01", "\U0010ff02{}\U0010ff03"
_POSITION_TAGS = {0x10FF00: "<sup>", 0x10FF01: "</sup>", 0x10FF02: "<sub>", 0x10FF03: "</sub>"}
_NO_POSITIONS = dict.fromkeys(_POSITION_TAGS)
_SEAM = re.compile(r"</(su[bp])><\1>")
_SYMBOL_CODE = re.compile("[\uf020-\uf0ff]")
_SLIDE = re.compile(r"Slide (\d+)")
_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)


@contextmanager
def bounded_nesting() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise TooLarge("the document nests its content too deeply", "Try another copy") from None


def converted(parts: Parts, form: "anydoc.Format") -> str:
    return written(parts.repacked(), form)


def written(data: bytes, form: "anydoc.Format") -> str:
    return _Writer(_parsed(data, form), has_slides=form in ("ppt", "pptx", "odp")).html()


def _parsed(data: bytes, form: "anydoc.Format") -> "anydoc.Document":
    try:
        import anydoc
    except ImportError:
        raise UnsupportedType(
            f"reading {form.upper()} needs the package firecrawl-anydoc, which is missing here "
            "(it has no wheel for some platforms, such as Windows on ARM)",
            "Try a copy as PDF, or run Trotline on an x86-64 Python",
        ) from None
    try:
        return anydoc.to_document(data, form)
    except anydoc.EncryptedError:
        raise locked() from None
    except anydoc.ResourceLimitError as error:
        raise TooLarge(
            f"the document is past a fixed limit of its reader ({error.limit})",
            "Find a smaller version of it",
        ) from None
    except anydoc.ConvertError:
        raise damaged() from None


def appendix(title: str, lines: Sequence[str]) -> str:
    """For text that stands outside the body, such as comments."""
    items = "".join(f"<li>{escape(line).translate(_NO_POSITIONS)}</li>" for line in lines)
    return f"<h2>{title}</h2><ul>{items}</ul>" if items else ""


def of_old_format(html: str, faults: list[str], metadata: Metadata, body: Body, options: Options) -> Document:
    """`faults` say what the converter may have got wrong in this file."""
    html, symbols = _SYMBOL_CODE.subn("\ufffd", html)
    faults = faults + ["symbols of an unknown font are given as \ufffd"] * bool(symbols)
    warning = f"In this old format, {'; '.join(faults)}. For an exact reading, find a copy as PDF."
    return document_of(html, metadata, [warning] * bool(faults), body, options)


def image_words(description: str) -> str:
    description = " ".join(description.split())
    is_useful = description and ";base64," not in description
    return f" (Image: {description}) " if is_useful else " (Image) "


def document_of(html: str, metadata: Metadata, warnings: list[str], body: Body, options: Options) -> Document:
    tree = parse(f"<!doctype html><body>{html}")
    roots = [tree.body] if tree.body else []
    url = body.url.partition("#")[0]
    if not (blocks := tuple(render(roots, url))):
        raise UnsupportedType(
            " ".join(["the document has no visible text.", *warnings]), "Try another source"
        )
    document = Document(metadata=metadata, blocks=blocks, warnings=tuple(warnings))
    if options.details:
        return replace(document, links=links_in(roots, url))
    return document


class _Writer:
    def __init__(self, document: "anydoc.Document", *, has_slides: bool = False) -> None:
        self._document = document
        self._has_slides = has_slides
        self._notes = {note.id: note for note in document.notes}
        self._numbers: dict[str, int] = {}
        self._cited: list[str] = []

    def html(self) -> str:
        pieces = [self._blocks(self._document.blocks)]
        # Only cited notes, as the others belong to deleted or hidden text. A note may cite another.
        for number, name in enumerate(self._cited, 1):
            pieces.append(f'<div id="footnote-{number}">{self._blocks(self._notes[name].blocks)}</div>')
        return _SEAM.sub("", "".join(pieces))

    def _blocks(self, blocks: "Sequence[anydoc.Block] | None") -> str:
        return "".join(map(self._block, blocks or ()))

    def _block(self, block: "anydoc.Block", label: str = "") -> str:
        match block.kind:
            case "heading":
                return self._heading(block, label)
            case "paragraph":
                return f"<p>{label}{self._inlines(block.content)}</p>"
            case "list" if (items := block.list) is not None:
                return label + self._list(items)
            case "table" if (table := block.table) is not None:
                return label + self._table(table)
            case "block_quote":
                inside = self._blocks(block.blocks)
                return f"{label}<blockquote>{'Speaker notes:' * self._has_slides}{inside}</blockquote>"
            case "code_block":
                return f"{label}<pre>{escape(block.text or '').translate(_NO_POSITIONS)}</pre>"
            case "math":
                return f'<p>{label}<span data-tex="display">{escape(block.text or "")}</span></p>'
        return f"{label}<hr>"

    def _heading(self, block: "anydoc.Block", label: str) -> str:
        anchor = (block.anchor or "").translate(_NO_POSITIONS)
        if self._has_slides and (slide := _SLIDE.match(anchor)):
            anchor = f"slide-{slide[1]}"
        tag = f"h{min(max(block.level or 1, 1), 6)}"
        return f'<{tag} id="{escape(anchor)}">{label}{self._inlines(block.content)}</{tag}>'

    def _list(self, source: "anydoc.List") -> str:
        """Markdown counts only as `1.`, so any other label is written out, after a bullet."""
        items = [(item.marker_label, item.blocks) for item in source.items]
        if len(items) == 1 and all(block.kind == "list" for block in items[0][1]):
            return self._blocks(items[0][1])  # A level that was skipped.
        # OpenDocument numbers some headings by putting them in a list.
        is_outline = all(_leads_to_heading(blocks) for _, blocks in items)
        is_plain = source.marker == "decimal" and not is_outline and not any(label for label, _ in items)
        written: list[str] = []
        for number, (label, blocks) in enumerate(items, source.start):
            if written and source.marker == "bullet" and blocks and blocks[0].kind == "list":
                written[-1] += self._blocks(blocks)  # Impress wraps a deeper level in an item of its own.
                continue
            if not blocks:
                written.append("")
                continue
            is_labelled = not is_plain and source.marker != "bullet" and blocks[0].kind != "list"
            prefix = f"{escape(label or _label(source.marker, number))} " if is_labelled else ""
            written.append(self._block(blocks[0], prefix) + self._blocks(blocks[1:]))
        if is_outline:
            return "".join(written)
        inside = "".join(f"<li>{each}</li>" for each in written)
        return f'<ol start="{source.start}">{inside}</ol>' if is_plain else f"<ul>{inside}</ul>"

    def _table(self, table: "anydoc.Table") -> str:
        rows = [[cell for slot in row if (cell := slot.cell)] for row in table.grid]
        if table.kind == "layout" or all(len(row) < 2 for row in rows):
            return "".join(self._blocks(cell.blocks) for row in rows for cell in row)
        header_rows = _header_rows(rows, table.header_rows)
        written = []
        for number, row in enumerate(rows):
            tag = "th" if number < header_rows else "td"
            cells = (
                f'<{tag} colspan="{cell.col_span}" rowspan="{cell.row_span}">'
                f"{self._blocks(cell.blocks)}</{tag}>"
                for cell in row
            )
            written.append(f"<tr>{''.join(cells)}</tr>")
        return (
            f"<table><thead>{''.join(written[:header_rows])}</thead>{''.join(written[header_rows:])}</table>"
        )

    def _inlines(self, inlines: "Sequence[anydoc.Inline] | None") -> str:
        """Programs split words into runs at will, so neighbours with the same markup are joined."""
        pieces: list[str] = []
        last = ("", "")
        for inline in inlines or ():
            if (around := _tags_around(inline)) != last:
                pieces += last[1], around[0]
                last = around
            pieces.append(self._inline(inline))
        return "".join(pieces) + last[1]

    def _inline(self, inline: "anydoc.Inline") -> str:
        match inline.kind:
            case "text":
                return escape(inline.text or "").translate(_POSITION_TAGS)
            case "link":
                return self._inlines(inline.content)
            case "image":
                return escape(image_words(inline.alt or ""))
            case "anchor":
                return f'<span id="{escape(inline.anchor or "")}"></span>'
            case "note_ref" if (name := inline.note_id or "") in self._notes:
                if name not in self._numbers:
                    self._cited.append(name)
                number = self._numbers.setdefault(name, len(self._cited))
                return f'<a href="#footnote-{number}">{number}</a>'
            case "line_break":
                return "<br>"
            case "math":
                return f'<span data-tex="inline">{escape(inline.text or "")}</span>'
            case "checkbox":
                return "☒" if inline.checked else "☐"
        return ""


def _header_rows(rows: "list[list[anydoc.Cell]]", declared: int) -> int:
    """A second row is a header only if all its cells name the columns that the first row groups."""
    groups = sum(cell.col_span for cell in rows[0] if cell.col_span > 1 and cell.row_span == 1)
    is_grouped = len(rows) > 2 and len(rows[1]) == groups > 0 and all(cell.row_span <= 2 for cell in rows[0])
    return max(declared, 2 if is_grouped and any(cell.row_span == 2 for cell in rows[0]) else 1)


def _tags_around(inline: "anydoc.Inline") -> tuple[str, str]:
    if target := inline.target:
        address = f"#{quote(target.value)}" if target.kind == "anchor" else target.value
        return f'<a href="{escape(address)}">', "</a>"
    if not (style := inline.style):
        return "", ""
    marks = (("b", style.bold), ("i", style.italic), ("s", style.strike), ("code", style.code))
    tags = [tag for tag, is_on in marks if is_on]
    return "".join(f"<{tag}>" for tag in tags), "".join(f"</{tag}>" for tag in reversed(tags))


def _leads_to_heading(blocks: "Sequence[anydoc.Block]") -> bool:
    if blocks and (inner := blocks[0].list) is not None:
        return any(_leads_to_heading(item.blocks) for item in inner.items[:1])
    return bool(blocks) and blocks[0].kind == "heading"


def _label(marker: str, number: int) -> str:
    if marker == "decimal" or not 0 < number < 4000:
        return f"{number}."
    if marker.endswith("alpha"):
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    else:
        text = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
    return f"{text.upper() if marker.startswith('upper') else text}."
