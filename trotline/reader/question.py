"""What is asked of a document's data, and an answer that leaves as a whole."""

import zlib

import msgspec


class Question(msgspec.Struct, frozen=True, omit_defaults=True):
    """The pointer narrows JSON first, and then the path. SQL or the query is put to what is left."""

    sql: str = ""
    jsonpath: str = ""
    pointer: str = ""
    query: str = ""

    def __bool__(self) -> bool:
        return bool(self.sql or self.jsonpath or self.pointer or self.query)

    @property
    def checksum(self) -> int:
        """A cursor comes without its URL, and so without the pointer."""
        return zlib.crc32(f"{self.sql}\0{self.jsonpath}".encode(errors="replace"))


class Exported(msgspec.Struct, frozen=True):
    """This is a whole answer, for a program or a file."""

    text: str
    notes: list[str]
