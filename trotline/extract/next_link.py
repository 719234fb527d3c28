"""Where a service says that its rows go on: in the `Link` header, or in the JSON itself."""

import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import msgspec

_LINK = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"[^"]*)?\bnext\b""", re.I)
_NEXT = re.compile(r"(?i)(?:@?odata\.)?next[-_]?(?:page)?[-_]?(?:url|uri|link|href)?")
_HOLDERS = ("links", "_links", "paging", "pagination", "meta", "info", "pages")
_ADDRESS = re.compile(r"(?:https?://|[/?])\S+")


def next_link(header: str, text: str, url: str) -> str:
    """Gives an address on the same host, or nothing."""
    reference = found[1] if (found := _LINK.search(header[:20_000])) else _in_json(text.encode(), 2)
    with suppress(ValueError):
        address = urljoin(url, reference.strip())
        if address != url and address.isprintable() and urlsplit(address).hostname == urlsplit(url).hostname:
            return address
    return ""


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
