"""Turns what a crawler fetched into an entry of the index. It runs in a worker."""

from msgspec.structs import replace

from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.failures import Failure, NeedsBrowser
from trotline.fetch.messages import Response
from trotline.fetch.urls import route_in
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
    return replace(entry_of(document, response.url, leads), needs_reader=needs_reader)


def shows_routes(response: Response) -> bool:
    """Elsewhere such a fragment is an API's operation, a place in data, or nothing."""
    if "html" not in response.headers.get("content-type", "html") or b"<script" not in response.body.lower():
        return False
    return not (may_show_api(response) and ((step := next_step(response, {})).needs or step.offers))


def entry_of_page(page: Page, response: Response, site: Site) -> IndexedPage:
    leads, may_index = links_of(response, site)
    if not may_index:
        return IndexedPage(leads=leads, problem="noindex")
    siblings = leads_to(((address, "") for address in page.document.siblings), site)
    entry = entry_of(page.document, page.url, [*leads, *siblings])
    if not route_in(page.url):
        return entry
    # The route takes up the fragment, so a section's name after it would lead to no page.
    return replace(entry, pieces=[replace(piece, anchor="") for piece in entry.pieces])
