"""Writes plain text. The other writers take their way of going through leaves and spans from it."""

from collections.abc import Sequence

from trotline.document.blocks import Code, Figure, LeafBlock, Lines, PageBreak, Row, Rule, Table
from trotline.document.leaves import Leaf, Scope
from trotline.document.text import LITERAL, Span, Text

_AROUND = {
    "raised": ("^{", "}"),
    "lowered": ("_{", "}"),
    "struck": ("~~", "~~"),
    "formula": ("$", "$"),
    "equation": ("$$", "$$"),
    "note": ("[^", "]"),
}
"""Without these marks the words would say something else, as 106 does for a million."""


class PlainWriter:
    """Lists keep their markers, code is exact, and tabs part a row's cells."""

    def write(self, leaves: Sequence[Leaf]) -> str:
        return "".join(map(self.after, [None, *leaves], leaves)) + self.ending(leaves[-1] if leaves else None)

    def after(self, previous: Leaf | None, leaf: Leaf) -> str:
        """The leaf, with what parts it from the one before. It opens each scope that the other is not in."""
        if not leaf.within or all(scope.kind == "definition" for scope in leaf.within):
            return "\n\n" * (previous is not None) + self.block(leaf.block)
        written = self.block(leaf.block, is_nested=True)
        shared = shared_scopes(previous, leaf)
        opening = margin = "".join(self.marks(scope, "")[1] for scope in leaf.within[:shared])
        joint = "" if not previous else "\n" if _is_tight(leaf, shared) else f"\n{margin.rstrip()}\n"
        for scope in leaf.within[shared:]:
            marker, indent = self.marks(scope, margin)
            opening, margin = opening + marker, margin + indent
        first, *rest = written.split("\n")
        return "\n".join(
            [joint + opening + first, *(margin + row if row else margin.rstrip() for row in rest)]
        )

    def ending(self, last: Leaf | None) -> str:
        return ""

    def marks(self, scope: Scope, margin: str) -> tuple[str, str]:
        """A scope puts the first before its first line, and the second before its other lines."""
        if scope.kind == "item":
            marker = f"{scope.label or '-'} "
            return marker + {None: "", True: "[x] ", False: "[ ] "}[scope.is_checked], " " * len(marker)
        if scope.kind == "footnote":
            return f"[^{scope.label}]: ", "    "
        if scope.kind == "quote" and scope.label:
            return f"{scope.label.title()}: ", ""
        return (": ", "  ") if scope.kind == "meaning" else ("", "")

    def block(self, block: LeafBlock, *, is_nested: bool = False) -> str:
        match block:
            case Table(header, rows):
                return "\n".join(map(self.row, (header, *rows) if any(header) else rows))
            case Code(text) | Lines(text):
                return text.words
            case Figure():
                return f"[{block.label}] {block.address}".rstrip()
            case PageBreak(number, label):
                return f"[Page {number}, printed {label}]" if label else f"[Page {number}]"
            case Rule():
                return "---"
        return self.inline(block.text)

    def row(self, cells: Row) -> str:
        texts = (cell if isinstance(cell, str) else self.inline(cell) for cell in cells)
        return "\t".join([text.replace("\t", " ").replace("\n", " ") for text in texts]).rstrip("\t")

    def inline(self, text: Text) -> str:
        spans = self.shown(text) if text.spans else ()
        return (
            self._stretch(text, [*reversed(spans)], 0, len(text.words), None)
            if spans
            else self.words(text.words)
        )

    def shown(self, text: Text) -> list[Span]:
        """Only these spans leave a mark."""
        return [span for span in text.spans if span.kind in _AROUND]

    def words(self, words: str, inside: Span | None = None) -> str:
        return words

    def span(self, span: Span, inner: str, text: Text) -> str:
        before, after = _AROUND.get(span.kind, ("", ""))
        return before + inner + after

    def _stretch(self, text: Text, spans: list[Span], start: int, end: int, inside: Span | None) -> str:
        """It takes the spans that lie in the stretch from the end of the list."""
        written: list[str] = []
        while spans and (spans[-1].start < end or not inside) and spans[-1].end <= end:
            span = spans.pop()
            if span.start > start:
                written.append(self.words(text.words[start : span.start], inside))
            if span.kind in LITERAL:
                inner = text.words[span.start : span.end]
            else:
                inner = self._stretch(text, spans, span.start, span.end, span)
            self.append(written, self.span(span, inner, text))
            start = span.end
        if start < end:
            written.append(self.words(text.words[start:end], inside))
        return "".join(written)

    def append(self, written: list[str], span: str) -> None:
        written.append(span)


def shared_scopes(previous: Leaf | None, leaf: Leaf) -> int:
    count, before = 0, previous.within if previous else ()
    while count < min(len(before), len(leaf.within)) and before[count] == leaf.within[count]:
        count += 1
    return count


def _is_tight(leaf: Leaf, shared: int) -> bool:
    """No blank line comes before a list's next item, nor before a list that can begin without one."""
    outer, new = leaf.within[shared - 1 : shared], [s for s in leaf.within[shared:] if s.kind != "definition"]
    if not (outer and new):
        return False
    return outer[0].kind == "list" or (
        outer[0].kind == "item" and new[0].kind == "list" and new[1].label in ("", "1.", "1)")
    )


PLAIN = PlainWriter()
