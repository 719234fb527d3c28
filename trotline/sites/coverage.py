"""How much of what is to be searched is in the index. Pure."""

from collections.abc import Mapping
from typing import NamedTuple

from trotline_protocol.jsonrpc import Json

_MOST_NAMED = 5


class Coverage(NamedTuple):
    indexed: int
    known: int
    complete: bool
    notes: list[str]
    """They say what is lacking."""
    checked_at: float | None = None
    """Every indexed page has been checked since then."""

    @property
    def fields(self) -> Json:
        return {"pages_indexed": self.indexed, "pages_known": self.known, "complete": self.complete}


def of_all(sites: Mapping[str, Coverage], unsearched: Mapping[str, str]) -> Coverage:
    """`unsearched` has the cause for each index that could not be searched."""
    parts, notes = sites.values(), list[str]()
    if unsearched:
        notes.append(f"Not searched: {_some([f'{site} ({why})' for site, why in unsearched.items()])}.")
    if lacking := [site for site, each in sites.items() if not each.complete]:
        notes.append(f"Incomplete: {_some(lacking)}. Pass one as url to go on, and to see what it lacks.")
    return Coverage(
        sum(each.indexed for each in parts),
        sum(each.known for each in parts),
        not notes,
        notes,
        min(filter(None, (each.checked_at for each in parts)), default=None),
    )


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * bool(
        names[_MOST_NAMED:]
    )
