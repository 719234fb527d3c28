"""Words for the icons that carry a fact: alone in a cell, or as the cross before a missing feature."""

import re
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.extract.html.meaning.icon_names import (
    MAYBE_NO,
    NO,
    YES,
    has_ligature,
    label_of,
    verdict_of,
    verdict_of_name,
)
from trotline.extract.html.meaning.nodes import ancestors, classes_of, short_text, small_subtree
from trotline.extract.html.styles import hidden_names, hides

_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader|show-for-sr", re.I)
_HIDDEN = re.compile(r"(?:^|\s)(?:hidden|d-none|invisible|opacity-0)(?:\s|$)")
_COLOUR = re.compile(r"\b(?:green|red)\b")
_CONTROLS = frozenset(["a", "button", "select", "textarea", "summary", "label"])
_CELL_CLASSES = dict.fromkeys(("yes", "tick", "included", "supported"), YES)
_CELL_CLASSES |= dict.fromkeys(("no", "cross", "excluded", "unsupported"), NO)
_LONGEST_LABEL = 80


class _Visibility:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    @cached_property
    def _hidden_names(self) -> set[str]:
        sheets = (
            node
            for node in self._tree.tags("style")
            if "print" not in (node.attrs.get("media") or "").lower()
        )
        return hidden_names("\n".join(sheet.text() for sheet in sheets))

    def hides(self, node: LexborNode) -> bool:
        attributes = node.attributes
        classes = attributes.get("class") or ""
        names = [f"#{attributes.get('id')}", *(f".{name}" for name in classes.split())]
        return (
            "hidden" in attributes
            or hides((attributes.get("style") or "").lower())
            or _HIDDEN.search(classes) is not None
            or not self._hidden_names.isdisjoint(names)
        )


def name_icons(tree: LexborHTMLParser) -> None:
    visibility = _Visibility(tree)
    for cell in tree.css(":is(td, [role$=cell])"):
        first = cell.first_child
        if first is not None and first.is_text_node and not first.is_empty_text_node:
            continue
        if words := _words_for(cell, visibility):
            for child in list(cell.iter(include_text=True)):
                child.decompose()
            cell.insert_child(words)
    _mark_features(tree, visibility)


def _words_for(cell: LexborNode, visibility: _Visibility) -> str:
    """Nothing, unless all that the cell shows is an icon."""
    icons: list[LexborNode] = []
    labels: list[str] = []
    stack = list(islice(cell.iter(include_text=True), 12))[::-1]
    for _ in range(30):
        if not stack:
            break
        node = stack.pop()
        if not node.is_element_node:
            if node.is_text_node and (node.text_content or "").strip():
                return ""
            continue
        classes = node.attrs.get("class") or ""
        if (
            node.tag in ("a", "select", "textarea", "table", "math", "iframe", "video")
            or "data-tex" in node.attrs
        ):
            return ""
        if _FOR_SCREEN_READERS.search(classes):
            labels.insert(0, short_text(node))
        elif not visibility.hides(node):
            if node.tag == "input" and "disabled" not in node.attrs:
                return ""
            labels.append(label_of(node))
            if node.tag == "svg":
                labels += (label_of(child) for child in node.iter() if child.tag == "title")
            if node.tag == "svg" or has_ligature(node) or node.first_child is None:
                icons.append(node)
            else:
                stack += list(islice(node.iter(include_text=True), 12))[::-1]
    if not (stack or labels):  # A style sheet draws the icon, by the cell's own class.
        return next((word for name, word in _CELL_CLASSES.items() if name in classes_of(cell)), "")
    if stack or not icons or not small_subtree(cell):
        return ""
    verdicts = {verdict_of(icon) for icon in icons} - {""}
    label = next(filter(None, (*labels, label_of(cell))), "")
    if len(verdicts) > 1 or (not verdicts and cell.css_first("img, button, text") is not None):
        return ""  # Pictures are written as they are, and controls state no fact.
    if verdicts - {YES} and cell.css_first("button") is not None:
        return ""
    if label and len(label) <= _LONGEST_LABEL:
        return label
    if verdicts:
        return verdicts.pop().replace(MAYBE_NO, NO)
    if icons[0].tag == "svg" and _has_header(cell):
        colour = _COLOUR.search(cell.html or "")
        return f"[{colour[0]} icon]" if colour else "[icon]"
    return ""


def _has_header(cell: LexborNode) -> bool:
    table = next((node for node in ancestors(cell, 3) if node.tag == "table"), None)
    return table is not None and any(node.tag == "th" for node in islice(table.traverse(), 8))


def _mark_features(tree: LexborHTMLParser, visibility: _Visibility) -> None:
    """Ticks are written only in a list that also has a cross: elsewhere they are just bullets."""
    lists: dict[int, dict[int, tuple[LexborNode, LexborNode, str]]] = {}
    icons = tree.css(":is(svg, i, img, mat-icon, span[class*=icon], span[class*=material-])")
    listed = {image.mem_id for image in tree.css("li img")}
    icons = [icon for icon in icons if icon.tag != "img" or icon.mem_id in listed]
    signs = [(icon, verdict) for icon in icons if (verdict := verdict_of(icon))]
    verdicts = {verdict for _, verdict in signs}
    if NO not in verdicts and len(verdicts) < 2:
        return
    for icon, verdict in signs:
        if (row := _row_of(icon, visibility)) and row.parent is not None:
            lists.setdefault(row.parent.mem_id, {}).setdefault(row.mem_id, (row, icon, verdict))
    for rows in lists.values():
        verdicts = {verdict for _, _, verdict in rows.values()}
        has_crossed_item = any(row.tag == "li" and verdict == NO for row, _, verdict in rows.values())
        if has_crossed_item or (YES in verdicts and len(verdicts) > 1):
            for row, icon, verdict in rows.values():
                if has_ligature(icon) or icon.tag == "img":
                    icon.decompose()
                if first := next(filter(_is_words, small_subtree(row)), None):
                    first.insert_before("✓ " if verdict == YES else "✗ ")


def _row_of(icon: LexborNode, visibility: _Visibility) -> LexborNode | None:
    """The item whose words the icon stands beside."""
    own = short_text(icon)
    holders = list(ancestors(icon, 4))
    for at, holder in enumerate(holders):
        if holder.tag in _CONTROLS or holder.attrs.get("role") == "button":
            return None
        if (text := short_text(holder)) != own and not verdict_of_name(text):
            item = next((node for node in holders[at : at + 3] if node.tag == "li"), holder)
            is_control = any(node.tag in _CONTROLS for node in holders[at:])
            if not text or is_control or short_text(item) != text:
                return None
            return None if any(map(visibility.hides, (icon, *holders[: at + 1]))) else item
    return None


def _is_words(node: LexborNode) -> bool:
    if not node.is_text_node or node.is_empty_text_node:
        return False
    return not any(
        holder.tag == "svg" or _FOR_SCREEN_READERS.search(holder.attrs.get("class") or "")
        for holder in ancestors(node, 2)
    )
