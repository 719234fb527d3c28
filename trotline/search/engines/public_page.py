"""What the routes that read a page meant for people have in common."""

import re
from datetime import UTC, datetime
from typing import ClassVar

from selectolax.lexbor import LexborHTMLParser

from trotline.dates import from_unix_time
from trotline.fetch.messages import Response
from trotline.search.markup import parse_html
from trotline.search.model import Hit, Results, SearchRoute

_LEADING_DATE = re.compile(
    r"([A-Z][a-z]{2,8} \d{1,2}, \d{4}|\d{1,2} [A-Z][a-z]{2,8} \d{4}|\d\d\.\d\d\.\d{4}|\d+ \w+ ago)\s*[-·—]\s*"
)
_DATE_FORMATS = ("%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y", "%d.%m.%Y")


class PublicPage(SearchRoute):
    burst = 2
    interval = 2.0
    challenge_marks: ClassVar[str]
    """This selects what only a challenge has. Words will not do, since results may quote them."""
    empty_marks: ClassVar[str]
    """This selects the service's statement that nothing matched."""

    def check(self, response: Response) -> None:
        if not 200 <= response.status < 300:
            self.read(response)  # a challenge calls for a longer cooldown than its status would
        super().check(response)

    def read(self, response: Response) -> LexborHTMLParser:
        page = parse_html(response.text)
        if self.needs_browser:  # The browser marks what the page's styles hide.
            for node in reversed(page.css("[hidden]")):
                node.decompose()
        if self.is_challenge(response, page):
            raise self.challenge()
        return page

    def is_challenge(self, response: Response, page: LexborHTMLParser) -> bool:
        return page.css_first(self.challenge_marks) is not None

    def results(self, page: LexborHTMLParser, hits: list[Hit], next_page: str = "") -> Results:
        if not hits and not page.css_first(self.empty_marks):
            raise self.not_understood()
        return Results(hits, next_page if hits else "")


def dated_hit(title: str, link: str, text: str) -> Hit | None:
    """Engines put a page's date before its snippet. A block that is not a result gives None."""
    if not title or not link.startswith(("http://", "https://")):
        return None
    found = _LEADING_DATE.match(text)
    if not found:
        return Hit(title=title, link=link, snippet=text)
    return Hit(title=title, link=link, snippet=text[found.end() :], date=_iso_date(found[1]))


def day_of(seconds: float | None) -> str:
    return from_unix_time(seconds).date().isoformat() if seconds else ""


def _iso_date(text: str) -> str:
    for layout in _DATE_FORMATS:
        try:
            return datetime.strptime(text, layout).replace(tzinfo=UTC).date().isoformat()
        except ValueError:
            continue
    return text
