"""Marks which elements are controls, and of what kind. Pure."""

from collections.abc import Iterator

from trotline.browsing.naming import BUTTON_TYPES, Labels
from trotline.browsing.nodes import Node

CHECKED = frozenset({"checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"})
FIELDS = frozenset({"textbox", "combobox", "listbox", "slider", "file"})
GUESSED = frozenset({"clickable", "draggable", "scroller"})
"""The page does not say that these are controls. Only their listeners and styles do."""
_ARIA = CHECKED | {"button", "link", "tab", "menuitem", "option", "treeitem"} | FIELDS - {"file"}
_AS = {"searchbox": "textbox", "spinbutton": "textbox"}
_INPUTS = dict.fromkeys(BUTTON_TYPES, "button") | {
    "checkbox": "checkbox", "radio": "radio", "range": "slider", "file": "file", "hidden": "",
}  # fmt: skip
_TAGS = {"button": "button", "summary": "button", "textarea": "textbox"}
_NO_TARGETS = frozenset({"", "#document", "html", "body", "form", "iframe", "frame", "slot"})
_MOVING = ("move", "grab", "all-scroll")
_LONGEST_TARGET = 300
"""A listener on more text than this is there for the elements inside."""
_SCROLLED = 8


def mark_roles(node: Node, labels: Labels, cursor: str = "") -> None:
    if not node.is_laid_out:
        return
    if not node.tag:
        node.size = len(node.text.strip()) if node.is_readable else 0
        return
    role = role_of(labels.stand_ins.get(node, node)) if node.is_shown and not _is_machinery(node) else ""
    if not is_field(node):
        for child in node.children:
            mark_roles(child, labels, node.style.cursor or cursor)
            node.size += child.size
            node.controls += child.controls
    if not (role or node in labels.fields or node in labels.captions) and _may_be_target(node):
        role = _guessed(node, cursor)
    if role and role != "scroller" and node.controls == 1:
        inner = next(each for each in node.within() if each.role)
        if inner.size == node.size and role in GUESSED:
            role = "" if role == "clickable" or inner.role == role else role
        elif inner.size == node.size and inner.role in ("clickable", "link") and role != "listbox":
            _drop(inner, node)
    node.role = role
    node.controls += bool(role)


def own_texts(node: Node) -> Iterator[Node]:
    """These are in it, but in none of the controls that it holds."""
    for child in node.children:
        if not child.tag and child.size:
            yield child
        elif child.size and not child.role and child.frame is node.frame:
            yield from own_texts(child)


def is_dialog(node: Node) -> bool:
    return node.tag == "dialog" or node.said_role in ("dialog", "alertdialog")


def is_field(node: Node) -> bool:
    """What is in it is its value, and no part of the page's text."""
    is_editable = node.attributes.get("contenteditable", "false") in ("", "true", "plaintext-only")
    return is_editable or node.tag in ("input", "select", "textarea")


def role_of(node: Node) -> str:
    said = node.said_role
    if node.tag == "select":
        return "listbox" if "multiple" in node.attributes else "combobox"
    if node.tag == "input":
        native = _INPUTS.get(node.get("type").lower(), "textbox")
        return said if native and said in ("combobox", "switch") else native
    if (said := _AS.get(said, said)) in _ARIA:
        return said
    if node.tag in ("a", "area") and ("href" in node.attributes or "xlink:href" in node.attributes):
        return "link"
    return _TAGS.get(node.tag) or "textbox" * is_field(node)


def _is_machinery(node: Node) -> bool:
    """A widget keeps its value in a field that it hides from both eyes and screen readers."""
    is_unseen = node.style.opacity == "0" or not node.is_readable
    return (
        node.tag == "input" and node.get("aria-hidden") == "true" and is_unseen and role_of(node) == "textbox"
    )


def _may_be_target(node: Node) -> bool:
    if not (node.is_shown and node.box) or node.is_text or node.tag in _NO_TARGETS or is_dialog(node):
        return False
    return node.tag != "input" and bool(node.size or node.controls or (node.box.width and node.box.height))


def _guessed(node: Node, outer_cursor: str) -> str:
    cursor = node.style.cursor if node.style.cursor != outer_cursor else ""
    if node.get("draggable") == "true" or cursor in _MOVING:
        return "draggable"
    if node.scroll and max(node.scroll) > _SCROLLED and node.size:
        return "scroller"
    is_focusable = node.get("tabindex").isdecimal() and not node.controls and not node.get("role")
    # A list listens for its items, which must stay apart so that a step can name one.
    is_list = sum(child.tag == "li" and child.size > 0 for child in node.children) > 1
    is_item = node.tag == "li" and not node.controls and bool(node.parent and node.parent.has_listener)
    is_small = node.size <= _LONGEST_TARGET and node.controls <= 3 and not is_list
    if cursor != "pointer" and not (is_small and (node.has_listener or is_focusable or is_item)):
        return ""
    # One with no words of its own listens for the controls that it holds.
    return "clickable" * bool(cursor == "pointer" or not node.controls or any(own_texts(node)))


def _drop(inner: Node, outer: Node) -> None:
    inner.role, inner.controls = "", 0
    for node in inner.above():
        node.controls -= 1
        if node is outer:
            return
