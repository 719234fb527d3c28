"""Turns a marked tree into blocks, with each control in its place. Pure."""

import re
from collections.abc import Iterable, Sequence
from math import inf

from trotline.browsing.controls import HEADINGS, Control, Controls
from trotline.browsing.flow import Flow
from trotline.browsing.naming import shortened, without_icons, words_in
from trotline.browsing.nodes import Node
from trotline.browsing.roles import CHECKED, is_dialog
from trotline.browsing.rows import Row, cells_of, in_order, is_row
from trotline.document.blocks import Block, Heading, Item, List, Paragraph, Quote, code_block, remark
from trotline.document.text import SpanKind, Text, marked
from trotline.document.writers.escaping import without_refs
from trotline.extract.html.blocks.containers import on_one_line
from trotline.extract.html.characters import one_line, visible

_SHIFTED: dict[str, SpanKind] = {"sup": "raised", "sub": "lowered"}
_IN_A_LINE = ("inline", "contents", "ruby", "math")
_LONGEST_LINE = 400
_MOST_IN_A_LINE = 20
_LONGEST_NAME = 100
_SMALLEST_PICTURE = 50
_DEEPEST = 12
_CHALLENGE = re.compile(r"captcha|challenges\.cloudflare\.com|arkoselabs", re.IGNORECASE)
_NUMBER = re.compile(r"\w{1,9}[.)]")
_STATES = {
    ("aria-sort", "ascending"): "Sorted, ascending",
    ("aria-sort", "descending"): "Sorted, descending",
    ("aria-selected", "true"): "Selected",
    ("aria-expanded", "true"): "Expanded",
    ("aria-expanded", "false"): "Collapsed",
}
_SEE = 'see view="image"'


class Writer:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._dialogs: list[Block] = []
        self._is_in_dialog = False

    def blocks_of(self, root: Node) -> list[Block]:
        """Open dialogs come first, and the last to open is the first of them."""
        blocks = self._inside([root], Flow())
        return [*reversed(self._dialogs), *blocks]

    def _inside(self, nodes: Iterable[Node], outer: Flow) -> list[Block]:
        flow = Flow(outer.depth + 1)
        for node in nodes:
            self._add(node, flow)
        return flow.finish()

    def _add(self, node: Node, flow: Flow) -> None:
        if node.is_text:
            self._add_text(node, flow)
        elif node.is_shown and not (node.is_readable or node.size or node.controls):
            flow.part()  # It is only for screen readers, and must not break the line that it is in.
        elif node.is_laid_out and is_row(node) and flow.depth < _DEEPEST:
            self._add_row(node, flow)
        elif node.is_laid_out:
            _set_off(node, flow)
            if not (node.role and self._add_control(node, flow)) and not self._add_shaped(node, flow):
                self._add_children(node, flow)
            _set_off(node, flow)

    def _add_text(self, node: Node, flow: Flow) -> None:
        text = without_icons(node.text)
        is_ornament = node.tag == "::marker" or (node.tag and not any(map(str.isalnum, text)))
        if text.isspace():
            flow.space()
        elif node.is_readable and not is_ornament and node not in self._controls.said:
            first, *rest = [text] if node.style.white_space_collapse == "collapse" else text.split("\n")
            flow.add_words(first)
            for line in rest:
                flow.line.gap = "\n"
                flow.add_words(line)
            if not node.tag and len(words := one_line(text)) <= _LONGEST_NAME:
                place = self._controls.place_of(node)
                self._controls.found.append(Control(0, "", [words], place, is_in_dialog=self._is_in_dialog))

    def _add_control(self, node: Node, flow: Flow) -> bool:
        text, is_whole = self._controls.add(node, is_in_dialog=self._is_in_dialog)
        if is_whole and node.tag in HEADINGS:
            flow.add_blocks([Heading(marked("verbatim", text), HEADINGS[node.tag])])
        else:
            flow.add_apart(text, "verbatim")
        return is_whole

    def _add_children(self, node: Node, flow: Flow) -> None:
        kind = _SHIFTED.get(node.tag) or (
            "struck" if "line-through" in node.style.text_decoration_line else None
        )
        if is_marked := bool(kind and node.size and not node.controls and not flow.line.is_open(kind)):
            assert kind
            flow.line.open(kind)
        field = self._controls.labels.fields.get(node)
        # A box to tick has its label's words as its name, so they need not be given twice.
        is_said = (
            field
            and field.role in CHECKED
            and not field.attributes.keys() & {"aria-label", "aria-labelledby"}
        )
        for child in in_order(node.children):
            if child.controls or not is_said:
                self._add(child, flow)
        if is_marked:
            flow.line.close()

    def _add_shaped(self, node: Node, flow: Flow) -> bool:
        """Says whether the element has a shape of its own, and so is now written."""
        tag, role = node.tag, node.said_role
        if tag == "br":
            flow.line.gap = "\n"
        elif tag in ("progress", "meter") or (role in ("progressbar", "meter") and not node.size):
            flow.add_words(f" {_gauge(node)} " * node.is_readable)
            return not node.controls > bool(node.role)
        elif tag in ("img", "canvas", "video") or role == "img" or (tag == "svg" and not node.size):
            if node.controls > bool(node.role) or (role == "img" and node.size):
                return False
            self._add_picture(node, flow)
        elif tag in ("iframe", "frame"):
            return self._add_frame(node, flow)
        elif flow.depth >= _DEEPEST or not (node.size or node.controls):
            return False
        elif is_dialog(node) and not self._is_in_dialog:
            self._is_in_dialog = True
            self._dialogs.append(Quote(tuple(self._inside(node.children, flow)), "dialog"))
            self._is_in_dialog = False
        elif (level := HEADINGS.get(tag, 2 * (role == "heading"))) and node.size <= _LONGEST_LINE:
            flow.add_blocks([Heading(on_one_line(self._inside(node.children, flow)), level)])
        elif tag == "pre" and node.controls == bool(node.role):
            flow.add_blocks([code_block(without_refs(visible(_code_in(node))))])
        elif tag in ("ul", "ol", "menu") and not node.role:
            self._add_list(node, flow)
        elif tag == "blockquote":
            flow.add_blocks([Quote(tuple(self._inside(node.children, flow)))])
        elif node.style.display.endswith(("flex", "grid", "inline-block")) and tag != "label":
            return self._add_side_by_side(node, flow)
        else:
            return False
        return True

    def _add_picture(self, node: Node, flow: Flow) -> None:
        if not (node.is_readable and node.box):
            return
        if words := shortened(node.get("aria-label")) or words_in(node):
            flow.add_apart(words if without_refs(f"[{words}") == f"[{words}" else f"Of {words}", "image")
        elif node.tag in ("canvas", "video") and min(node.box.width, node.box.height) >= _SMALLEST_PICTURE:
            flow.add_blocks([remark(f"{node.tag.title()}; {_SEE}")])

    def _add_frame(self, node: Node, flow: Flow) -> bool:
        inner = next((child for child in node.children if child.tag == "#document"), None)
        if not (node.is_shown and node.box and min(node.box.width, node.box.height) > 2):
            return True
        if _CHALLENGE.search((inner.frame.url if inner else node.get("src")).partition("?")[0]):
            flow.add_blocks([remark("A check for a person, which Trotline does not solve")])
        elif not inner or inner.frame.url.startswith("chrome-error:"):
            flow.add_blocks([remark("A frame that has not loaded")])
        else:
            return False
        return True

    def _add_list(self, node: Node, flow: Flow) -> None:
        inner = ((child, self._inside([child], flow)) for child in node.children)
        parts = [(child, blocks) for child, blocks in inner if blocks]
        if all(child.controls and _is_bare(blocks) for child, blocks in parts) and node.tag != "ol":
            are_links = all(each.role in ("", "link", "tab") for each in node.within())
            lines = [block for _, blocks in parts for block in blocks]
            flow.add_blocks([Paragraph(on_one_line(lines))] if are_links and lines else lines)
        elif parts:
            flow.add_blocks([List(tuple(Item(tuple(blocks), _marker(child)) for child, blocks in parts))])

    def _add_side_by_side(self, node: Node, flow: Flow) -> bool:
        """Boxes that are level with each other make one line, as they do on the screen."""
        levels, display = _levels(in_order(node.children)), node.style.display
        is_inline = display.startswith("inline") and len(levels) == 1
        are_lines = [_is_short(level) and (is_inline or _count_boxes(level) > 1) for level in levels]
        if not any(are_lines) or any(map(is_row, node.children)):
            return False
        if display == "inline-block":  # Its content is running text, and not a row of boxes.
            if is_inline:
                _add_level([self._inside(levels[0], Flow(flow.depth - 1))], levels[0], flow, "")
            return is_inline
        for level, is_line in zip(levels, are_lines, strict=True):
            if is_line:
                boxes = [self._inside([child], Flow(flow.depth - 1)) for child in level]
                _add_level(boxes, level, flow, "|" * (sum(are_lines) > 1))
            else:
                for child in level:
                    self._add(child, flow)
            if len(levels) > 1:
                flow.end_line()
        return True

    def _add_row(self, node: Node, flow: Flow) -> None:
        flow.end_line()
        lead: list[Block] = []
        if node.role:
            text, _ = self._controls.add(node, is_in_dialog=self._is_in_dialog, is_row=True)
            lead.append(Paragraph(marked("verbatim", text)))
        cells = cells_of(node)
        contents = [[*self._inside([cell], flow), *_states_of(cell)] for cell in cells]
        if contents:
            contents[0][:0] = lead + _states_of(node)
        if flow.rows.takes(row := Row(node, cells, contents)):
            flow.blocks += flow.rows.add(row)
        else:
            flow.add_blocks([block for blocks in contents or [lead] for block in blocks])


def _set_off(node: Node, flow: Flow) -> None:
    if not node.style.display.startswith(_IN_A_LINE) or node.tag in ("iframe", "frame"):
        flow.end_line()
    elif node.style.display.startswith("inline-"):
        flow.part()


def _levels(nodes: list[Node]) -> list[list[Node]]:
    levels, bottom = list[list[Node]](), 0.0
    for node in nodes:
        box = node.box if node.size or node.controls else None
        if not levels or (box and bottom and box.y >= bottom - 1):
            levels.append([])
            bottom = 0
        levels[-1].append(node)
        if box:
            bottom = min(bottom or inf, box.y + box.height)
    return levels


def _is_short(level: list[Node]) -> bool:
    size, controls = sum(each.size for each in level), sum(each.controls for each in level)
    return size <= _LONGEST_LINE and controls <= _MOST_IN_A_LINE


def _count_boxes(level: list[Node]) -> int:
    return sum(bool(each.size or each.controls) for each in level)


def _add_level(boxes: list[list[Block]], level: list[Node], flow: Flow, divider: str) -> None:
    """Columns of several lines each stay lines, unless they have only a few words in all."""
    blocks = [block for box in boxes for block in box]
    are_columns = any(len(box) > 1 for box in boxes) and sum(each.size for each in level) > _LONGEST_NAME
    if are_columns or not all(isinstance(block, Paragraph) for block in blocks):
        flow.add_blocks(blocks)
        return
    before: Text | None = None
    for text in (on_one_line(box) for box in boxes if box):
        if before and not (before.is_all("verbatim") or text.is_all("verbatim")):
            flow.add_words(f" {divider} ")
        flow.part()
        flow.add_text(before := text)
        flow.part()


def _code_in(node: Node) -> str:
    if not node.tag or node.tag == "br":
        return (node.text or "\n") * node.is_readable
    text = ""
    for child in node.children:
        inner, is_line = _code_in(child), not (child.is_text or child.style.display.startswith(_IN_A_LINE))
        is_line = is_line and bool(inner) and child.style.display != "table-cell"
        text += "\n" * (is_line and text[-1:] not in "\n") + inner + "\n" * (is_line and inner[-1] != "\n")
    return text


def _gauge(node: Node) -> str:
    value = node.get("value") or node.get("aria-valuenow")
    most = node.get("max") or node.get("aria-valuemax") or (1 if node.tag in ("progress", "meter") else 100)
    return shortened(node.get("aria-valuetext") or (f"{value} of {most}" if value else "In progress"))


def _states_of(part: Node) -> list[Block]:
    """A row or a cell that is a control has its other states in its own brackets."""
    found = (words for (name, value), words in _STATES.items() if part.get(name) == value)
    return [remark(words) for words in found if not part.role or words.startswith("Sorted")]


def _is_bare(blocks: Sequence[Block]) -> bool:
    """They are one control and no more."""
    return len(blocks) == 1 and isinstance(blocks[0], Paragraph) and blocks[0].text.is_all("verbatim")


def _marker(item: Node) -> str:
    marker = next((child.text.strip() for child in item.children if child.tag == "::marker"), "")
    return marker if _NUMBER.fullmatch(marker) else ""
