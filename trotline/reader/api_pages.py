"""Reads a page that displays an API from the specification that it names. Pure, so that a worker can."""

from urllib.parse import urlencode, urlsplit

import msgspec
from msgspec.structs import replace

from trotline.document.blocks import Block, Item, List, Paragraph, paragraph
from trotline.document.text import marked
from trotline.fetch.messages import Response
from trotline.reader.page import Page

_SIGNS = (
    *(b"swagger-ui", b"SwaggerU", b"<redoc", b"Redoc.", b"redoc-", b"redoc.", b"<rapi-doc", b"<elements-api"),
    *(b'id="api-reference"', b"id='api-reference'", b"createApiReference"),
)
_MOST_NAMED = 5


class Offered(msgspec.Struct, frozen=True):
    name: str
    address: str
    """This is empty if the page holds the specification."""
    displayed_at: str
    """The page shows this one at that address."""


class Step(msgspec.Struct, frozen=True, kw_only=True):
    """With nothing in it, the page displays no API."""

    needs: str = ""
    """This script or file of settings must be fetched for the next step."""
    offers: list[Offered] = []
    """The page shows the first."""
    held: bytes = b""
    """The first is this, if it has no address."""
    own_text: str = ""
    warning: str = ""
    """The page is to be read as any other, and this says what that leaves out."""


def may_show_api(response: Response) -> bool:
    """This is quick enough for the event loop."""
    is_html = response.status == 200 and "html" in response.headers.get("content-type", "html")
    return is_html and any(sign in response.body for sign in _SIGNS)


def next_step(response: Response, files: dict[str, Response]) -> Step:
    """`files` has what the earlier steps needed."""
    from trotline.extract.openapi.viewers import CHOICE, viewer_in

    viewer = viewer_in(response.text, response.url, {url: each.text for url, each in files.items()})
    if viewer is None:
        return Step()
    if viewer.is_article:
        addresses = [offer.address for offer in viewer.offers if offer.address]
        return Step(warning=f"The page also displays the API at {addresses[0]}." if addresses else "")
    if viewer.needs:
        return Step(needs=viewer.needs)
    if not viewer.offers:
        return Step(
            warning="The page displays an API, but only its scripts know the specification's address."
        )
    own = urlsplit(response.url)._replace(fragment="")
    offers = [
        Offered(name, address, own._replace(query=urlencode({CHOICE: name})).geturl() if name else address)
        for name, address, _ in viewer.offers
    ]
    return Step(offers=offers, held=viewer.offers[0].text.encode(errors="replace"), own_text=viewer.own_text)


def as_displayed(specification: Page, step: Step, url: str) -> Page:
    """The result has the page's own address, so that the fragments of its sections can be added to that."""
    document, (offer, *others) = specification.document, step.offers
    source = f"at {offer.address}" if offer.address else "that the page holds"
    warnings, added = [f"Read from the specification {source}."], list[Block]()
    if step.own_text:
        added.append(paragraph(step.own_text))
    if others:
        names = ", ".join(each.name or each.address for each in others[:_MOST_NAMED])
        more = f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
        warnings.append(f"The page also offers {names}{more}; #top has the addresses.")
        links = (
            marked("link", each.name or each.address, each.address or each.displayed_at) for each in others
        )
        added += [
            paragraph("The page's other specifications:"),
            List(tuple(Item((Paragraph(each),)) for each in links)),
        ]
    document = replace(
        document,
        blocks=(document.blocks[0], *added, *document.blocks[1:]),
        warnings=(*warnings, *document.warnings),
        siblings=tuple(each.displayed_at for each in others),
    )
    return replace(Page.of(url, document), form=specification.form, is_displayed=True)
