"""Turns a marked tree into blocks, with each control in its place. Pure."""

import re
from collections.abc import Iterable, Sequence

from trotline.browsing.controls import Control, Controls
from trotline.browsing.naming import without_icons, words_in
from trotline.browsing.nodes import Node
from trotline.browsing.roles import CHECKED
from trotline.browsing.rows import Row, Rows, is_header_cell, is_row
from trotline.document.blocks import Block, Heading, Item, List, Paragraph, Quote, code_block, remark
from trotline.document.leaves import leaves_of
from trotline.document.text import SpanKind, Text, TextBuilder, joined
from trotline.document.writers.escaping import without_refs
from trotline.extract.html.blocks.containers import on_one_line
from trotline.extract.html.characters import one_line, visible

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_SHIFTED: dict[str, SpanKind] = {"sup": "raised", "sub": "lowered"}
_IN_A_LINE = ("inline", "contents", "ruby", "math")
_LONGEST_LINE = 400
_LONGEST_NAME = 100
_SMALLEST_PICTURE = 50
_DEEPEST = 12
_CHALLENGE = re.compile(r"captcha|challenges\.cloudflare\.com|arkoselabs", re.IGNORECASE)
_SEE = 'see view="image"'


class _Flow:
    def __init__(self, depth: int = 0) -> None:
        self.depth = depth
        self.blocks: list[Block] = []
        self.line = TextBuilder()
        self.rows = Rows()

    def add_words(self, text: str) -> None:
        if text[:1].isspace():
            self.gap()
        if words := one_line(text):
            self.line.add(words)
            if text[-1].isspace():
                self.gap()

    def add_apart(self, words: str, kind: SpanKind) -> None:
        self.gap()
        self.line.add(words, kind)
        self.gap()

    def gap(self) -> None:
        self.line.gap = self.line.gap or " "

    def end_line(self) -> None:
        if self.line.parts:
            self.blocks += [*self.rows.finish(), Paragraph(self.line.finish())]

    def add_blocks(self, blocks: Sequence[Block]) -> None:
        self.end_line()
        self.blocks += [*self.rows.finish(), *blocks] if blocks else ()

    def finish(self) -> list[Block]:
        self.end_line()
        return self.blocks + self.rows.finish()


class Writer:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._dialogs: list[Block] = []
        self._is_in_dialog = False

    def blocks_of(self, root: Node) -> list[Block]:
        """Open dialogs come first, and the last to open is the first of them."""
        blocks = self._inside([root], _Flow())
        return [*reversed(self._dialogs), *blocks]

    def _inside(self, nodes: Iterable[Node], outer: _Flow) -> list[Block]:
        flow = _Flow(outer.depth + 1)
        for node in nodes:
            self._add(node, flow)
        return flow.finish()

    def _add(self, node: Node, flow: _Flow) -> None:
        if not node.tag or node.tag.startswith("::"):
            self._add_text(node, flow)
            return
        if not node.is_laid_out:
            return
        display = node.style.display
        is_block = not display.startswith(_IN_A_LINE) or node.tag in ("iframe", "frame")
        if is_row(node) and flow.depth < _DEEPEST:
            self._add_row(node, flow)
            return
        if is_block:
            flow.end_line()
        elif display.startswith("inline-"):
            flow.gap()
        if not (node.role and self._add_control(node, flow)) and not self._add_shaped(node, flow):
            self._add_children(node, flow)
        if is_block:
            flow.end_line()
        elif display.startswith("inline-"):
            flow.gap()

    def _add_text(self, node: Node, flow: _Flow) -> None:
        text = without_icons(node.text)
        if text.isspace():
            flow.gap()
        elif not node.is_readable or node.tag == "::marker" or (node.tag and not any(map(str.isalnum, text))):
            return
        elif node.style.webkit_text_security != "none":
            flow.add_words("••••")
        else:
            first, *rest = [text] if node.style.white_space_collapse == "collapse" else text.split("\n")
            flow.add_words(first)
            for line in rest:
                flow.line.gap = "\n"
                flow.add_words(line)
            if not node.tag and len(words := one_line(text)) <= _LONGEST_NAME:
                place = self._controls.place_of(node)
                self._controls.found.append(Control(0, "", [words], place, is_in_dialog=self._is_in_dialog))

    def _add_control(self, node: Node, flow: _Flow) -> bool:
        text, is_whole = self._controls.add(node, is_in_dialog=self._is_in_dialog)
        if is_whole and node.tag in _LEVELS:
            flow.add_blocks([Heading(_verbatim(text), _LEVELS[node.tag])])
        else:
            flow.add_apart(text, "verbatim")
        return is_whole

    def _add_children(self, node: Node, flow: _Flow) -> None:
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
        for child in _in_order(node.children):
            if child.controls or not is_said:
                self._add(child, flow)
        if is_marked:
            flow.line.close()

    def _add_shaped(self, node: Node, flow: _Flow) -> bool:
        """Says whether the element has a shape of its own, and so is now written."""
        tag, role = node.tag, node.get("role")
        if tag == "br":
            flow.line.gap = "\n"
        elif (
            tag in ("img", "canvas", "video", "progress", "meter")
            or role == "img"
            or (tag == "svg" and not node.size)
        ):
            if node.controls > bool(node.role) or (role == "img" and node.size):
                return False
            self._add_picture(node, flow)
        elif tag in ("iframe", "frame"):
            return self._add_frame(node, flow)
        elif flow.depth >= _DEEPEST or not (node.size or node.controls):
            return False
        elif (tag == "dialog" or role in ("dialog", "alertdialog")) and not self._is_in_dialog:
            self._is_in_dialog = True
            self._dialogs.append(Quote(tuple(self._inside(node.children, flow)), "dialog"))
            self._is_in_dialog = False
        elif (level := _LEVELS.get(tag, 2 * (role == "heading"))) and node.size <= _LONGEST_LINE:
            flow.add_blocks([Heading(on_one_line(self._inside(node.children, flow)), level)])
        elif tag == "pre" and node.controls == bool(node.role):
            texts = (
                "\n" if each.tag == "br" else each.text * (not each.tag)
                for each in node.within()
                if each.is_readable
            )
            flow.add_blocks([code_block(without_refs(visible("".join(texts))))])
        elif tag in ("ul", "ol", "menu") and not node.role:
            self._add_list(node, flow)
        elif tag == "blockquote":
            flow.add_blocks([Quote(tuple(self._inside(node.children, flow)))])
        elif node.style.display.endswith(("flex", "grid", "inline-block")) and _is_one_line(node):
            self._add_side_by_side(self._inside(_in_order(node.children), _Flow(flow.depth - 1)), flow)
        else:
            return False
        return True

    def _add_picture(self, node: Node, flow: _Flow) -> None:
        if not (node.is_readable and node.box):
            return
        if node.tag in ("progress", "meter"):
            flow.add_words(f" {node.get('value') or '?'} of {node.get('max') or 1} ")
        elif words := one_line(node.get("aria-label") or words_in(node)):
            flow.add_apart(words if without_refs(f"[{words}") == f"[{words}" else f"Of {words}", "image")
        elif node.tag in ("canvas", "video") and min(node.box.width, node.box.height) >= _SMALLEST_PICTURE:
            flow.add_blocks([remark(f"{node.tag.title()}; {_SEE}")])

    def _add_frame(self, node: Node, flow: _Flow) -> bool:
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

    def _add_list(self, node: Node, flow: _Flow) -> None:
        inner = ((child, self._inside([child], flow)) for child in node.children)
        parts = [(child, blocks) for child, blocks in inner if blocks]
        if all(child.controls and _is_bare(blocks) for child, blocks in parts) and node.tag != "ol":
            are_links = all(each.role in ("", "link", "tab") for each in node.within())
            lines = [block for _, blocks in parts for block in blocks]
            flow.add_blocks([Paragraph(on_one_line(lines))] if are_links and lines else lines)
        elif parts:
            flow.add_blocks([List(tuple(Item(tuple(blocks), _marker(child)) for child, blocks in parts))])

    def _add_side_by_side(self, blocks: list[Block], flow: _Flow) -> None:
        if not all(isinstance(block, Paragraph) for block in blocks):
            flow.add_blocks(blocks)
            return
        text, at = joined((leaf.text for leaf in leaves_of(blocks)), " "), 0
        flow.gap()
        for span in (span for span in text.spans):
            if span.start >= at:
                flow.add_words(text.words[at : span.start])
                flow.line.add(text.words[span.start : span.end], span.kind)
                at = span.end
        flow.add_words(f"{text.words[at:]} ")

    def _add_row(self, node: Node, flow: _Flow) -> None:
        flow.end_line()
        lead = _Flow()
        if node.role:
            node.controls += 1  # Its cells stay apart, however short they are.
            self._add_control(node, lead)
        cells = [cell for cell in _cells(node) if cell.tag[:1].isalpha() or cell.size]
        contents = [self._inside([cell], flow) for cell in cells]
        for cell, blocks in zip(cells, contents, strict=True):
            if (order := cell.get("aria-sort")) in ("ascending", "descending"):
                blocks.append(remark(f"Sorted, {order}"))
        if contents:
            contents[0][:0] = lead.finish()
        row = Row(node, cells, contents, all(map(is_header_cell, cells[1:] or cells)))
        if row.fits_a_table or (len(cells) == 1 and flow.rows.is_spanned):
            flow.blocks += flow.rows.add(row)
        else:
            flow.add_blocks([block for blocks in contents for block in blocks])


def _verbatim(words: str) -> Text:
    (line := TextBuilder()).add(words, "verbatim")
    return line.finish()


def _cells(row: Node) -> Iterable[Node]:
    """A grid may wrap its cells in further boxes."""
    for child in _in_order(row.children):
        is_cell = child.tag in ("td", "th") or child.get("role").endswith(("cell", "header"))
        if (
            not is_cell
            and not child.role
            and any(each.get("role").endswith(("cell", "header")) for each in child.within())
        ):
            yield from _cells(child)
        elif child.is_laid_out:
            yield child


def _in_order(nodes: list[Node]) -> list[Node]:
    """A grid that reuses its rows shows them in another order than it holds them."""
    for name in ("aria-rowindex", "aria-colindex") if len(nodes) > 1 and nodes[-1].attributes else ():
        if all(each.get(name).isdecimal() for each in nodes):
            return sorted(nodes, key=lambda each: int(each.get(name)[:9]))
    return nodes


def _is_one_line(node: Node) -> bool:
    boxes = [child.box for child in node.children if child.box and (child.size or child.controls)]
    is_level = bool(boxes) and max(box.y for box in boxes) < min(box.y + box.height for box in boxes)
    return is_level and node.size <= _LONGEST_LINE and node.controls <= 20 and node.tag != "label"


def _is_bare(blocks: Sequence[Block]) -> bool:
    """They are one control and no more."""
    return len(blocks) == 1 and isinstance(blocks[0], Paragraph) and blocks[0].text.is_all("verbatim")


def _marker(item: Node) -> str:
    marker = next((child.text.strip() for child in item.children if child.tag == "::marker"), "")
    return marker if marker[:-1].isalnum() else ""
