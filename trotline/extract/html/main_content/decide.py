"""From each passage's chance to which passages stay."""

from collections import Counter, defaultdict

from trotline.extract.html.main_content import (
    generators,
    guard,
    inserts,
    landmarks,
    manuals,
    products,
    records,
    structure,
    tables,
)
from trotline.extract.html.main_content.features import Survey
from trotline.extract.html.main_content.hints import FAMILY, FURNITURE
from trotline.extract.html.main_content.layout import Layout
from trotline.extract.html.main_content.page_kind import Kinds
from trotline.extract.html.main_content.side_notes import keep_side_notes
from trotline.extract.html.main_content.teasers import drop_teasers

_MOST_PLAIN_LABELS = 10
_SHORTEST_REPEAT = 50
_TINY_PAGE = 600
_CONTENT = FAMILY["main"] | FAMILY["article"]


def decide(
    layout: Layout, page: Survey, chances: list[float], kinds: Kinds, is_manual: bool, declares_product: bool
) -> list[bool]:
    is_product = products.is_product(kinds, declares_product)
    if is_product:
        chances = products.favour_the_product(layout, page, chances)
    chances = landmarks.doubt_surroundings(layout, page, chances)
    threshold = _best_threshold(chances, page.sizes)
    kept = [chance >= threshold for chance in chances]
    has_repeats = False
    if _is_plain(page) and any(plain := _all_but_furniture(layout, page, kept, chances)):
        kept = plain
    elif has_repeats := kinds.prose + kinds.forum < 0.5:
        _drop_repeats(layout, page, kept)
    is_listing = not is_product and kinds.listing > 0.5
    # A long description makes a product look like an article.
    is_for_sale = is_product or (declares_product and not is_listing)
    if is_for_sale:
        products.keep_price(layout, page, kept)
    elif is_listing:
        records.complete_records(layout, page, kept)
    landmarks.keep_single_piece(layout, page, kept, chances, kinds)
    if kinds.prose > 0.5:
        landmarks.keep_paragraphs(layout, page, kept, chances)
    if is_for_sale:
        records.complete_records(layout, page, kept, only_priced=True)
    is_marked = generators.keep_documents(layout, page, kept)
    if kinds.documentation > 0.3:
        structure.close_gaps(layout, page, kept, chances)
    if is_manual and not is_marked:
        manuals.keep_manual(layout, page, kept)
    manuals.keep_contents(layout, page, kept, is_manual)
    guard.fill_index_page(layout, page, kept)
    if is_forum := kinds.forum > 0.5:
        structure.keep_short_replies(page, kept)
    structure.keep_inserts(layout, page, kept)
    structure.keep_lists_whole(layout, page, kept, kinds.prose > 0.5)
    inserts.keep_link_sections(layout, page, kept)
    tables.keep_tables(layout, page, kept, is_forum)
    inserts.keep_callouts(layout, page, kept)
    keep_side_notes(layout, page, kept)
    inserts.keep_marked(layout, page, kept)
    structure.keep_authors(layout, page, kept, is_forum)
    structure.keep_headings(layout, page, kept)
    if kinds.prose > 0.5:
        guard.fill_sections(layout, page, kept)
    if kinds.article > 0.5 and not is_manual:
        drop_teasers(layout, kept)
    if has_repeats and not is_manual:
        _drop_repeats(layout, page, kept)
    landmarks.keep_headline(layout, page, kept, kinds)
    return kept


def _best_threshold(chances: list[float], sizes: list[int]) -> float:
    """The lowest chance worth keeping, if the aim is the highest expected F1. The likeliest always stays."""
    expected = sum([chance * size for chance, size in zip(chances, sizes, strict=True)])
    shared = taken = best = 0.0
    threshold = 0.0
    for chance, size in sorted(zip(chances, sizes, strict=True), reverse=True):
        shared += chance * size
        taken += size
        if (fit := shared / (taken + expected)) > best:
            best, threshold = fit, chance
    return min(threshold, 0.5)


def _drop_repeats(layout: Layout, page: Survey, kept: list[bool]) -> None:
    """Shops and landing pages hold the same text once for each size of screen.

    But two records that say the same thing, such as jobs with one summary, each keep it.
    """
    places: defaultdict[str, list[int]] = defaultdict(list)
    for index, each in enumerate(layout.passages):
        if kept[index] and len(each.text) >= _SHORTEST_REPEAT and each.tag != "pre":
            places[each.text].append(index)
    if not (repeated := [each for each in places.values() if len(each) > 1]):
        return
    holders = records.record_texts(layout, page)
    for first, *later in repeated:
        seen = {holders.get(first)}
        for index in later:
            kept[index] = page.patterns[index] == page.patterns[first] and holders.get(index) not in seen
            seen.add(holders.get(index))


def _is_plain(page: Survey) -> bool:
    """Whether the page is tiny or has hardly any styling hooks, so that its markup means what it says."""
    if sum(page.sizes) < _TINY_PAGE:
        return True
    classes = {label.partition("#")[0] for label in page.boxes_by_label}
    return sum(len(label.split(None, 1)) > 1 for label in classes) <= _MOST_PLAIN_LABELS


def _all_but_furniture(layout: Layout, page: Survey, scored: list[bool], chances: list[float]) -> list[bool]:
    families = [page.families[each.box] for each in layout.passages]
    marked = any(bits & _CONTENT and keep for bits, keep in zip(families, scored, strict=True))
    first, furniture = scored.index(True), FURNITURE & ~_misnomers(layout, families)
    kept = []
    for index, (each, bits) in enumerate(zip(layout.passages, families, strict=True)):
        if bits & furniture or each.controls > len(each.text) / 2:
            is_sure = chances[index] > 0.8 or (scored[index] and page.sizes[index] > 200)
            kept.append(is_sure and each.linked < len(each.text) / 2)
        elif marked:
            kept.append(scored[index] or bool(bits & _CONTENT) or each.tag == "h1")
        elif bits & FAMILY["header"]:
            kept.append(scored[index] or each.tag == "h1")
        else:
            kept.append(scored[index] or index >= first or each.linked < 0.8 * len(each.text))
    return kept


def _misnomers(layout: Layout, families: list[int]) -> int:
    """The families that most of an article's own text is in. They cannot mean furniture on this page."""
    amounts: Counter[int] = Counter()
    for each, bits in zip(layout.passages, families, strict=True):
        if bits & _CONTENT:
            amounts[bits] += max(0, len(each.text) - each.linked)
    return sum(
        bit
        for bit in FAMILY.values()
        if sum([amount for bits, amount in amounts.items() if bits & bit]) > 0.75 * amounts.total()
    )
