"""Tells the author's notes in the margin from a site's sidebars, since both are often an `aside`."""

import re
from functools import cache

from trotline.extract.html.main_content.features import STOPS, Survey
from trotline.extract.html.main_content.hints import FAMILY, FURNITURE, read_label
from trotline.extract.html.main_content.landmarks import content_box
from trotline.extract.html.main_content.layout import Box, Layout
from trotline.extract.html.nearby import opening_text

_NOTE = re.compile(
    r"(?<!has-)(?<!with-)(?:(?:side|margin(?:al)?)[-_]?note|column-margin(?!-))|^\S+ (?:note|doc-footnote) "
    r"| margin sidebar| sidebar margin|^aside .*(?:margin[ #]|note(?!b)|annotation)|^d-aside"
)
_APART = (FURNITURE & ~FAMILY["aside"]) | sum(
    FAMILY[name] for name in ("comments", "form", "byline", "card", "product", "reviews", "signature")
)
_NUMBER = re.compile(r"[\[(]? ?(\d{1,3}|[*†‡]+)(?!\w)")


def keep_side_notes(layout: Layout, page: Survey, kept: list[bool]) -> None:
    boxes = [(index, layout.boxes[index]) for index in page.boxes_named(_may_be_note)]
    if not (boxes := [(index, box) for index, box in boxes if not all(kept[box.start : box.end])]):
        return
    top = content_box(layout, page, kept)
    around, first = layout.boxes[top], kept.index(True)
    markers = cache(lambda: _markers(around))
    prose = cache(
        lambda: " ".join(each.text for each, keep in zip(layout.passages, kept, strict=True) if keep)
    )
    for index, box in boxes:
        inside = layout.passages[box.start : box.end]
        if page.families[index] & ~page.families[top] & _APART or any(each.controls for each in inside):
            continue
        is_named = any(_NOTE.search(label.lower()) for label in page.box_labels[index])
        is_unlinked = sum([each.linked for each in inside]) < sum([len(each.text) for each in inside]) / 2
        is_within = (
            around.start <= box.start and box.end <= around.end and box.start > min(first, page.headline)
        )
        if is_named and is_within:
            is_note = True
        elif is_unlinked and is_within and _is_among_text(layout, page, kept, index):
            is_note = max((each.text for each in inside), key=len).strip("“”\"'.… ") not in prose()
        else:
            is_note = _is_cited(layout, box, markers())
        if is_note:
            kept[box.start : box.end] = [True] * len(inside)


def _may_be_note(label: str) -> bool:
    lower = label.lower()  # The pattern is slow, and few labels come near it.
    if lower.startswith("aside") or " aside" in lower:
        return True
    return ("note" in lower or "margin" in lower or "d-aside" in lower) and _NOTE.search(lower) is not None


def _is_among_text(layout: Layout, page: Survey, kept: list[bool], index: int) -> bool:
    """An unnamed note is a sentence or so beside a paragraph. Only a bare one may come after the last."""
    box = layout.boxes[index]
    inside, names = layout.passages[box.start : box.end], read_label(page.box_labels[index][-1])[0]
    is_bare = names == ("aside",)
    is_phrase = is_bare and not inside[0].linked and inside[0].text.count(" ") > 3
    if not is_phrase and not any(each.text.endswith(STOPS) for each in inside):
        return False
    if any(page.families[each.box] & ~page.families[box.parent] & _APART for each in inside):
        return False
    if any(each.linked >= len(each.text) for each in inside) or box.nodes[-1].css_first("a img") is not None:
        return False  # It advertises another page.
    follows_text, precedes_text = kept[box.start - 1], any(kept[box.end : box.end + 1])
    if "sidebar" in names:
        return follows_text and precedes_text
    return precedes_text or (follows_text and (any(kept[box.end : box.end + 2]) or is_bare))


def _markers(content: Box) -> set[str]:
    """Gives the text's raised numbers, and the fragments that such markers link to."""
    found = set()
    for node in content.nodes[-1].css(':is(sup, a[href^="#"], span[class*=note i])'):
        is_after_text = node.prev is not None or node.tag == "a"
        if is_after_text and (number := _NUMBER.fullmatch(opening_text(node, 8).rstrip(" ])"))):
            found.update([number[1], node.attrs.get("href") or number[1]])
    return found


def _is_cited(layout: Layout, box: Box, markers: set[str]) -> bool:
    """Whether a marker links into the box, or has the number that it starts with."""
    if not markers:
        return False
    holder, inside = box.nodes[-1], layout.passages[box.start : box.end]
    if any(f"#{node.id}" in markers for node in holder.css("[id]")):
        return True
    if sum([each.linked for each in inside]) > 0.8 * sum([len(each.text) for each in inside]):
        return False
    numbers = [found[1] for each in inside[:2] if (found := _NUMBER.match(each.text))]
    if (listing := holder.css_first("ol")) is not None and (
        len(inside) == 1 or "note" in inside[0].text.lower()
    ):
        numbers.append(listing.attrs.get("start") or "1")
    return not markers.isdisjoint(numbers)
