"""How a call ended, in the words that the log and the metrics share."""

import re

import trio

from trotline.failures import Failure
from trotline_protocol.jsonrpc import Json, RpcError, encode

_LONGEST_ERROR = 200
_WORD = re.compile(r"[^\W_]+")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,15})*|[A-Z]{1,6}|[0-9]{1,3}")


def outcome_of(ending: Json | BaseException) -> str:
    if isinstance(ending, dict):
        if ending.get("resultType") == "input_required":
            return "input_required"
        return "error" if ending.get("isError") else "ok"
    if isinstance(ending, Failure):
        return ending.kind
    if isinstance(ending, RpcError):
        return "rejected"
    return "cancelled" if isinstance(ending, trio.Cancelled | KeyboardInterrupt) else "internal_error"


def error_of(ending: Json | BaseException) -> str:
    """Return the start of the error's text, as one printable line. A bug's text may hold a key."""
    match ending:
        case Failure(cause=text) | RpcError(message=text):
            pass
        case {"isError": True, "content": [{"text": str(text)}, *_]}:
            pass
        case _:
            return ""
    start = "".join(each if each.isprintable() else " " for each in text[:_LONGEST_ERROR])
    return " ".join(start.split()) + "…" * (len(text) > _LONGEST_ERROR)


def without_arguments(error: str, arguments: Json) -> str:
    """Mask each word that is in the arguments, and each that is not plain, as an encoded echo would be."""
    given = encode(list(arguments.values())).lower()

    def masked(found: re.Match[str]) -> str:
        word = found[0]
        if not _PLAIN_WORD.fullmatch(word):
            return "*"
        is_too_short_to_tell = len(word) < 3 and word.isalpha()
        return word if is_too_short_to_tell or word.lower().encode() not in given else "*"

    return _WORD.sub(masked, error)
