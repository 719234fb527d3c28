"""The values of a specification with their places in it, and the references between them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from trotline.document.text import Text, joined, marked
from trotline.extract.openapi.loading import edition_of
from trotline.extract.text import one_line
from trotline.extract.values import dump

_MOST_HOPS = 32
_SCHEMA = re.compile(r"/(?:components/schemas|definitions)/([^/]+)")


class Node(NamedTuple):
    """Real specifications break the rules, so a value of the wrong type reads as an empty one."""

    value: Any
    pointer: str = ""

    @property
    def fields(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    def at(self, key: str) -> "Node":
        return Node(self.fields.get(key), f"{self.pointer}/{key.replace('~', '~0').replace('/', '~1')}")

    def entries(self, *, with_extensions: bool = True) -> Iterator[tuple[str, "Node"]]:
        return ((key, self.at(key)) for key in self.fields if with_extensions or not key.startswith("x-"))

    def members(self) -> list["Node"]:
        values = self.value if isinstance(self.value, list) else []
        return [Node(value, f"{self.pointer}/{n}") for n, value in enumerate(values)]

    def text(self, key: str) -> str:
        return as_text(self.fields.get(key))

    def line(self, key: str) -> str:
        return one_line(self.text(key))

    def lines(self, key: str) -> list[str]:
        return [one_line(as_text(each.value)) for each in self.at(key).members()]


def as_text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else dump(value)


def fragment_of(pointer: str) -> str:
    return "#" + re.sub(r"[%#\s\x00-\x1f]", lambda found: quote(found[0]), pointer)


def link_to(pointer: str, words: str) -> Text:
    return marked("link", words, fragment_of(pointer))


def schema_name(pointer: str) -> str:
    """Only the schemas that have sections of their own have names."""
    return one_line(_unescaped(found[1])) if (found := _SCHEMA.fullmatch(pointer)) else ""


def _unescaped(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")


class References:
    def __init__(self, specification: dict[str, Any], url: str) -> None:
        self.root, self.edition = Node(specification), edition_of(specification)
        self.is_swagger = self.edition.startswith("Swagger")
        self.voids_siblings = self.is_swagger or self.edition.startswith("OpenAPI 3.0")
        """Before 3.1, what stands beside a `$ref` has no effect."""
        self.other_files: dict[str, None] = {}
        """These were referred to, in this order."""
        self._url = _joined(url, self.root.line("$self")).partition("#")[0]
        self._found: dict[str, Node | None] = {}

    def target(self, reference: str) -> Node | None:
        if reference not in self._found:
            self._found[reference] = self._look_up(reference)
        return self._found[reference]

    def _look_up(self, reference: str) -> Node | None:
        file, _, fragment = reference.partition("#")
        if self._is_other(file) or not (pointer := unquote(fragment)).startswith("/"):
            return None
        node = self.root
        for step in map(_unescaped, pointer.split("/")[1:]):
            if isinstance(node.value, list) and re.fullmatch(r"[0-9]{1,9}", step):
                node = next(iter(node.members()[int(step) :]), Node(None))
            else:
                node = node.at(step)
        return None if node.value is None else node

    def _is_other(self, file: str) -> bool:
        return bool(file) and _joined(self._url, file) != self._url

    def resolved(self, node: Node) -> Node:
        """Follows what is not a schema. The result still has its `$ref` if that leads nowhere."""
        own: dict[str, Any] = {}
        for _ in range(_MOST_HOPS):
            if "$ref" not in node.fields or not (target := self.target(node.text("$ref"))):
                break
            own = {key: node.value[key] for key in ("summary", "description") if key in node.value} | own
            node = target
        return Node(node.fields | own, node.pointer) if own else node

    def unresolved(self, reference: str) -> Text:
        """Says why a reference was not followed."""
        reference = one_line(reference)
        if not self._is_other(reference.partition("#")[0]):
            return joined(["unresolved reference ", marked("code", reference)])
        address = _joined(self._url, reference)
        self.other_files[address.partition("#")[0]] = None
        is_web = address.startswith(("http://", "https://"))
        return joined(["in another file: ", marked("link", address, address) if is_web else address])

    def address(self, reference: str) -> str:
        """Makes a server's or a document's relative address absolute."""
        return _joined(self._url, reference) if self._url.startswith("http") else reference


def _joined(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference)
    except ValueError:
        return reference
