"""Goes through XML that is too large to hold as one tree."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser


def elements_at(depth: int, chunks: Iterable[bytes]) -> Iterator[Element]:
    """Each element that is this far below the root comes once it is whole, and is then forgotten.

    `iterparse` would take far longer, since it hands over every element at every depth.
    """
    builder = TreeBuilder()
    holder, parser = builder.start("holder", {}), XMLParser(target=builder)
    for chunk in chunks:
        parser.feed(chunk)
        yield from _take(holder, depth, is_open=True)
    parser.close()
    yield from _take(holder, depth, is_open=False)


def _take(parent: Element, depth: int, *, is_open: bool) -> list[Element]:
    """The last child of an element that is still open may be open too."""
    whole = parent[:-1] if is_open else parent[:]
    del parent[: len(whole)]
    if not depth:
        return whole
    taken = [each for child in whole for each in _take(child, depth - 1, is_open=False)]
    return taken + _take(parent[0], depth - 1, is_open=True) if len(parent) else taken
