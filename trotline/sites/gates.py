"""Tells a redirect to a login, which keeps a page from us, from that of a page that has moved."""

import re
from urllib.parse import unquote

from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.failures import Blocked, Failure
from trotline.fetch.messages import Response

LOGIN = "login"
"""A page behind one has this problem."""
_NAMED = re.compile(r"(?i)\b(?:log[-_]?in|sign[-_]?in|sso|oauth2?|saml|authorize)\b")


def is_named_login(url: str, target: str) -> bool:
    return bool(_NAMED.search(target)) and not _NAMED.search(url)


def leads_back(path: str, target: str) -> bool:
    """A login is told where to send the visitor afterwards."""
    own = re.escape(unquote(unquote(path)))
    query = unquote(unquote(target.partition("?")[2]))
    return bool(re.search(rf"=(?:https?://[^/&]+)?{own}(?:[&#]|$)", query))


def is_wall(response: Response, max_unpacked_bytes: int) -> bool:
    """Says whether it refuses us, or asks who we are. It runs in a worker."""
    if response.status != 200:
        return response.status in (401, 403)
    try:
        extract(
            response.body,
            response.headers.get("content-type", ""),
            response.url,
            Options(),
            max_unpacked_bytes,
        )
    except Failure as failure:
        return isinstance(failure, Blocked)
    return False
