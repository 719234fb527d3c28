"""What is asked of a document's data."""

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
