"""Plain text and source code, which are given as they were typed."""

import re

from trotline.document.blocks import Lines, code_block
from trotline.document.text import Text
from trotline.extract.document import Body, Document, Options

_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_LINE_ENDS = re.compile(r"[\r\x0b\x0c\x85]")


def printable(text: str) -> str:
    """With line feeds for line ends, and no control characters, colour codes or lone surrogates."""
    text = text.replace("\r\n", "\n")
    if text.replace("\n", " ").replace("\t", " ").isprintable():  # Looking is far quicker than replacing.
        return text
    return _CONTROLS.sub("", _LINE_ENDS.sub("\n", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def heading_slug(title: str) -> str:
    """GitHub gives a heading this anchor."""
    return re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")


def read_text(body: Body, options: Options) -> Document:
    parts = body.text.strip("\n").split("\n\n")
    return Document(blocks=tuple(Lines(Text(part)) for part in parts if part.strip()))


def read_code(body: Body, options: Options) -> Document:
    return Document(blocks=(code_block(body.text, body.form),))
