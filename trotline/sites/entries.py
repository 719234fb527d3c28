"""What the index keeps of a page: its sections in pieces, and their terms. It runs in a worker."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from hashlib import blake2b
from itertools import islice

import msgspec

from trotline.document.blocks import Block, Code, Paragraph
from trotline.document.leaves import Leaf, leaves_of
from trotline.document.text import Text
from trotline.document.writers.plain import PLAIN
from trotline.extract.document import Document
from trotline.ranking.languages import guess_language, is_foreign
from trotline.ranking.terms import terms
from trotline.reader.operations import OPERATION_LEVEL, sections_of, texts_in
from trotline.reader.passages import Passage, rejoined, split_passages
from trotline.reader.sections import anchors_to
from trotline.sites.asides import is_book_index, is_index, is_listing, is_scrap
from trotline.sites.discovery import Lead
from trotline.sites.grouping import PIECE_CHARACTERS, grouped
from trotline.sites.labels import begun_in, defined_in, short_label
from trotline.sites.names import ASIDE_TERM, NAME, Claim, parts_of, terms_of
from trotline.sites.operations import API_TERM, name_terms, opening_of
from trotline.sites.sources import stretches_of
from trotline.sites.symbols import Symbol, symbols_in
from trotline.sites.tidying import tidied
from trotline.sites.traps import without_numbers
from trotline.workers.wire import pack

MOST_PIECES = 4096
_PASSAGE_TOKENS = 240
_SUMMARY_CHARACTERS = 700
_FIRST_LEAVES = 200
_SUMMARY_WEIGHT = 3
_SECTION_CHARACTERS = 300
_HEADING_CHARACTERS = 120


class Piece(msgspec.Struct, frozen=True, array_like=True):
    anchor: str
    section: str
    leaves: bytes
    """They are packed, so that the server need not decode them."""
    section_terms: str
    """They end with the terms for the names that it defines."""
    text_terms: str


class IndexedPage(msgspec.Struct, frozen=True, kw_only=True):
    leads: list[Lead] = []
    problem: str = ""
    """The kind of failure that kept it from being read, or `noindex`. Its links still count."""
    needs_reader: bool = False
    """Its text needs the browser, its frames, or a PDF's later pages."""
    title: str = ""
    title_terms: str = ""
    language: str = "en"
    pieces: list[Piece] = []
    summary: str = ""
    """What its vector is made from."""
    digest: str = ""
    """The same for a page under another address."""
    rough_digest: str = ""
    """The same for pages that differ only in numbers and dates."""
    is_cut: bool = False


def entry_of(document: Document, url: str, leads: list[Lead]) -> IndexedPage:
    if document.picture or not document.blocks:
        return IndexedPage(leads=leads, problem="unsupported_type")
    leaves = leaves_of(document.blocks)
    # A specification repeats its shared schemas, so its own text is far shorter and changes whenever they do.
    plain = PLAIN.write(leaves[:_FIRST_LEAVES]) + document.data if document.is_api else PLAIN.write(leaves)
    language = guess_language(plain) if is_foreign(plain) else "en"
    headings = [" ".join(leaf.text.words.split()) for leaf in leaves if leaf.level]
    title = (document.metadata.title or next(iter(headings), "") or url.rpartition("/")[2])[:200]
    found = _api_pieces(document.blocks, language) if document.is_api else _pieces(leaves, language, title)
    kept = list(islice(found, MOST_PIECES))
    pieces = [piece for piece, _ in kept]
    opening = " ".join(text for _, text in kept[:2])[: _SUMMARY_CHARACTERS // 2]
    return IndexedPage(
        leads=leads,
        title=title,
        title_terms=" ".join([*terms(title, language), *[API_TERM] * document.is_api]),
        language=language,
        pieces=pieces,
        summary=f"{title}. {opening} {'; '.join(headings[1:])}"[:_SUMMARY_CHARACTERS],
        digest=_digest(title + plain),
        rough_digest=_digest(title + plain if document.is_api else without_numbers(title + plain)),
        is_cut=len(pieces) == MOST_PIECES
        or document.is_partial
        or document.holds_files
        or bool(document.pages and (document.pages.unread or document.pages.scans)),
    )


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def _pieces(leaves: Sequence[Leaf], language: str, title: str = "") -> Iterator[tuple[Piece, str]]:
    """Each comes with its text. A name goes to the first piece that reaches the leaf which defines it."""
    if len(leaves) == 1 and isinstance(code := leaves[0].block, Code) and (symbols := symbols_in(code)):
        yield from _source_pieces(code, symbols, language)
        return
    leaves, is_aside = tidied(leaves), is_listing(leaves) or is_book_index(leaves)
    defined = [] if is_aside else sorted(defined_in(leaves, title).items(), reverse=True)
    for first, group in grouped(split_passages(leaves, _PASSAGE_TOKENS, PIECE_CHARACTERS), leaves):
        marks = [ASIDE_TERM] * is_aside
        while defined and defined[-1][0] <= group[-1].leaf:
            marks += defined.pop()[1]
        yield _piece(first, group, leaves, language, marks), " ".join(each.text for each in group)


def _source_pieces(code: Code, symbols: Sequence[Symbol], language: str) -> Iterator[tuple[Piece, str]]:
    for text, owner, marks in stretches_of(code.text.words, symbols):
        section, leaves = _section([*owner]), pack([Leaf(Code(Text(text), code.language))])
        section_terms = " ".join([*terms(section, language), ASIDE_TERM, *marks])
        yield Piece("", section, leaves, section_terms, " ".join(terms(text, language))), text


def _api_pieces(blocks: Sequence[Block], language: str) -> Iterator[tuple[Piece, str]]:
    """An operation or a schema is one piece, which shows its start and is found by any of its words."""
    stems = cache(partial(terms, language=language))
    for section in sections_of(blocks):
        leaves = leaves_of(blocks[section.start : section.end])
        if section.level < OPERATION_LEVEL:
            yield from _pieces(leaves, language) if leaves[1:] else ()
            continue
        title = terms(f"{section.title} {section.summary} {section.identity}", language)
        title += name_terms(section.title, section.identity, section.summary) if section.method else []
        if NAME.fullmatch(name := section.identity if section.method else section.title):
            title += terms_of(parts_of(name), Claim.CODE)
        words = {term for text in set(texts_in(leaves)) for term in stems(text)}
        # Long operations must not lose to short ones, so a word counts once unless it is in the title.
        text_terms = " ".join([*terms(section.summary, language) * _SUMMARY_WEIGHT, *sorted(words)])
        shown, anchor = [*opening_of(leaves[1:] or leaves)], anchors_to(leaves[:1]).get(0, "")
        yield Piece(anchor, section.title[:300], pack(shown), " ".join(title), text_terms), section.summary


def _piece(
    first: Passage, passages: list[Passage], leaves: Sequence[Leaf], language: str, marks: list[str]
) -> Piece:
    own = list(rejoined(leaves, passages))
    text = PLAIN.write(own)
    marks = [*marks, *([ASIDE_TERM] if ASIDE_TERM in marks or is_index(own, text) else begun_in(own))]
    if is_scrap(text) and not own[0].level and first.definition is None:
        # Alone it would say nothing, so it is shown under its heading.
        own[:0] = [Leaf(Paragraph(leaves[n].text)) for n in first.above if leaves[n].level][-1:]
    owners = [short_label(leaves[scope.start].text.words) for scope in leaves[first.leaf].definitions[:-1]]
    headings = first.heading.split("\n")
    # The owners' words are left out, or a scrap such as a return type would outrank its function.
    section_terms = " ".join([*terms(_section([*headings, first.term]), language), *sorted(set(marks))])
    section = _section([*headings, *owners, first.term])
    return Piece(first.anchor, section, pack(own), section_terms, " ".join(terms(text, language)))


def _section(headings: list[str]) -> str:
    """A long path loses its middle, since the last heading says the most."""
    kept = [each[:_HEADING_CHARACTERS] for each in headings if each]
    while len(" > ".join(kept)) > _SECTION_CHARACTERS and len(kept) > 2:
        kept[1 : 3 if kept[1] == "…" else 2] = ["…"]
    return " > ".join(kept)
