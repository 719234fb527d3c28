"""What to read, and how."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from trotline.extract.document import Options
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

    @property
    def wants_the_page(self) -> bool:
        """The caller asks for the page as it is, and not for a specification that it displays."""
        return bool(self.engine == "browser" or self.options.target_selector or self.wait_for_selector)

    def leading_to(self, url: str) -> "Source":
        """Gives a further page, to be read in the same way. Trust does not pass to another host."""
        is_trusted = self.trusted and parse_url(url).origin.host == parse_url(self.url).origin.host
        return replace(self, url=url, trusted=is_trusted)
