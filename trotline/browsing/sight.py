"""Marks what a person can see of a tree, and what they can get to. Pure."""

import re
from typing import NamedTuple

from trotline.browsing.nodes import Box, Node

MASK = "••••"
_CLIPS = ("hidden", "clip")
_CLIPPED_AWAY = re.compile(r"rect\((?:[01]px,? ?){4}\)|inset\((?:[5-9]\d|100)%\)|circle\(0(?:px|%)[ )]")
_TRANSPARENT = re.compile(r"rgba\(.*, 0\)")
_FAR, _FAR_IF_PLACED = 2000, 900
"""Text that is this many pixels before a page's start was put there to hide it."""
_SPACE = 3
"""Words that are this many pixels apart are separate words."""


class _Around(NamedTuple):
    collapsed_in: Node | None = None
    is_faint: bool = False
    may_scroll: bool = False
    has_painted_letters: bool = False
    """A background shows through its letters, so they need no colour."""


def mark_sight(root: Node) -> None:
    _mark(root, _Around())
    before = None
    for node in (node for node in root.within() if node.is_text and node.box and node.is_readable):
        if node.style.webkit_text_security != "none" and node.text.strip():
            node.text = MASK
        if before and node.box and _stands_apart(before, node.box):
            node.text = f" {node.text}"
        before = node.box


def _stands_apart(before: Box, box: Box) -> bool:
    """A margin parts words as a space does."""
    return box.x - before.x - before.width >= _SPACE and box.y < before.y + before.height


def _mark(node: Node, around: _Around) -> None:
    if not node.is_laid_out:
        return
    style = node.style
    if node.tag and node.box:
        around = _inside(node, node.box, around)
    node.is_shown = not around.collapsed_in and style.visibility == "visible"
    node.is_readable = node.is_shown and not _is_illegible(node, around)
    if style.opacity == "0" and style.pointer_events == "none" and node.tag != "input":
        node.is_shown = False
    elif node.tag == "details" and "open" not in node.attributes:
        for child in (child for child in node.children if child.tag == "summary"):
            _mark(child, around)
    elif style.content_visibility != "hidden" and (node.is_shown or node.tag not in ("iframe", "frame")):
        for child in node.children:
            _mark(child, around)


def _is_illegible(node: Node, around: _Around) -> bool:
    if around.is_faint or (node.box and not around.may_scroll and _is_off(node.box, _FAR)):
        return True
    is_clear = _TRANSPARENT.fullmatch(node.style.color) and not around.has_painted_letters
    return node.is_text and bool(is_clear or node.style.font_size in ("0px", "1px"))


def _is_off(box: Box, far: int) -> bool:
    return min(box.x + box.width, box.y + box.height) < -far


def _inside(node: Node, box: Box, around: _Around) -> _Around:
    style, (collapsed_in, is_faint, may_scroll, has_painted_letters) = node.style, around
    is_placed = style.position in ("absolute", "fixed")
    if collapsed_in and is_placed and (style.position == "fixed" or _escapes(node, collapsed_in)):
        collapsed_in = None
    clipped = [box.width] * (style.overflow_x in _CLIPS) + [box.height] * (style.overflow_y in _CLIPS)
    if clipped and node.tag not in ("html", "body", "#document") and style.display != "inline":
        is_faint |= min(clipped) <= 2
        if min(clipped) < 1 and node.tag != "input":
            collapsed_in = node
    is_faint |= bool(_CLIPPED_AWAY.match(style.clip_path) or (is_placed and _CLIPPED_AWAY.match(style.clip)))
    is_faint |= is_placed and not may_scroll and _is_off(box, _FAR_IF_PLACED)
    # Further down, it may be waiting to fade in as the page is scrolled.
    window = node.frame.window
    is_faint |= style.opacity == "0" and window.y <= box.y < window.y + window.height * 0.75
    may_scroll |= node.scroll is not None
    return _Around(collapsed_in, is_faint, may_scroll, has_painted_letters or "text" in style.background_clip)


def _escapes(node: Node, collapsed: Node) -> bool:
    """A box that is placed against something further out is not clipped."""
    for outer in node.above():
        if outer.style.position != "static":
            return False
        if outer is collapsed:
            break
    return True
