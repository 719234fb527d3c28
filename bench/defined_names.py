"""The names that four of Debian's manuals define, from the lists that their own generators wrote."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from selectolax.lexbor import LexborHTMLParser

_LABELS = {"h1", "h2", "h3", "h4", "h5", "h6", "dt", "summary"}
_RUST_KINDS = {
    0: "mod", 3: "struct", 4: "enum", 5: "fn", 6: "type", 8: "trait", 10: "tymethod", 11: "method",
    12: "structfield", 13: "variant", 14: "macro", 15: "primitive", 16: "associatedtype", 17: "constant",
    18: "associatedconstant", 19: "union", 21: "keyword",
}  # fmt: skip

Defined = Iterator[tuple[str, str]]
"""Each name comes with the page and the fragment of its definition."""


def slug(text: str) -> str:
    return "".join(re.findall(r"[^\W_]", text.lower()))


@lru_cache(maxsize=8)
def places(page: Path) -> dict[str, int]:
    """How many paragraphs come before each anchor and heading. Those of one section's top have the same."""
    anchors, labels, paragraphs = {"": 0}, {}, 0
    for node in LexborHTMLParser(page.read_bytes()).root.traverse():
        for name in filter(None, map(node.attributes.get, ("id", "name"))):
            anchors.setdefault(name, paragraphs)
        if node.tag in _LABELS:
            labels.setdefault(f" {slug(node.text())}", paragraphs)
        paragraphs += node.tag == "p"
    return labels | anchors


def sphinx(folder: Path) -> Defined:
    """A member is named with its class, as `QuerySet.filter`."""
    entries = zlib.decompress((folder / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()
    for name, kind, address in re.findall(r"(?m)^(.+?) (\w+:\S+) -?\d+ (\S*) ", entries):
        if kind not in ("std:label", "std:doc", "std:term", "std:cmdoption"):
            kept = 2 if kind in ("py:method", "py:attribute") else 0 if kind == "py:module" else 1
            yield ".".join(name.split(".")[-kept:]), address.replace("$", name)


def node(folder: Path) -> Defined:
    def headings(part: object) -> Iterator[tuple[str, str]]:
        if isinstance(part, dict):
            heading = re.fullmatch(r"(?:[\w ]+: )?`([\w.-]+)(?:\(.*\))?`", part.get("textRaw", ""))
            yield from [(heading[1], heading[0])] if heading else []
            part = [value for key, value in part.items() if key not in ("signatures", "params")]
        for each in part if isinstance(part, list) else ():
            yield from headings(each)

    for path in sorted(set(folder.glob("*.json.gz")) - {folder / "all.json.gz"}):
        page = path.name.replace(".json.gz", ".html")
        tree = LexborHTMLParser((folder / page).read_bytes())
        marks = [(mark.parent.parent.text().rstrip("#"), mark.id) for mark in tree.css("span > a.mark")]
        for name, heading in headings(json.loads(gzip.decompress(path.read_bytes()))):
            yield from ((name, f"{page}#{mark}") for text, mark in marks if text == heading.replace("`", ""))


def rustdoc(folder: Path) -> Defined:
    """An item that has a description is named with its type or its module, as `Vec::retain`."""
    script = next(folder.parent.glob("search-index*.js")).read_text(encoding="utf-8")
    literal = script[script.index("{") : script.rindex("}')") + 1].replace("\\\n", "")
    crate, module = json.loads(re.sub(r"\\(.)", r"\1", literal))[folder.name], ""
    for number, name, path, about, parent in zip(*(crate[key] for key in "tnqdi"), strict=True):
        module = path or module
        _, *within = module.split("::")
        if not about or not (kind := _RUST_KINDS.get(number)):
            continue
        if parent:
            owner_number, owner = crate["p"][parent - 1]
            page = f"{_RUST_KINDS.get(owner_number)}.{owner}.html#{kind}.{name}"
        else:
            owner = module.rpartition("::")[2]
            page = f"{name}/index.html" if kind == "mod" else f"{kind}.{name}.html"
        yield f"{owner}::{name}", "/".join([*within, page])


def gtk_doc(folder: Path) -> Defined:
    for keyword in ElementTree.parse(next(folder.glob("*.devhelp2"))).findall(".//{*}keyword"):
        if name := re.fullmatch(r"(?:(?:struct|enum|union)\s)?(\w+)\s*(?:\(\))?", keyword.get("name")):
            yield name[1], keyword.get("link")


class Manual(NamedTuple):
    package: str
    folder: str
    """It is under /usr/share."""
    defined: Callable[[Path], Defined]


MANUALS = {
    "django": Manual("python-django-doc", "doc/python-django-doc/html", sphinx),
    "node": Manual("nodejs-doc", "doc/nodejs/api", node),
    "rust": Manual("rust-doc", "doc/rust-doc/html/std", rustdoc),
    "glib": Manual("libglib2.0-doc", "gtk-doc/html/glib", gtk_doc),
}
