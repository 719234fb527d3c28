"""Turns local files into entries of the index. It runs in a worker."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pkgutil import resolve_name
from urllib.parse import unquote

from msgspec.structs import replace

from trotline.extract.content import recognise
from trotline.extract.document import Body, Document, Options
from trotline.extract.files import open_file
from trotline.extract.formats import SOURCE_CODE, Format
from trotline.failures import Failure, NeedsBrowser, NoDocument, NoText
from trotline.fetch.messages import Response
from trotline.local import files
from trotline.ranking.terms import terms
from trotline.reader.lines import Source, has_lines
from trotline.reader.page import Page
from trotline.sites.entries import MOST_PIECES, IndexedPage, Piece, entry_of
from trotline.sites.lookup import leaves_in
from trotline.workers.wire import pack

NO_TEXT = "no text"
_HEAD = 8192
_MOST_INNER_FILES = 200


def entries_of_files(paths: Sequence[str], limit: int, max_unpacked_bytes: int) -> list[IndexedPage]:
    entries = []
    for path in paths:
        try:
            entries.append(entry_of_file(files.read(path, limit), max_unpacked_bytes))
        except Failure as failure:
            entries.append(IndexedPage(problem=failure.kind))
    return entries


def may_have_text(path: str) -> bool:
    """Its start tells, so that a film or a photograph need not be read."""
    with files.opened(path) as file:
        head = file.read(_HEAD)
    if not head.strip() or head.startswith((b"PK", b"\xd0\xcf")) or b"%PDF-" in head:
        return True  # Only the whole file shows what it is.
    try:
        return recognise(head, "", "", 0)[0].name != "image"
    except NoDocument:
        return False


def entry_of_file(file: Response, max_unpacked_bytes: int) -> IndexedPage:
    try:
        form, body = recognise(file.body, "", file.url, max_unpacked_bytes)
        source = Source(file.body, file.url) if has_lines(form.name) else None
        if source and form is SOURCE_CODE:  # A definition's line is counted from the start of its piece.
            body = replace(body, text=source.text)
        document = Document() if form.name == "image" else form.read(body, Options())
    except (NoDocument, NoText, NeedsBrowser):
        return IndexedPage(problem=NO_TEXT)
    if document.pages and (document.pages.unread or document.pages.scans):
        return IndexedPage(needs_reader=True)
    entry = _entry(replace(document, holds_files=False), file.url)
    if source:
        entry = replace(entry, pieces=[*_with_lines(entry.pieces, source)])
    return _with_inner_files(entry, form, body, max_unpacked_bytes) if document.holds_files else entry


def entry_of_pdf(page: Page) -> IndexedPage:
    return _entry(page.document, page.url)


def _entry(document: Document, url: str) -> IndexedPage:
    """People name their files for what is in them, so a file is found by its name and its folder's too."""
    if (entry := entry_of(document, unquote(url), [])).problem:
        return IndexedPage(problem=NO_TEXT)
    names = terms(" ".join(unquote(url).split("/")[-2:]), entry.language)
    own = entry.title_terms.split()
    return replace(entry, title_terms=" ".join([*(each for each in names if each not in own), *own]))


def _with_lines(pieces: Sequence[Piece], source: Source) -> Iterator[Piece]:
    for piece in pieces:
        leaves = leaves_in(piece.leaves)
        if leaves[1:] and leaves[0].text.words == piece.section.rpartition(" > ")[2]:
            # The heading that a scrap is shown under is not on the line where the passage begins.
            is_repeated = not (leaves[0].within or leaves[0].level)
            piece = replace(piece, leaves=pack(leaves := leaves[is_repeated:]))
        lines = [line for leaf in leaves for _, _, line in source.places(leaf)]
        yield replace(piece, anchor=f"L{lines[0]}") if lines else piece


def _with_inner_files(entry: IndexedPage, form: Format, body: Body, room: int) -> IndexedPage:
    """The files of an archive or a message are further pieces of it, under their names."""
    listed = resolve_name(f"trotline.extract.{form.lister}")(body.data)
    pieces, is_cut = [*entry.pieces], entry.is_cut or len(listed) > _MOST_INNER_FILES
    for name, file in [*listed.items()][:_MOST_INNER_FILES]:
        inner = IndexedPage(is_cut=True)
        with suppress(Failure):
            if len(pieces) < MOST_PIECES and file.size <= room:
                inner = _inner_entry(form, body, name, room)
                room -= file.size
        pieces += inner.pieces
        is_cut |= inner.is_cut
    return replace(entry, pieces=pieces[:MOST_PIECES], is_cut=is_cut or len(pieces) > MOST_PIECES)


def _inner_entry(form: Format, container: Body, name: str, room: int) -> IndexedPage:
    try:
        kind, body = open_file(form.name, container.data, container.url, name, room)
        document = Document() if kind.name == "image" else kind.read(body, Options())
    except (NoDocument, NoText, NeedsBrowser):
        return IndexedPage()
    if document.pages and not document.blocks:
        return IndexedPage(is_cut=True)
    entry = entry_of(document, name, [])
    fragment, own = body.url.partition("#")[2], " ".join(terms(name, entry.language))
    pieces = [
        replace(
            piece,
            anchor="#".join(filter(None, [fragment, piece.anchor])),
            section=" > ".join(filter(None, [name, piece.section])),
            section_terms=f"{own} {piece.section_terms}",
        )
        for piece in entry.pieces
    ]
    return replace(entry, pieces=pieces)
