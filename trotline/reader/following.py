"""Reads the next pages of a listing, and joins them into one document."""

from collections.abc import Awaitable, Callable
from hashlib import blake2b
from typing import NamedTuple

import trio
from msgspec.structs import replace

from trotline.data.wording import counted
from trotline.document.blocks import Block, PageBreak
from trotline.failures import Failure, LayoutChanged, Timeout, TooLarge
from trotline.paging.pager import Pager
from trotline.reader.page import Page
from trotline.workers.wire import pack
from trotline_actors.progress import report_progress

_MOST_BYTES = 30 << 20
_SHARE_TO_READ = 0.9
"""The rest of the time is kept for answering from the pages in hand."""


class Followed(NamedTuple):
    page: Page
    failure: Failure | None
    """This ended the reading before the listing or the caller's number did."""


class _Glance(NamedTuple):
    next_page: str
    digest: bytes


async def follow(
    first: Page, most: int, load: Callable[[str], Awaitable[Page]], pager: Pager, deadline: float
) -> Followed:
    pages, glance = [first], await _glanced(first, pager)
    seen, failure, is_loop = {first.url, glance.digest}, None, False
    now = trio.current_time()
    with trio.move_on_at(now + (deadline - now) * _SHARE_TO_READ) as scope:
        while glance.next_page and len(pages) <= most and not (is_loop := glance.next_page in seen):
            report_progress(f"Reading page {len(pages) + 1}", len(pages), most + 1)
            try:
                page = _checked(await load(glance.next_page), pages)
                own = await _glanced(page, pager)
            except Failure as error:
                failure = error
                break
            if is_loop := own.digest in seen:
                break
            seen |= {glance.next_page, page.url, own.digest}
            pages.append(page)
            glance = own
    if scope.cancelled_caught:
        failure = Timeout("the time ran out", "Try a longer timeout")
    note = f"Read {counted(len(pages), 'page')}"
    if failure:
        note += f", and stopped at Next Page, which gave {failure.kind}: {failure.cause}."
    elif is_loop:
        note += f", and stopped since the next one, {glance.next_page}, repeats an earlier one."
    elif glance.next_page:
        note += ", as many as follow allows. The listing goes on at Next Page."
    else:
        note += (
            f". The last, {pages[-1].url}, links to no next page."
            if pages[1:]
            else ", which links to no next page."
        )
    joined = (
        await pager.run(_size(pages), _joined, pages, "" if is_loop else glance.next_page)
        if pages[1:] or is_loop
        else first
    )
    warnings = dict.fromkeys(warning for page in pages for warning in page.warnings)
    return Followed(replace(joined, warnings=(note, *warnings)), failure)


def _size(pages: list[Page]) -> int:
    return sum(len(page.packed) for page in pages)


def _checked(page: Page, earlier: list[Page]) -> Page:
    if page.form != earlier[0].form and not (page.is_html and earlier[0].is_html):
        raise LayoutChanged("it is another kind of document", "Read it by itself")
    if _size([*earlier, page]) > _MOST_BYTES:
        raise TooLarge(
            f"the pages together pass the limit of {_MOST_BYTES >> 20} MiB", "Pass a smaller follow"
        )
    return page


async def _glanced(page: Page, pager: Pager) -> _Glance:
    return await pager.run(len(page.packed), _glance, page.without_original())


def _glance(page: Page) -> _Glance:
    document = page.document
    return _Glance(document.next_page.partition("#")[0], blake2b(pack(document.blocks)).digest())


def _joined(pages: list[Page], next_page: str) -> Page:
    """It is as old and as private as any of them. The same pages give the same id, for the cache."""
    documents, blocks = [page.document for page in pages], list[Block]()
    for number, document in enumerate(documents, 1):
        blocks += [PageBreak(number), *document.blocks]
    whole = replace(
        documents[0],
        blocks=tuple(blocks),
        links=tuple(dict.fromkeys(link for each in documents for link in each.links)),
        images=tuple(dict.fromkeys(image for each in documents for image in each.images)),
        warnings=tuple(dict.fromkeys(warning for each in documents for warning in each.warnings)),
        next_page=next_page,
        is_partial=any(each.is_partial for each in documents),
        is_followed=True,
    )
    digest = blake2b(pack([next_page, *(page.id for page in pages)]), digest_size=16).digest()
    return replace(
        pages[0].holding(whole),
        id=f"{int.from_bytes(digest) % 10**18:018}",
        may_store=all(page.may_store for page in pages),
        is_private=any(page.is_private for page in pages),
        checked_at=min(page.checked_at for page in pages),
        is_reused=any(page.is_reused for page in pages),
    )
