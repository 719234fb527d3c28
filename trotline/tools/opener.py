"""Turns the arguments of a reading tool into a reading of a page, a post or a local file."""

import dataclasses
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from trotline.dispatch.call import Caller
from trotline.dispatch.program_value import value_result
from trotline.extract.document import Options
from trotline.failures import InvalidArgument
from trotline.fetch.messages import Response
from trotline.fetch.urls import parse_url
from trotline.local.addresses import address_of, is_local
from trotline.local.allowed import AllowedFolders
from trotline.paging.cursors import Cursor
from trotline.paging.pager import Budget
from trotline.reader.following import follow
from trotline.reader.local import at_line, load_file
from trotline.reader.page import Page
from trotline.reader.question import Question
from trotline.reader.reader import Reader
from trotline.reader.reading import WHOLE, Layout, Reading, Watch, begin
from trotline.reader.source import Source
from trotline.social.hosts import platform_of
from trotline.social.model import Reading as SocialReading
from trotline.social.social import Social
from trotline.tools.ignoring import ignored
from trotline.tools.read_arguments import OF_A_NEW_READ, HowToRead, ReadArguments
from trotline_protocol.arguments import Arguments, BadArguments
from trotline_protocol.jsonrpc import Json


class Opener(msgspec.Struct, frozen=True):
    """Opens a URL with its platform's reader if it has one, and otherwise as a page or a local file."""

    reader: Reader
    social: Social
    folders: AllowedFolders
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
        if _asked(how).changes:
            how = replace(how, fresh=True)
        if is_local(url):
            file, fragment = await self._file(url, how, owner)
            return await self.open_file(file, fragment, how, owner, details=details)
        address, deadline = parse_url(url), self.reader.deadline(how.timeout)
        options, asked = Options(how.target_selector.strip(), details), _asked(how)
        stopped_by, unused = None, ignored(asked, ["follow"], "This is a social post")
        if thread := await self._social_reading(url, how) if may_be_social else None:
            page = await self.social.as_page(thread, details=details)
        else:
            selector = "" if how.engine == "curl" else how.wait_for_selector.strip()
            source = await self.reader.signed_in(Source(url, how.engine, selector, options, trusted), owner)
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
        with self.reader.time_limit(address.origin, how.timeout):
            page, fragment = await self.reader.inside(page, address.fragment, options)
        unused += ignored_by(page, how) + ignored_language(how, thread)
        reading = _begun(replace(page, asked_url=str(address)), fragment, how, owner, unused)
        return dataclasses.replace(reading, deadline=deadline, stopped_by=stopped_by)

    async def open_file(
        self, file: Response, fragment: str, how: HowToRead, owner: str, *, details: bool = False
    ) -> Reading:
        options, asked = Options(how.target_selector.strip(), details), _asked(how)
        deadline, is_questioned = self.reader.deadline(how.timeout), bool(asked.sql or asked.jsonpath)
        page = await load_file(self.reader, file, options, is_questioned=is_questioned)
        page, fragment = await self.reader.inside(page, fragment, options)
        unused = ignored(how, ["engine", "wait_for_selector", "language", "follow"], "This is a local file")
        unused += ignored_by(page, replace(how, wait_for_selector=""))
        reading = _begun(replace(page, asked_url=file.url), fragment, how, owner, unused)
        return await at_line(self.reader, dataclasses.replace(reading, deadline=deadline), file)

    async def _file(self, url: str, how: HowToRead, owner: str) -> tuple[Response, str]:
        with self.reader.time_limit("the file", how.timeout):
            if (place := await self.folders.find(owner, url)).is_folder:
                step = "search_site searches it, or lists its files if there is no query"
                raise InvalidArgument(f"{address_of(place.path)} is a folder", step)
            return await self.folders.read(place.path), place.fragment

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


def _begun(page: Page, fragment: str, how: HowToRead, owner: str, unused: tuple[str, ...]) -> Reading:
    asked = _asked(how)
    if asked.changes and (asked.sql.strip() or asked.jsonpath.strip()):
        raise BadArguments("changes cannot go with sql or jsonpath", "Ask for one at a time")
    reading = asked.put_to(begin(page, fragment, how.query.strip(), how.links))
    if asked.changes and (reading.fragment or reading.question.pointer):
        reading = dataclasses.replace(reading, fragment="", question=Question())
        unused += ("The whole document is compared, so its #fragment was ignored. Try target_selector.",)
    reason = "A query searches the whole page" if reading.query else "The URL names no section"
    unused += ignored(how, ["only_section"] * (not reading.fragment), reason)
    # A page's own address has a fragment only if it is a route, or a file inside another.
    options = (page.url.partition("#")[2], how.target_selector.strip(), how.wait_for_selector.strip())
    signed = [page.sign_in.id] if page.sign_in else []
    watch = Watch(
        owner, page.asked_url, (*options, how.engine, how.pages.strip(), how.language, asked.follow, *signed)
    )
    # Of a PDF, a fragment or a query reads only some pages.
    is_part = page.summary.pages and (reading.fragment or reading.query) and not asked.changes
    return dataclasses.replace(
        reading,
        warnings=page.warnings + unused,
        pages=how.pages.strip(),
        stops_with_section=how.only_section,
        watch=None if is_part else watch,
        only_changes=asked.changes,
    )


def ignored_by(page: Page, how: HowToRead) -> tuple[str, ...]:
    if page.form == "mhtml":
        return ignored(how, ["wait_for_selector"], "A saved page runs no scripts")
    if not page.is_html:
        return ignored(how, ["target_selector", "wait_for_selector"], "This is not HTML")
    return ignored(how, ["wait_for_selector"] * (how.engine == "curl"), "engine=curl runs no scripts")


def ignored_by_cursor(arguments: ReadArguments) -> tuple[str, ...]:
    return ignored(arguments, OF_A_NEW_READ, "A cursor continues an earlier read")


def ignored_language(arguments: Arguments, thread: SocialReading | None) -> tuple[str, ...]:
    if thread and (thread.found.transcript or "transcript" in thread.found.missing):
        return ()
    return ignored(arguments, ["language"], "There is no transcript")
