"""What to read, and how."""

from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from trotline.extract.document import Options
from trotline.fetch.messages import Request
from trotline.fetch.sign_in import Ticket
from trotline.fetch.urls import parse_url

Engine = Literal["auto", "curl", "browser"]
Format = Literal["markdown", "text", "html", "json"]


class Source(msgspec.Struct, frozen=True):
    url: str
    engine: Engine = "auto"
    wait_for_selector: str = ""
    options: Options = Options()
    trusted: bool = False
    """A person typed the URL, so the address guard lets its host through."""
    sign_in: Ticket | UnsetType = UNSET
    """While it is unset, it is no part of a cached page's key."""

    @property
    def wants_the_page(self) -> bool:
        """The caller asks for the page as it is, and not for a specification that it displays."""
        return bool(self.engine == "browser" or self.options.target_selector or self.wait_for_selector)

    def leading_to(self, url: str) -> "Source":
        """Gives a further page, to be read in the same way. Trust does not pass to another host."""
        origin, ticket = parse_url(url).origin, self.sign_in
        is_trusted = self.trusted and origin.host == parse_url(self.url).origin.host
        sign_in = replace(ticket, only_pages=True) if ticket and ticket.covers(origin) else UNSET
        return replace(self, url=url, trusted=is_trusted, sign_in=sign_in)

    def request(self, headers: tuple[tuple[str, str], ...]) -> Request:
        return Request(self.url, headers=headers, trusted=self.trusted, sign_in=self.sign_in or None)
