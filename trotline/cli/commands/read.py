"""`trotline read`. A person types the path, so it reads any local file."""

import dataclasses
import math
import os
from argparse import Namespace
from hashlib import blake2b
from pathlib import Path

import trio
from msgspec import Struct
from msgspec.structs import replace

from trotline.app import App
from trotline.cache.cache import Cache
from trotline.cache.cache import Namespace as CacheNamespace
from trotline.cli.caller import command_line
from trotline.cli.output import print_json, print_note, print_text
from trotline.dispatch.call import Target, ToolCall
from trotline.dispatch.dispatcher import Dispatcher
from trotline.dispatch.program_value import NOTES_KEY, value_result
from trotline.document.leaves import Position
from trotline.extract.formats import BY_LABEL
from trotline.failures import InvalidArgument, NotFound
from trotline.fetch.messages import Response
from trotline.fetch.urls import parse_url
from trotline.local.addresses import meanings_of
from trotline.local.allowed import FolderSettings
from trotline.local.files import response_of
from trotline.paging.cursors import MATCHES, PAGE, Cursor, malformed, new_snapshot_id
from trotline.reader.asker import question_in
from trotline.reader.page_ranges import as_ranges
from trotline.reader.question import Question
from trotline.reader.reader import LeftOver, Reader
from trotline.reader.reading import WHOLE, Reading, as_json, as_text
from trotline.tools.ignoring import ignored
from trotline.tools.opener import Opener, ignored_by_cursor
from trotline.tools.read_arguments import ReadArguments
from trotline.tools.reading import read_url
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result, text_result

_FILE_SUFFIXES = tuple(f".{label}" for label in BY_LABEL if len(label) > 2)  # .md is also a country's


class _Selection(Struct, frozen=True):
    """No text of a local file is stored, so its cursor names this, and the file is read again."""

    url: str
    digest: bytes
    target_selector: str
    pages: str
    fragment: str = ""
    question: Question = Question()


_SELECTIONS = CacheNamespace("file selection", _Selection, version=2)


async def run(app: App, options: Namespace) -> None:
    """It is `read_url` to the dispatch steps, but with a person's rights and no limit on its length."""

    async def read(call: ToolCall) -> Json:
        asked = read_url.signature.parse(call.arguments)
        budget = asked.max_tokens or (app.settings.max_tokens if asked.query else WHOLE)
        reading, layout = await _open(app, asked, call.caller.owner), as_json if options.json else as_text
        reading = dataclasses.replace(reading, deadline=math.inf)
        if options.csv:
            exported = await app[Reader].export(reading, "csv")
            return value_result(exported.text, exported.notes)
        shown = await app[Reader].present(reading, layout, budget, call.caller.owner)
        return json_result(shown) if options.json else text_result(shown)

    if options.csv and (not options.sql or options.json or options.query or options.budget):
        cause = "--csv needs --sql, and takes no --json, --query or --max-tokens"
        raise InvalidArgument(cause, 'Try --sql "SELECT * FROM t1" --csv')
    given = {name: value for name, value in vars(options).items() if name in read_url.signature.properties}
    target = Target(read_url.name, read_url.definition, read)
    result = await app[Dispatcher].run(
        ToolCall(command_line(), target, given | {"max_tokens": options.budget})
    )
    for note in result.get("_meta", {}).get(NOTES_KEY, ()):
        print_note(f"Warning: {note}")
    if options.json:
        print_json(result["structuredContent"])
    else:
        print_text(result["content"][0]["text"])


async def _open(app: App, asked: ReadArguments, owner: str) -> Reading:
    cursor = Cursor.parse(asked.cursor) if asked.cursor else None
    left = await app[Reader].left_over(cursor, owner) if cursor and cursor.kind == MATCHES else None
    earlier = await app[Cache].get(_SELECTIONS, left.page if left else cursor.snapshot) if cursor else None
    file, fragment = await trio.to_thread.run_sync(_read_file, asked.url, app[FolderSettings].max_file_bytes)
    if cursor and not earlier:
        reading = await app[Opener].open(replace(asked, url=""), owner)
        address = file.url if file else str(parse_url(asked.url))
        if address not in (reading.page.asked_url, reading.page.url.partition("#")[0]):
            raise _of_another(reading.page.url)
        return reading
    if earlier:
        await trio.to_thread.run_sync(_check_same_file, file, earlier.value.url)
    if file is None:
        return await app[Opener].open_url(asked.url, asked, owner, trusted=True)
    digest = await trio.to_thread.run_sync(lambda: blake2b(file.body).digest())
    if cursor and earlier:
        if digest != earlier.value.digest:
            raise InvalidArgument("the file has changed since that cursor", "Start again without --cursor")
        reading, question = await _begin_again(app, file, earlier.value, asked), earlier.value.question
        if question:  # The cursor counts in the answer, which is made again.
            reading = dataclasses.replace(reading, question=question, query=question.query or reading.query)
        elif asked.sql or asked.jsonpath:
            raise InvalidArgument("that cursor continues the file's text", "Leave out --cursor")
        reading = await _resume(app, reading, cursor, left)
        return dataclasses.replace(
            reading, warnings=reading.warnings + ignored_by_cursor(replace(asked, url=""))
        )
    reading = await app[Opener].open_file(file, fragment, replace(asked, only_section=False), owner)
    selection = _Selection(
        file.url, digest, asked.target_selector, asked.pages, fragment, question_in(reading)
    )
    unused = ignored(asked, ["timeout", "only_section"], "This is a local file")
    snapshot, may_be_cut = new_snapshot_id(), (asked.max_tokens or asked.query) and not asked.changes
    if (
        not may_be_cut
        or await app[Cache].put(_SELECTIONS, snapshot, selection, fresh_for=app.settings.cursor_ttl)
        != "store"
    ):
        snapshot = ""
    return dataclasses.replace(reading, warnings=reading.warnings + unused, snapshot=snapshot)


async def _begin_again(app: App, file: Response, selection: _Selection, asked: ReadArguments) -> Reading:
    how = ReadArguments(
        target_selector=selection.target_selector, pages=selection.pages, query=asked.query, links=asked.links
    )
    reading = await app[Opener].open_file(file, selection.fragment, how, "")
    return dataclasses.replace(reading, warnings=(), watch=None)


async def _resume(app: App, reading: Reading, cursor: Cursor, left: LeftOver | None) -> Reading:
    if left:  # A PDF's passages have the same numbers only if the same pages are read.
        same = dataclasses.replace(reading, query="", pages=as_ranges(left.pdf_pages), must_be_whole=True)
        page = (await app[Reader].pdfs.prepare(same, WHOLE)).page
        return left.resume(dataclasses.replace(reading, page=page, snapshot=left.page), cursor, reading.query)
    if cursor.kind != PAGE or len(cursor.place) != 3:
        raise malformed()
    if reading.page.summary.pages:
        reading = await app[Reader].pdfs.choose_pages(reading)
    start = Position(*cursor.place)
    return dataclasses.replace(
        reading, pages="", fragment="", start=start, resumed=True, snapshot=cursor.snapshot
    )


def _of_another(url: str) -> InvalidArgument:
    return InvalidArgument(f"that cursor continues {url}", "Give that address, or leave out --cursor")


def _check_same_file(file: Response | None, url: str) -> None:
    if file is None or _path_of(file.url).resolve() != _path_of(url).resolve():
        raise _of_another(url)


def _path_of(url: str) -> Path:
    return Path(meanings_of(url)[0][0])


def _read_file(source: str, limit: int) -> tuple[Response | None, str]:
    """Gives the file, or None if the source is a URL, and the fragment after the file's name."""
    is_file_url = source.lower().startswith("file:")
    if not source.strip() or ("://" in source and not is_file_url):
        return None, ""
    meanings = meanings_of(source)
    name, fragment = next((each for each in meanings if os.path.exists(each[0])), meanings[0])
    path = Path(name)
    try:
        with path.open("rb") as file:
            return response_of(file, str(path.absolute()), limit), fragment
    except OSError as error:
        first = source.replace("\\", "/").partition("/")[0]
        could_be_host = (
            not is_file_url
            and first.strip(".~")
            and not first.lower().endswith(_FILE_SUFFIXES)
            and not path.drive
        )
        if could_be_host and ("." in first or first.startswith(("localhost", "["))) and not path.is_file():
            return None, ""
        raise NotFound(
            f"cannot read {path} ({error.strerror})", "Check the path, or give a whole URL"
        ) from None
