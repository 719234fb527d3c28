"""Tools that read pages."""

import dataclasses
from base64 import b64encode
from functools import partial
from typing import Annotated

from msgspec import Meta
from msgspec.structs import astuple, replace

from trotline.dispatch.call import Caller
from trotline.failures import NoText
from trotline.fetch.login_walls import explaining_logins
from trotline.fetch.urls import parse_url, route_in
from trotline.local.addresses import is_local
from trotline.reader import batch
from trotline.reader import scrape as scraping
from trotline.reader.download import StaysEmpty
from trotline.reader.reading import Reading, as_text
from trotline.reader.source import Format, Source
from trotline.reader.viewer import Shown, Viewer
from trotline.tools.declaring import tool
from trotline.tools.ignoring import ignored
from trotline.tools.opener import Opener
from trotline.tools.read_arguments import HowToRead, ReadArguments, ViewArguments
from trotline_actors.tasks import fan_out
from trotline_protocol.arguments import BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import json_result, text_result

_LEAST_TOKENS_A_URL = 90


@tool(ViewArguments, read_only=True)
async def read_url(arguments: ViewArguments, caller: Caller, opener: Opener, viewer: Viewer) -> Json:
    """Read a page, document, image, social thread, video transcript or local file. query saves tokens."""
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
    is_file, max_tokens = is_local(how.url), how.max_tokens or opener.budget.max_tokens
    unused = ignored(
        how,
        ["query", "target_selector", "links", "sql", "jsonpath", "follow", "changes"],
        "A picture shows everything",
    )
    unused += ignored(how, ["engine"] * (how.engine == "curl"), "A picture may need the browser")
    plainly = replace(
        how, query="", target_selector="", wait_for_selector="", engine="auto", follow=0, changes=False
    )
    with opener.reader.time_limit("the file" if is_file else parse_url(how.url).origin, how.timeout):
        try:
            reading = await opener.open_url(how.url, plainly, owner, may_be_social=False)
        except (NoText, StaysEmpty):  # Such a page may still have something to see.
            reading = None
        if reading and reading.page.summary.pages:
            return await viewer.pdf(
                dataclasses.replace(reading, warnings=reading.warnings + unused), max_tokens
            )
        is_inside = reading and "#" in reading.page.url and not route_in(reading.page.url)
        if not is_file and (not reading or (reading.page.is_web_page and not is_inside)):
            source = Source(how.url, wait_for_selector=how.wait_for_selector)
            source = await opener.reader.signed_in(source, owner)
            with explaining_logins(owner, parse_url(how.url).origin, source.sign_in or None):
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
