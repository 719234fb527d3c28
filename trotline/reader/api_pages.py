"""Reads a page that displays an API from the specification that it names. Pure, so that a worker can."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode, urlsplit

from msgspec.structs import replace

from trotline.document.blocks import Block, Item, List, Paragraph, paragraph
from trotline.document.text import marked
from trotline.extract.content import extract
from trotline.extract.document import Document, Options
from trotline.failures import UnsupportedType
from trotline.fetch.messages import Response
from trotline.reader.page import Page

if TYPE_CHECKING:
    from trotline.extract.openapi.viewers import Offer, Viewer

_SIGNS = (
    *(b"swagger-ui", b"SwaggerU", b"<redoc", b"Redoc.", b"redoc-", b"redoc.", b"<rapi-doc", b"<elements-api"),
    *(b'id="api-reference"', b"id='api-reference'", b"createApiReference"),
)
_MOST_NAMED = 5


class Step(NamedTuple):
    """With none of these, the page displays no API."""

    needs: str = ""
    """This must be fetched for the next step."""
    page: Page | None = None
    warning: str = ""
    """The page is to be read as any other, and this says what that leaves out."""


def may_show_api(response: Response) -> bool:
    """This is quick enough for the event loop."""
    is_html = response.status == 200 and "html" in response.headers.get("content-type", "html")
    return is_html and any(sign in response.body for sign in _SIGNS)


def next_step(response: Response, fetched: dict[str, Response], max_unpacked_bytes: int) -> Step:
    """`fetched` has what the earlier steps needed."""
    from trotline.extract.openapi.viewers import viewer_in

    viewer = viewer_in(response.text, response.url, {url: each.text for url, each in fetched.items()})
    if viewer is None:
        return Step()
    if viewer.is_article:
        addresses = [offer.address for offer in viewer.offers if offer.address]
        return Step(warning=f"The page also displays the API at {addresses[0]}." if addresses else "")
    if viewer.needs:
        return Step(viewer.needs)
    if not viewer.offers:
        return Step(
            warning="The page displays an API, but only its scripts know the specification's address."
        )
    offer = viewer.offers[0]
    if offer.address and offer.address not in fetched:
        return Step(offer.address)
    if file := fetched.get(offer.address):
        data, media_type, url = file.body, file.headers.get("content-type", ""), file.url
    else:
        data, media_type, url = offer.text.encode(errors="replace"), "text/plain; charset=utf-8", response.url
    if (
        data.lstrip()[:1] == b"<"
        or not (document := extract(data, media_type, url, Options(), max_unpacked_bytes)).is_api
    ):
        raise UnsupportedType("it is not OpenAPI 3 or Swagger 2.0", "Read it by itself")
    page = Page.of(response.url, _as_displayed(document, viewer, response.url))
    return Step(page=replace(page, form="html"))


def _as_displayed(document: Document, viewer: "Viewer", url: str) -> Document:
    offer, *others = viewer.offers
    source = f"at {offer.address}" if offer.address else "that the page holds"
    warnings, added = [f"Read from the specification {source}."], list[Block]()
    if viewer.own_text:
        added.append(paragraph(viewer.own_text))
    if others:
        names = ", ".join(each.name or each.address for each in others[:_MOST_NAMED])
        more = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
        warnings.append(f"The page also offers {names}{more}; #top has the addresses.")
        added += [paragraph("The page's other specifications:"), _listing(others, url)]
    return replace(
        document,
        blocks=(document.blocks[0], *added, *document.blocks[1:]),
        warnings=(*warnings, *document.warnings),
        siblings=tuple(_choosing(each, url) for each in others),
    )


def _choosing(offer: "Offer", url: str) -> str:
    """The page shows that specification at this address."""
    from trotline.extract.openapi.viewers import CHOICE

    query = urlencode({CHOICE: offer.name})
    return urlsplit(url)._replace(query=query, fragment="").geturl() if offer.name else offer.address


def _listing(offers: Sequence["Offer"], url: str) -> List:
    links = ((each.name, each.address or _choosing(each, url)) for each in offers)
    return List(
        tuple(Item((Paragraph(marked("link", name or address, address)),)) for name, address in links)
    )
