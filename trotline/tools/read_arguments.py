"""The arguments of the tools that read."""

import dataclasses
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from trotline.document.writers.markdown import Links
from trotline.reader.reading import Reading
from trotline.reader.source import Engine
from trotline_protocol.arguments import UNLISTED, Arguments

MaxTokens = Annotated[int, Meta(ge=100, le=50_000)]
Sql = Annotated[str, Meta(max_length=20_000)]
Selector = Annotated[str, Meta(max_length=1000)]

Language = Annotated[
    str,
    Meta(
        pattern=r"^$|^[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*$",
        description="Of a video's transcript, such as de",
    ),
]

Fresh = Annotated[bool, Meta(description="Skip the cache")]

OF_A_NEW_READ = (
    "url",
    "fresh",
    "engine",
    "target_selector",
    "wait_for_selector",
    "pages",
    "language",
    "only_section",
    "view",
    "follow",
    "changes",
)


class HowToRead(Arguments, frozen=True, kw_only=True):
    query: Annotated[str, Meta(max_length=1000, description="Only the passages that answer this")] = ""
    max_tokens: Annotated[MaxTokens | None, Meta(description="Default 8000")] = None
    engine: Annotated[Engine, Meta(description="browser runs scripts; auto if needed")] = "auto"
    target_selector: Annotated[Selector, Meta(description="CSS of the part to read")] = ""
    links: Links = "inline"
    pages: Annotated[str, Meta(max_length=200, description="Of a PDF, such as 12-15")] = ""
    fresh: Fresh = False
    only_section: bool = False
    wait_for_selector: Annotated[Selector, Meta(description="CSS to wait for in the browser"), UNLISTED] = ""
    language: Annotated[Language, UNLISTED] = ""
    timeout: Annotated[Annotated[float, Meta(ge=1, le=180)] | None, Meta(description="Seconds"), UNLISTED] = (
        None
    )


class ReadArguments(HowToRead, frozen=True, kw_only=True):
    url: Annotated[str, Meta(description="A #fragment starts at that section")] = ""
    cursor: Annotated[str, Meta(description="Continues a cut result")] = ""
    sql: Annotated[Sql, Meta(description="SQLite SELECT on its tables t1, t2… or .schema")] = ""
    jsonpath: Annotated[str, Meta(max_length=2000)] = ""
    follow: Annotated[int, Meta(ge=0, le=500, description="Next pages to add")] = 0
    changes: Annotated[bool, Meta(description="Only what changed since your last read")] = False

    def put_to(self, reading: Reading) -> Reading:
        question = replace(reading.question, sql=self.sql.strip(), jsonpath=self.jsonpath.strip())
        return dataclasses.replace(reading, question=question)


class ViewArguments(ReadArguments, frozen=True, kw_only=True):
    view: Literal["text", "image"] = "text"
