"""Turns what a crawler fetched into an entry of the index. It runs in a worker."""

import msgspec

from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.failures import Failure, NeedsBrowser
from trotline.fetch.messages import Response
from trotline.reader.api_pages import may_show_api, next_step
from trotline.reader.page import Page
from trotline.sites.addresses import Site
from trotline.sites.discovery import leads_to
from trotline.sites.entries import IndexedPage, entry_of
from trotline.sites.links import links_of


def read_entry(response: Response, site: Site, max_unpacked_bytes: int) -> IndexedPage:
    leads, may_index = links_of(response, site)
    if not may_index:
        return IndexedPage(leads=leads, problem="noindex")
    if may_show_api(response) and ((step := next_step(response, {})).needs or step.offers):
        return IndexedPage(leads=leads, problem=NeedsBrowser.kind, needs_reader=True)
    content_type = response.headers.get("content-type", "")
    try:
        document = extract(response.body, content_type, response.url, Options(), max_unpacked_bytes)
    except Failure as failure:
        return IndexedPage(leads=leads, problem=failure.kind, needs_reader=isinstance(failure, NeedsBrowser))
    needs_reader = bool(document.is_shell or document.frames or (document.pages and document.pages.unread))
    return msgspec.structs.replace(entry_of(document, response.url, leads), needs_reader=needs_reader)


def entry_of_page(page: Page, response: Response, site: Site) -> IndexedPage:
    leads, may_index = links_of(response, site)
    if not may_index:
        return IndexedPage(leads=leads, problem="noindex")
    siblings = leads_to(((address, "") for address in page.document.siblings), site)
    return entry_of(page.document, page.url, [*leads, *siblings])
