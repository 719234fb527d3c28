"""Rewrites tabs and accordions as plain blocks: each panel open, with its label just before it."""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.hidden import looks_hidden
from trotline.extract.html.hover_notes import inline_hover_notes, write_shown_note
from trotline.extract.html.marks import INSERT, LABEL, REVEALED
from trotline.extract.html.meaning.nodes import ancestors
from trotline.extract.html.nearby import (
    HEADINGS,
    beside,
    first_nodes,
    is_in_sentence,
    move_children,
    opening_text,
)
from trotline.extract.html.notes.inline import inline_notes
from trotline.extract.html.panels import Pair, Panels, header_of
from trotline.extract.html.ties import directive_ties, style_ties

_SHORT_PANEL = 1000
_OWN_SHAPE = HEADINGS | {"dt", "summary"}
_TABLE_PARTS = frozenset(["tr", "td", "th", "tbody", "thead"])
_MEDIA = frozenset(["img", "embed", "svg", "video", "iframe", "math"])
_ARROW_NAME = re.compile(r"(?:expand|collapse|open|close|plus|minus|arrow|chevron|icon)\b", re.I)
_ARROW = re.compile(r"\s*[-+\u2212\u2013\u00d7\u203a\u25b2-\u25c4\u2304]\s*")


def open_controls(tree: LexborHTMLParser) -> None:
    inline_notes(tree)
    ties = [*(tie for tie in style_ties(tree) if not write_shown_note(tree, *tie)), *directive_ties(tree)]
    finder = Panels(tree)
    # All are found before any is rewritten, since position is often the only tie to a panel.
    tab_sets = list(finder.tab_sets())
    pairs = (
        [pair for tabs in tab_sets for pair in tabs]
        + _sole(list(finder.tied_pairs(ties)))
        + list(finder.single_pairs())
    )
    headers = [header_of(pair.control) for pair in pairs]
    unlabelled = {pair.control.mem_id for pair in pairs if _is_in_hidden_strip(pair)}
    for tabs in tab_sets:
        _name_absent_tabs(tree, [pair for pair in tabs if pair.control.mem_id not in unlabelled])
    labelled: set[int] = set()
    done: set[int] = set()
    for pair, header in zip(pairs, headers, strict=True):
        panel = pair.panel
        if header.mem_id in done or pair.control.parent is None or pair.control.mem_id in unlabelled:
            continue
        done.add(header.mem_id)
        if panel is None or (pair.is_tab and (panel.mem_id in labelled or _is_empty(panel))):
            header.decompose()
        elif panel.parent is not None and not _is_empty(panel):
            _reveal(pair.control, panel)
            if pair.is_read_more:
                pair.control.decompose()
            elif panel.mem_id not in labelled and _write_label(tree, pair, header, panel):
                labelled.add(panel.mem_id)
    inline_hover_notes(tree)


def _sole(pairs: list[Pair]) -> list[Pair]:
    """A control that shows several panels, as a filter does, is the label of none."""
    shown = Counter(
        control for control, _ in {(pair.control.mem_id, pair.panel and pair.panel.mem_id) for pair in pairs}
    )
    for pair in pairs:
        if pair.panel is not None and shown[pair.control.mem_id] > 1:
            pair.panel.attrs[REVEALED] = ""
    return [pair for pair in pairs if shown[pair.control.mem_id] == 1]


def _is_in_hidden_strip(pair: Pair) -> bool:
    """Moving such a tab's label would bring hidden text into view."""
    if not pair.is_tab:
        return False
    shared = {outer.mem_id for outer in ancestors(pair.panel, 6)} if pair.panel else set()
    chain = (pair.control, *ancestors(pair.control, 4 if pair.panel else 1))
    return any(looks_hidden(node) for node in chain if node.mem_id not in shared)


def _is_empty(panel: LexborNode) -> bool:
    nodes = list(first_nodes(panel)) if not opening_text(panel, 0) else None
    return nodes is not None and len(nodes) < 100 and not any(node.tag in _MEDIA for node in nodes)


def _name_absent_tabs(tree: LexborHTMLParser, tabs: list[Pair]) -> None:
    present = [pair.panel for pair in tabs if pair.panel and not _is_empty(pair.panel)]
    absent = [pair.control for pair in tabs if not pair.panel or _is_empty(pair.panel)]
    absent = [control for control in absent if opening_text(control, 0)]
    if present and absent:
        notice = tree.create_node("p")
        notice.insert_child("Other tabs, whose content is not in the page: ")
        for index, control in enumerate(absent):
            notice.insert_child(", " if index else "")
            move_children(control, notice)
        present[-1].insert_child(notice, move=True)


def _reveal(control: LexborNode, panel: LexborNode) -> None:
    if control.tag != "summary":  # What `details` shows needs no script, so a hidden part stays hidden.
        panel.attrs[REVEALED] = ""
    if len(opening_text(panel, _SHORT_PANEL)) <= _SHORT_PANEL:
        panel.attrs[INSERT] = ""


def _write_label(tree: LexborHTMLParser, pair: Pair, header: LexborNode, panel: LexborNode) -> bool:
    control = pair.control
    if not opening_text(control, 0) or {control.tag, panel.tag} & _TABLE_PARTS or is_in_sentence(header):
        return False
    inside = [node for node in first_nodes(header) if node.is_element_node]
    if looks_hidden(header):
        return False
    if any(node.mem_id == panel.mem_id for node in inside):
        if INSERT in panel.attrs and len(inside) < 10:  # The words around the panel are its label.
            header.attrs[INSERT] = ""
        return False
    label = next((node for node in inside if node.tag in _OWN_SHAPE), None)
    if label is not None and opening_text(label, 300) != opening_text(header, 300) and label.tag in HEADINGS:
        label = header if header.tag == "div" else _holding(tree, "div", header)
    _make_plain(inside[1:])
    if label is None:
        label = tree.create_node("p")
        label.insert_child(_holding(tree, "strong", header), move=True)
    label.attrs[LABEL] = ""
    if label.mem_id == header.mem_id and not pair.is_tab:
        return True
    if header.id and not label.id:
        label.attrs["id"] = header.id
    following = beside(header)
    is_in_row = following is not None and following.tag == header.tag in ("button", "a")
    (panel if pair.is_tab or is_in_row else header).insert_before(label, move=True)
    if label.mem_id != header.mem_id:
        header.decompose()
    return True


def _holding(tree: LexborHTMLParser, tag: str, source: LexborNode) -> LexborNode:
    holder = tree.create_node(tag)
    move_children(source, holder)
    return holder


def _make_plain(nodes: list[LexborNode]) -> None:
    """Takes the buttons, links and arrows out of a label."""
    for node in nodes:
        if node.parent is None or looks_hidden(node):
            continue
        if node.tag in ("span", "i", "div", "img") and _is_arrow(node):
            node.decompose()
        elif node.tag in ("button", "label") or (node.tag == "a" and len(opening_text(node, 1)) > 1):
            node.unwrap(delete_empty=True)


def _is_arrow(node: LexborNode) -> bool:
    if node.tag == "img":
        return _ARROW_NAME.match(node.attrs.get("alt") or "") is not None
    is_at_an_end = beside(node) is None or beside(node, before=True) is None
    return is_at_an_end and _ARROW.fullmatch(opening_text(node, 1)) is not None
