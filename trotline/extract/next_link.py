"""Where a service says that its rows go on: in a header, or in the JSON itself."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import msgspec

_LINK = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"(?:[^"]*\s)?)?next(?![\w-])""", re.I)
COUNTING_HEADERS = ("x-next-page", "x-total-pages", "x-wp-totalpages", "x-total-count", "x-total")
_NEXT = re.compile(r"(?i)(?:@?odata\.)?next[-_]?(?:page)?[-_]?(?:url|uri|link|href)?")
_HOLDERS = ("links", "_links", "paging", "pagination", "meta", "info", "pages")
_ADDRESS = re.compile(r"(?:https?://|[/?])\S+")


def way_on(headers: Mapping[str, str], text: str, url: str) -> tuple[str, tuple[str, ...]]:
    """Gives the next page's address on the same host, or else a warning if there is a sign of one."""
    link = headers.get("link", "")[:20_000]
    reference = found[1] if (found := _LINK.search(link)) else _in_json(text.encode(), 2)
    with suppress(ValueError):
        if (address := urljoin(url, reference.strip())) != url and address.isprintable():
            if urlsplit(address).hostname == urlsplit(url).hostname:
                return address, ()
            return "", (f"The listing goes on at another host, which follow does not read: {address[:500]}",)
    for name in () if link else COUNTING_HEADERS:
        if re.fullmatch(r"\d{1,12}", count := headers.get(name, "")) and int(count) > _least(name, text):
            return "", (f"This may be one page of several, since the header {name} is {count}.",)
    return "", ()


def _least(header: str, text: str) -> float:
    """A single page has a number up to this in that header."""
    if "page" in header:
        return 1
    try:
        return len(msgspec.json.decode(text, type=list[msgspec.Raw]))
    except (msgspec.DecodeError, RecursionError):
        return math.inf


def _in_json(data: bytes | msgspec.Raw, levels: int) -> str:
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
        members = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
        for key in filter(_NEXT.fullmatch, members):
            match msgspec.json.decode(members[key]):
                case str(address) | {"href": str(address)} if _ADDRESS.fullmatch(address):
                    return address
        inner = (_in_json(members[key], levels - 1) for key in _HOLDERS if levels and key in members)
        return next(filter(None, inner), "")
    return ""
