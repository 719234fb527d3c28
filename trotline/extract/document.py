"""What extraction is asked for, and what it gives back."""

from typing import Any, Literal

import msgspec

from trotline.document.blocks import Block
from trotline.document.leaves import leaves_of
from trotline.document.writers.markdown import MARKDOWN


class Link(msgspec.Struct, frozen=True):
    text: str
    url: str


class Image(msgspec.Struct, frozen=True, omit_defaults=True):
    url: str
    alt: str = ""
    width: int | None = None
    height: int | None = None


class Metadata(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a page says about itself. Each text is one line."""

    title: str = ""
    author: str = ""
    published: str = ""
    language: str = ""
    canonical: str = ""
    description: str = ""
    tags: dict[str, str] = {}
    """The `meta` elements, by name or property."""
    json_ld: list[Any] = []


class FactTable(msgspec.Struct, frozen=True):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Facts(msgspec.Struct, frozen=True):
    """Values from anywhere on the visible page."""

    heading: str = ""
    microdata: list[Any] = []
    """In the shape of JSON-LD."""
    pairs: tuple[tuple[str, str], ...] = ()
    """Labels with their values."""
    tables: tuple[FactTable, ...] = ()


Flaw = Literal["scanned", "outlined", "garbled", "signs", "hidden"]
"""A page is a picture, has its letters drawn as curves, or has a font that does not say what its characters
are. Or only a few signs are unknown, or it has text that a person would not see."""


class Pages(msgspec.Struct, frozen=True):
    """How far a PDF has been read. Pages count from 1."""

    digest: str
    count: int
    wanted: tuple[int, ...]
    done: int = 0
    """How many of those the blocks hold."""
    blank: tuple[int, ...] = ()
    scans: tuple[int, ...] = ()
    """Only OCR could read these, and it has not."""
    flaws: tuple[tuple[int, Flaw], ...] = ()

    @property
    def unread(self) -> tuple[int, ...]:
        return self.wanted[self.done :]


class Picture(msgspec.Struct, frozen=True):
    media_type: str
    data: bytes


class Document(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    metadata: Metadata = Metadata()
    blocks: tuple[Block, ...] = ()
    links: tuple[Link, ...] = ()
    """Each once, the main content's first. Filled only for `Options.details`, as is `images`."""
    images: tuple[Image, ...] = ()
    facts: Facts | None = None
    """Filled only for `Options.facts`, and only from HTML."""
    warnings: tuple[str, ...] = ()
    """Sentences on what is missing from the text."""
    next_page: str = ""
    """A listing or a text in several pages goes on at this address."""
    is_followed: bool = False
    """It is made of several pages of a listing, with a break before each."""
    is_partial: bool = False
    """Some of it was left out for its size, and no cursor reaches that."""
    is_shell: bool = False
    """The page has some text, but its scripts would probably build more."""
    frames: tuple[str, ...] = ()
    """The addresses of same-site frames that hold part of the content. The text points to each."""
    pages: Pages | None = None
    bookmarks: tuple[tuple[int, int, str], ...] = ()
    """A PDF's, each with its page, its level and its title."""
    picture: Picture | None = None
    """If the document is an image. Its blocks then describe it."""
    holds_files: bool = False
    """It is an archive or a message, and a fragment reads one of the files that it lists."""
    data: str = ""
    """The blocks describe this JSON, if they were made from data that they do not hold as it was written."""
    is_api: bool = False
    """It is an API's specification. Each operation and each named schema has a heading of level 3."""
    siblings: tuple[str, ...] = ()
    """The page displays other specifications at these addresses."""
    outside: str | None = None
    """A web page shows these lines beside the main content that was chosen. `changes` compares them."""

    @property
    def markdown(self) -> str:
        return MARKDOWN.write(leaves_of(self.blocks))


class Body(msgspec.Struct, frozen=True):
    """What a format's reader is given."""

    data: bytes
    url: str
    form: str
    """The format's name, or the language of source code."""
    text: str = ""
    """Empty for a binary format."""
    value: Any = None
    """The text stands for this, if it had to be loaded to tell its format."""


class Options(msgspec.Struct, frozen=True):
    target_selector: str = ""
    """CSS for the content, in place of our own choice."""
    details: bool = False
    facts: bool = False
