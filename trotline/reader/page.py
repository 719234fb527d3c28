"""A document, with where it came from."""

from functools import cached_property
from typing import Self

import msgspec
from msgspec.structs import replace

from trotline.cache.age import ago
from trotline.document.leaves import Leaf, leaves_of
from trotline.extract.document import Document, Metadata, Pages, Picture
from trotline.extract.values import SYNTAXES
from trotline.fetch.sign_in import Ticket
from trotline.paging.cursors import new_snapshot_id
from trotline.workers.wire import pack

_VERSION = 2
_NOTHING = msgspec.Raw(pack(b""))


class Summary(msgspec.Struct, frozen=True):
    """The fields of a `Document` that are small, whatever its size."""

    metadata: Metadata = Metadata()
    warnings: tuple[str, ...] = ()
    is_partial: bool = False
    is_shell: bool = False
    frames: tuple[str, ...] = ()
    pages: Pages | None = None
    picture: Picture | None = None
    holds_files: bool = False


class Answered(msgspec.Struct, frozen=True):
    """A page that answers a question has so many rows or values."""

    checksum: int
    noun: str
    count: int


class Page(msgspec.Struct, frozen=True, dict=True):
    url: str
    """Where the last redirect led."""
    packed: msgspec.Raw = msgspec.field(name="document")
    """The `Document` as one MessagePack string of bytes. Even to skip over the blocks of a large one would
    block the event loop."""
    status: int = 200
    may_store: bool = True
    """False keeps the page in this process's memory."""
    id: str = msgspec.field(default_factory=new_snapshot_id)
    """Names this very text, for cursors."""
    warnings: tuple[str, ...] = ()
    """On how it was obtained. The document has its own."""
    stored_summary: Summary | None = None
    original: msgspec.Raw = _NOTHING
    """The file as one MessagePack string of bytes, if more of its pages or its own files may be read."""
    form: str = ""
    """It was read as this format, if we know."""
    is_private: bool = False
    """It is for the owner who read it, and stays out of Redis."""
    checked_at: float = 0
    """Its site last vouched for it at this time, if we know."""
    is_reused: bool = False
    """It came from the cache, and the site was not asked."""
    asked_url: str = ""
    """The caller gave this address, so a cursor goes with it as well as with `url`."""
    answered: Answered | None = None
    is_displayed: bool = False
    """Its address is that of a web page, which displays this document."""
    checksum: int = 0
    """It is of the bytes that it was read from."""
    version: int = 1
    """An earlier version of the document must be migrated before it is read."""
    sign_in: Ticket | None = None
    """It was read with this, and is not given once that has ended."""

    @classmethod
    def of(cls, url: str, document: Document, status: int = 200, *, may_store: bool = True) -> Self:
        summary = msgspec.convert(document, Summary, from_attributes=True)
        return cls(
            url,
            msgspec.Raw(pack(pack(document))),
            status,
            may_store,
            stored_summary=summary,
            version=_VERSION,
        )

    def holding(self, document: Document) -> Self:
        """Another text from the same download."""
        new = self.of(self.url, document)
        return replace(
            self,
            packed=new.packed,
            id=new.id,
            stored_summary=new.stored_summary,
            original=_NOTHING,
            version=_VERSION,
        )

    @property
    def is_html(self) -> bool:
        """A page of an unknown format may be."""
        return self.form in ("", "html", "xhtml")

    @property
    def is_web_page(self) -> bool:
        return self.is_html or self.is_displayed

    @property
    def has_data(self) -> bool:
        """A JSONPath or a JSON Pointer can select from it."""
        return self.form in (*SYNTAXES, "openapi")

    @property
    def cached(self) -> str:
        """Gives the age of a copy that was reused, and nothing for any other."""
        return ago(self.checked_at) if self.is_reused else ""

    def without_original(self) -> Self:
        return replace(self, original=_NOTHING)

    def without_document(self) -> Self:
        return replace(self, packed=_NOTHING, original=_NOTHING)

    def obtained_as(self, other: "Page") -> Self:
        """It is then as fresh and as private as the other."""
        names = ("may_store", "warnings", "is_private", "checked_at", "is_reused", "sign_in")
        return replace(self, **{name: getattr(other, name) for name in names})

    @property
    def is_current(self) -> bool:
        return self.version == _VERSION

    @property
    def summary(self) -> Summary:
        assert self.stored_summary
        return self.stored_summary

    @cached_property
    def document(self) -> Document:
        """For a worker, or for what `Pager.run` calls."""
        return msgspec.msgpack.decode(msgspec.msgpack.decode(self.packed, type=memoryview), type=Document)

    @cached_property
    def leaves(self) -> list[Leaf]:
        return leaves_of(self.document.blocks)


def file_in(original: msgspec.Raw) -> bytes:
    return msgspec.msgpack.decode(original, type=bytes)
