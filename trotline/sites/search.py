"""What a caller asks of a search."""

from collections.abc import Sequence
from typing import NamedTuple

from trotline.document.writers.markdown import Links


class Search(NamedTuple):
    owner: str
    query: str
    max_results: int
    max_pages: int
    max_tokens: int
    fresh: bool = False
    links: Links = "inline"
    notes: Sequence[str] = ()
