"""The 20 real pages, served so that they run no script and load nothing."""

import random
import re
from html.parser import HTMLParser
from itertools import accumulate

from bench.corpora import read
from tests.support.web import Web

NUMBER = "data-bench"
"""This attribute numbers the elements, so that one can be recognised in both browsers. Neither shows it."""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'"
_BEYOND_POLICY = re.compile(r"refresh|preconnect|dns-prefetch|prerender", re.IGNORECASE)


def sample() -> list[dict]:
    return random.Random(1).sample(read("mixed-dev"), 20)


def serve(web: Web, path: str, html: str) -> str:
    return web.serve(path, _Numberer(html).result(), content_security_policy=_POLICY)


class _Numberer(HTMLParser):
    """It leaves the markup as it is otherwise, but for the few tags that a policy cannot keep at home."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._html, self._parts, self._done = html, [], 0
        self._lines = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]

    def result(self) -> str:
        self.feed(self._html)
        return "".join([*self._parts, self._html[self._done :]])

    def handle_starttag(self, tag: str, attributes: list) -> None:
        line, column = self.getpos()
        start = self._lines[line - 1] + column
        kinds = (value or "" for name, value in attributes if name in ("rel", "http-equiv"))
        if tag in ("meta", "link") and any(map(_BEYOND_POLICY.search, kinds)):
            self._parts.append(self._html[self._done : start])
            self._done = start + len(self.get_starttag_text())
        else:
            end = start + 1 + len(tag)
            self._parts.append(f'{self._html[self._done : end]} {NUMBER}="{start}" ')
            self._done = end
