"""Tools that read pages."""

import dataclasses
from base64 import b64encode
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import astuple, replace

from trotline.dispatch.call import Caller
from trotline.dispatch.program_value import value_result
from trotline.document.writers.markdown import Links
from trotline.extract.document import Options
from trotline.failures import NoText
from trotline.fetch.urls import parse_url
from trotline.paging.cursors import Cursor
from trotline.paging.pager import Budget
from trotline.reader import batch
from trotline.reader import scrape as scraping
from trotline.reader.download import StaysEmpty
from trotline.reader.following import follow
from trotline.reader.page import Page
from trotline.reader.reader import Reader
from trotline.reader.reading import WHOLE, Layout, Reading, as_text, begin
from trotline.reader.source import Engine, Format, Source
from trotline.reader.viewer import Shown, Viewer
from trotline.social.hosts import platform_of
from trotline.social.model import Reading as SocialReading
from trotline.social.social import Social
from trotline.tools.declaring import tool
from trotline.tools.ignoring import ignored
from trotline_actors.tasks import fan_out
from trotline_protocol.arguments import UNLISTED, Arguments, BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result, text_result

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

_LEAST_TOKENS_A_URL = 90
_OF_A_NEW_READ = (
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

    def put_to(self, reading: Reading) -> Reading:
        question = replace(reading.question, sql=self.sql.strip(), jsonpath=self.jsonpath.strip())
        return dataclasses.replace(reading, question=question)


class ViewArguments(ReadArguments, frozen=True, kw_only=True):
    view: Literal["text", "image"] = "text"


class Opener(msgspec.Struct, frozen=True):
    """Opens a URL with its platform's reader if it has one, and otherwise as a page."""

    reader: Reader
    social: Social
    budget: Budget

    async def open(self, arguments: ReadArguments, owner: str, *, details: bool = False) -> Reading:
        if arguments.cursor.strip():
            reading = await self.reader.resume(Cursor.parse(arguments.cursor), owner, arguments.query.strip())
            return dataclasses.replace(
                arguments.put_to(reading),
                warnings=reading.warnings + ignored_by_cursor(arguments),
                links=arguments.links,
                deadline=self.reader.deadline(arguments.timeout),
            )
        if not arguments.url.strip():
            raise BadArguments("url is missing", "Give the address of a page")
        return await self.open_url(arguments.url, arguments, owner, details=details)

    async def open_url(
        self,
        url: str,
        how: HowToRead,
        owner: str,
        *,
        details: bool = False,
        trusted: bool = False,
        may_be_social: bool = True,
    ) -> Reading:
        address, deadline = parse_url(url), self.reader.deadline(how.timeout)
        options, asked = Options(how.target_selector.strip(), details), _asked(how)
        stopped_by, unused = None, ignored(asked, ["follow"], "This is a social post")
        if thread := await self._social_reading(url, how) if may_be_social else None:
            page = await self.social.as_page(thread, details=details)
        else:
            selector = "" if how.engine == "curl" else how.wait_for_selector.strip()
            source = Source(url, how.engine, selector, options, trusted)
            is_questioned, unused = bool(asked.sql or asked.jsonpath), ()
            load = partial(
                self.reader.load,
                timeout=how.timeout,
                owner=owner,
                fresh=how.fresh,
                is_questioned=is_questioned,
            )
            page = await load(source)
            if asked.follow:
                page, stopped_by = await follow(
                    page, asked.follow, lambda url: load(source.leading_to(url)), self.reader.pager, deadline
                )
        with self.reader.time_limit(address, how.timeout):
            page, fragment = await self.reader.inside(page, address.fragment, options)
        warnings = page.warnings + unused + ignored_by(page, how) + ignored_language(how, thread)
        page = replace(page, asked_url=str(address))
        reading = asked.put_to(begin(page, fragment, how.query.strip(), how.links))
        reason = "A query searches the whole page" if reading.query else "The URL names no section"
        warnings += ignored(how, ["only_section"] * (not reading.fragment), reason)
        return dataclasses.replace(
            reading,
            warnings=warnings,
            pages=how.pages.strip(),
            deadline=deadline,
            stops_with_section=how.only_section,
            stopped_by=stopped_by,
        )

    def budget_for(self, how: HowToRead, caller: Caller) -> int:
        """A program would take a part for the whole. Only the best passages of a query may be asked for."""
        if caller.in_program and not (how.query.strip() and how.max_tokens):
            return WHOLE
        return how.max_tokens or self.budget.max_tokens

    async def present(self, reading: Reading, layout: Layout, how: HowToRead, caller: Caller) -> Any:
        max_tokens = self.budget_for(how, caller)
        reading = dataclasses.replace(reading, must_be_whole=max_tokens == WHOLE)
        return await self.reader.present(reading, layout, max_tokens, caller.owner)

    async def value_for(self, reading: Reading, caller: Caller) -> Json | None:
        """A program gets the answer to `sql` or `jsonpath` as a value."""
        if not (caller.in_program and (reading.question.sql or reading.question.jsonpath)):
            return None
        if reading.query:
            raise BadArguments("in a program, query cannot go with sql or jsonpath", "Filter in one of those")
        exported = await self.reader.export(dataclasses.replace(reading, must_be_whole=True), "json")
        return value_result(exported.text, exported.notes)

    async def _social_reading(self, url: str, how: HowToRead) -> SocialReading | None:
        address, settings = parse_url(url), self.reader.settings
        wants_the_page = (
            how.engine == "browser" or how.target_selector.strip() or how.wait_for_selector.strip()
        )
        if wants_the_page or settings.reader_base_url or not platform_of(address.origin.host):
            return None
        if settings.obey_robots:
            await self.reader.robots.check(address)
        if not (target := await self.social.recognise(address)):
            return None
        target = replace(target, language=how.language or target.language)
        return await self.social.read(target, how.timeout, fresh=how.fresh)


def _asked(how: HowToRead) -> ReadArguments:
    """A read of several URLs asks nothing of their data."""
    return how if isinstance(how, ReadArguments) else ReadArguments()


def ignored_by(page: Page, how: HowToRead) -> tuple[str, ...]:
    if page.form == "mhtml":
        return ignored(how, ["wait_for_selector"], "A saved page runs no scripts")
    if not page.is_html:
        return ignored(how, ["target_selector", "wait_for_selector"], "This is not HTML")
    return ignored(how, ["wait_for_selector"] * (how.engine == "curl"), "engine=curl runs no scripts")


def ignored_by_cursor(arguments: ReadArguments) -> tuple[str, ...]:
    return ignored(arguments, _OF_A_NEW_READ, "A cursor continues an earlier read")


def ignored_language(arguments: Arguments, thread: SocialReading | None) -> tuple[str, ...]:
    if thread and (thread.found.transcript or "transcript" in thread.found.missing):
        return ()
    return ignored(arguments, ["language"], "There is no transcript")


@tool(ViewArguments, read_only=True)
async def read_url(arguments: ViewArguments, caller: Caller, opener: Opener, viewer: Viewer) -> Json:
    """Read a page, PDF, Office file, image, social thread or video transcript. Pass query to save tokens."""
    if arguments.view == "image" and arguments.url.strip() and not arguments.cursor.strip():
        opened = await _open_to_view(arguments, caller.owner, opener, viewer)
    else:
        opened = await opener.open(arguments, caller.owner)
    if isinstance(opened, Reading):
        if value := await opener.value_for(opened, caller):
            return value
        picture = opened.page.summary.picture
        opened = Shown(await opener.present(opened, as_text, arguments, caller), [picture] if picture else [])
    result = text_result(opened.text)
    for media_type, data in map(astuple, opened.pictures):
        result["content"].append({"type": "image", "data": b64encode(data).decode(), "mimeType": media_type})
    return result


async def _open_to_view(how: ViewArguments, owner: str, opener: Opener, viewer: Viewer) -> Shown | Reading:
    """A plain read says what the URL is. A document that cannot be shown is given as text."""
    address, max_tokens = parse_url(how.url), how.max_tokens or opener.budget.max_tokens
    unused = ignored(
        how, ["query", "target_selector", "links", "sql", "jsonpath", "follow"], "A picture shows everything"
    )
    unused += ignored(how, ["engine"] * (how.engine == "curl"), "A picture may need the browser")
    plainly = replace(how, query="", target_selector="", wait_for_selector="", engine="auto", follow=0)
    with opener.reader.time_limit(address, how.timeout):
        try:
            reading = await opener.open_url(how.url, plainly, owner, may_be_social=False)
        except (NoText, StaysEmpty):  # Such a page may still have something to see.
            reading = None
        if reading and reading.page.summary.pages:
            return await viewer.pdf(
                dataclasses.replace(reading, warnings=reading.warnings + unused), max_tokens
            )
        if not reading or (reading.page.is_web_page and "#" not in reading.page.url):
            source = Source(how.url, wait_for_selector=how.wait_for_selector)
            return await viewer.web_page(source, how.pages.strip(), unused, max_tokens, fresh=how.fresh)
    reading = await opener.open_url(how.url, how, owner)
    if reading.page.summary.picture:
        return reading
    warnings = ignored(how, ["view"], "Only a PDF, or a web page at its own address, can be shown")
    return dataclasses.replace(reading, warnings=warnings + reading.warnings)


class ReadManyArguments(HowToRead, frozen=True, kw_only=True):
    urls: Annotated[tuple[str, ...], Meta(min_length=1, max_length=20)]


@tool(ReadManyArguments, read_only=True)
async def read_urls(arguments: ReadManyArguments, caller: Caller, opener: Opener) -> Json:
    """Read up to 20 URLs at once, within one max_tokens for all. Continue a cut page with read_url."""
    urls, max_tokens = arguments.urls, opener.budget_for(arguments, caller)
    if max_tokens < (least := _LEAST_TOKENS_A_URL * len(urls)):
        raise BadArguments(
            f"max_tokens is too small for {len(urls)} pages", f"Give at least {least}, or fewer URLs"
        )
    outcomes = await fan_out(lambda url: opener.open_url(url, arguments, caller.owner), urls, limit=len(urls))
    return json_result(
        {"results": await batch.entries(opener.reader, urls, outcomes, max_tokens, caller.owner)}
    )


class ScrapeArguments(ReadArguments, frozen=True, kw_only=True):
    format: Format = "markdown"
    include_metadata: bool = True


@tool(ScrapeArguments, read_only=True)
async def scrape(arguments: ScrapeArguments, caller: Caller, opener: Opener) -> Json:
    """Read a page as JSON: its content as Markdown, text or HTML, with its links, images and metadata."""
    reading = await opener.open(arguments, caller.owner, details=True)
    if value := await opener.value_for(reading, caller):
        return value
    if arguments.format in ("text", "html"):
        unused = ignored(arguments, ["links"], "The format is not Markdown")
        reading = dataclasses.replace(reading, warnings=unused + reading.warnings)
    layout = partial(scraping.scrape, form=arguments.format, with_metadata=arguments.include_metadata)
    return json_result(await opener.present(reading, layout, arguments, caller))
