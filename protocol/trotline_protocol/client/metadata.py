"""The part of a request's `_meta` that is its caller's own, and so goes on to the server behind us."""

import re

from trotline_protocol import revisions
from trotline_protocol.jsonrpc import Json

_OF_THIS_HOP = frozenset(
    {
        "progressToken",
        "traceparent",
        "tracestate",
        "baggage",
        revisions.VERSION_KEY,
        revisions.CAPABILITIES_KEY,
        revisions.CLIENT_INFO_KEY,
        revisions.LOG_LEVEL_KEY,
    }
)
_RESERVED = re.compile(r"[^./]+\.(?:modelcontextprotocol|mcp)(?:\.[^/]*)?/", re.IGNORECASE)
_CREDENTIALS = ("authorization", "proxy-authorization", "cookie")
"""A copy of one of these headers would hold the caller's login to us, which no other server may have."""


def with_own_meta(params: Json, meta: Json) -> Json:
    if meta.keys() <= _OF_THIS_HOP:
        return params
    own = {
        key: value
        for key, value in meta.items()
        if not (key in _OF_THIS_HOP or _RESERVED.match(key) or key.rpartition("/")[2].lower() in _CREDENTIALS)
    }
    return params | {"_meta": own} if own else params
