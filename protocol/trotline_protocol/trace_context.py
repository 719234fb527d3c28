"""W3C trace context and baggage, on their way from a client's request to the requests made for it."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

from trotline_actors.baggage import Carried

trace_context = Carried[dict[str, str]]()
"""These keys go into the `_meta` of each request to another server."""

_PARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-[!-~]*)?")
_STATE_MEMBER = re.compile(r"[a-z0-9][a-z0-9_*/@-]{0,255}=[ -<>-~]{1,256}")
_BAGGAGE_MEMBER = re.compile(r"[\w!#$%&'*+.^`|~-]+[ \t]*=[\t -~]*", re.ASCII)
_LONGEST_PARENT = 512
_LONGEST_LIST = 8192
_UNCHANGED = nullcontext()


def continue_trace(given: object) -> AbstractContextManager[None]:
    """Carry what is valid in a `_meta` or in HTTP headers. An inner `traceparent` replaces an outer one."""
    if not (isinstance(given, dict) and ("traceparent" in given or "baggage" in given)):
        return _UNCHANGED
    found = _valid_keys(given)
    return trace_context.set(found if "traceparent" in found else (trace_context.get() or {}) | found)


def current_trace_id() -> str:
    return keys.get("traceparent", "")[3:35] if (keys := trace_context.get()) else ""


def _valid_keys(given: Mapping[str, object]) -> dict[str, str]:
    found = {}
    if isinstance(parent := given.get("traceparent"), str) and _is_parent(parent):
        found["traceparent"] = parent
        if isinstance(state := given.get("tracestate"), str) and _is_list(state, _STATE_MEMBER):
            found["tracestate"] = state
    if isinstance(baggage := given.get("baggage"), str) and _is_list(baggage, _BAGGAGE_MEMBER):
        found["baggage"] = baggage
    return found


def _is_parent(text: str) -> bool:
    """Only a later version than 00 may have more fields."""
    match = _PARENT.fullmatch(text) if len(text) <= _LONGEST_PARENT else None
    return match is not None and not (match[1] and text.startswith("00"))


def _is_list(text: str, member: re.Pattern[str]) -> bool:
    if len(text) > _LONGEST_LIST:
        return False
    members = [stripped for each in text.split(",") if (stripped := each.strip(" \t"))]
    return bool(members) and all(map(member.fullmatch, members))
