"""Marks what a person can see of a tree, and what they can get to. Pure."""

from typing import NamedTuple

from trotline.browsing.nodes import Node

_CLIPS = ("hidden", "clip")
_FAR = 2000
"""Text that is this many pixels before a page's start was put there to hide it."""


class _Around(NamedTuple):
    collapsed_in: Node | None = None
    is_faint: bool = False
    may_scroll: bool = False


def mark_sight(node: Node, around: _Around = _Around()) -> None:  # noqa: B008
    if not node.is_laid_out:
        return
    style, box = node.style, node.box
    if node.tag and box:
        around = _inside(node, around)
    node.is_shown = not around.collapsed_in and style.visibility == "visible"
    is_off = box and not around.may_scroll and min(box.x + box.width, box.y + box.height) < -_FAR
    node.is_readable = node.is_shown and not (around.is_faint or is_off or style.font_size in ("0px", "1px"))
    if style.opacity == "0" and style.pointer_events == "none" and node.tag != "input":
        node.is_shown = False
    elif node.tag == "details" and "open" not in node.attributes:
        for child in (child for child in node.children if child.tag == "summary"):
            mark_sight(child, around)
    elif style.content_visibility != "hidden" and (node.is_shown or node.tag not in ("iframe", "frame")):
        for child in node.children:
            mark_sight(child, around)


def _inside(node: Node, around: _Around) -> _Around:
    style, box, (collapsed_in, is_faint, may_scroll) = node.style, node.box, around
    assert box
    if collapsed_in and (
        style.position == "fixed" or (style.position == "absolute" and _escapes(node, collapsed_in))
    ):
        collapsed_in = None
    clipped = [box.width] * (style.overflow_x in _CLIPS) + [box.height] * (style.overflow_y in _CLIPS)
    if clipped and node.tag not in ("html", "body", "#document") and style.display != "inline":
        is_faint |= min(clipped) <= 2
        if min(clipped) < 1 and node.tag != "input":
            collapsed_in = node
    # Further down, it may be waiting to fade in as the page is scrolled.
    window = node.frame.window
    is_faint |= style.opacity == "0" and window.y <= box.y < window.y + window.height * 0.75
    return _Around(collapsed_in, is_faint, may_scroll or node.scroll is not None)


def _escapes(node: Node, collapsed: Node) -> bool:
    """A box that is placed against something further out is not clipped."""
    for outer in node.above():
        if outer.style.position != "static":
            return False
        if outer is collapsed:
            break
    return True
