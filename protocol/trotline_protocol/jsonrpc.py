"""JSON-RPC 2.0 frames, to and from bytes. No I/O, and no MCP."""

import json
import re
from typing import Any, Literal

import msgspec
from msgspec import UNSET, Raw, UnsetType

Json = dict[str, Any]
RequestId = int | str

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


class RpcError(Exception):
    """An error that goes to the peer as a JSON-RPC error."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(code, message, data)
        self.code = code
        self.message = message
        self.data = data

    def __str__(self) -> str:
        return self.message

    def as_json(self) -> Json:
        error = {"code": self.code, "message": self.message}
        return error if self.data is None else error | {"data": self.data}


class Envelope(msgspec.Struct):
    """A request, a notification or a response. Its payload is not decoded yet."""

    jsonrpc: Literal["2.0"]
    id: RequestId | UnsetType | None = UNSET
    method: str | None = None
    params: Raw = Raw()
    result: Raw = Raw()
    error: Raw = Raw()


class Oversized(msgspec.Struct, frozen=True):
    """Stands in for a frame that a transport refused to hold. Its two ends may reveal its id."""

    limit: int
    head: bytes = b""
    tail: bytes = b""


class Rejected(msgspec.Struct, frozen=True):
    """A frame that is no JSON-RPC message."""

    error: RpcError
    id: RequestId | None = None


Frame = bytes | Oversized

_decode_frame = msgspec.json.Decoder(Envelope | list[Raw]).decode
_encode = msgspec.json.Encoder().encode

_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[ !#-\[\]-~]{0,200}")\s*'
_SIMPLE_MEMBERS = rb'(?:"\w+"\s*:\s*"[^"\\]*"\s*,\s*)*'
_LEADING_ID = re.compile(rb"\s*\{\s*" + _SIMPLE_MEMBERS + _ID + rb"[,}]")
_TRAILING_ID = re.compile(rb",\s*" + _ID + rb'(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}\s*$')
_HIGH, _LOW = rb"\\ud[89ab]\w\w", rb"\\ud[c-f]\w\w"
# It begins with plain text, which makes the search of a long frame quick.
_LONE_SURROGATE = re.compile(rb"\\u(?i:d[89ab]\w\w(?!%b)|(?<!%b\\u)d[c-f]\w\w)" % (_LOW, _HIGH))
_SURROGATES = re.compile(rb"\\\\|%b%b|(%b|%b)" % (_HIGH, _LOW, _HIGH, _LOW), re.IGNORECASE)


def decode(frame: Frame) -> Envelope | Rejected | list[Raw]:
    """Read a frame. A list is a batch, whose members are frames in turn."""
    if isinstance(frame, Oversized):
        error = RpcError(
            INVALID_REQUEST,
            f"The message is larger than the limit of {frame.limit} bytes (max_message_bytes)",
        )
        return Rejected(error, find_id(frame.head, frame.tail))
    try:
        message: Envelope | list[Raw] = _decode_frame(frame)
    except msgspec.ValidationError as error:
        return _diagnose(frame, error)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return _unparsable(frame, error)
    if isinstance(message, list):
        return message
    if message.method is None and not (message.result or message.error):
        return Rejected(
            RpcError(INVALID_REQUEST, "Invalid request: it has no method"),
            None if message.id is UNSET else message.id,
        )
    if message.method is not None and message.id is None:
        return Rejected(RpcError(INVALID_REQUEST, "Invalid request: its id must be a string or an integer"))
    return message


def without_lone_surrogates(frame: bytes) -> bytes:
    """JavaScript writes one when it cuts a string in the middle of an emoji. Each becomes U+FFFD."""
    if rb"\ud" not in frame or not _LONE_SURROGATE.search(frame):
        return frame
    return _SURROGATES.sub(lambda found: rb"\ufffd" if found[1] else found[0], frame)


def decode_payload(payload: Raw) -> Any:
    """Decode the params, result or error of an envelope. An absent one is None."""
    try:
        return msgspec.json.decode(payload) if payload else None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise _parse_error(error) from None


def decode_member(member: Raw) -> Envelope | Rejected:
    message = decode(bytes(member))
    if isinstance(message, list):
        return Rejected(RpcError(INVALID_REQUEST, "Invalid request: a batch cannot hold a batch"))
    return message


def decode_params(raw: Raw) -> Json:
    params = decode_payload(raw)
    if params is None or isinstance(params, dict):
        return params or {}
    raise RpcError(INVALID_PARAMS, "Invalid params: params must be an object")


def wants_reply(message: Envelope | Rejected | list[Raw]) -> bool:
    return not isinstance(message, Envelope) or (message.method is not None and message.id is not UNSET)


def outcome_of(response: Envelope) -> Json:
    """The result of a response, or its error raised."""
    if isinstance(error := decode_payload(response.error), dict):
        code = error.get("code")
        raise RpcError(
            code if type(code) is int else INTERNAL_ERROR, str(error.get("message")), error.get("data")
        )
    if not isinstance(result := decode_payload(response.result), dict):
        raise RpcError(INTERNAL_ERROR, "The peer's response holds no result object")
    return result


def encode(message: object) -> bytes:
    """One line of JSON."""
    try:
        return _encode(message)
    except UnicodeEncodeError:  # a lone surrogate, which UTF-8 cannot carry
        text = json.dumps(msgspec.to_builtins(message), ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="replace")


def encode_result(request_id: RequestId, result: Json) -> bytes:
    return encode({"jsonrpc": "2.0", "id": request_id, "result": result})


def encode_error(request_id: RequestId | UnsetType | None, error: RpcError) -> bytes:
    identity = {} if request_id is UNSET else {"id": request_id}
    return encode({"jsonrpc": "2.0", **identity, "error": error.as_json()})


def encode_request(request_id: RequestId, method: str, params: Json) -> bytes:
    return encode({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})


def encode_notification(method: str, params: Json) -> bytes:
    return encode({"jsonrpc": "2.0", "method": method, "params": params})


def _diagnose(frame: bytes, mismatch: msgspec.ValidationError) -> Rejected:
    """Typed decoding stops at the first wrong type, before it knows whether the rest is JSON."""
    try:
        value = msgspec.json.decode(frame)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return _unparsable(frame, error)
    found = value.get("id") if isinstance(value, dict) else None
    request_id = found if type(found) in (int, str) else None
    return Rejected(RpcError(INVALID_REQUEST, f"Invalid request: {mismatch}"), request_id)


def _unparsable(frame: bytes, error: Exception) -> Rejected:
    # Deep or badly encoded JSON still has a sender who waits under its id. Broken syntax may not.
    if not isinstance(error, msgspec.DecodeError):
        problem = _parse_error(error)
    elif _LONE_SURROGATE.search(frame):
        problem = RpcError(PARSE_ERROR, "Parse error: a string holds a lone surrogate, which is not text")
    else:
        return Rejected(_parse_error(error))
    return Rejected(problem, find_id(frame[:512], frame[-512:]))


def _parse_error(error: Exception) -> RpcError:
    if isinstance(error, RecursionError):
        return RpcError(PARSE_ERROR, "Parse error: the JSON is nested too deeply")
    if isinstance(error, UnicodeError):
        return RpcError(PARSE_ERROR, "Parse error: the message is not valid UTF-8")
    return RpcError(PARSE_ERROR, f"Parse error: {error}")


def find_id(head: bytes, tail: bytes) -> RequestId | None:
    match = _LEADING_ID.match(head) or _TRAILING_ID.search(tail)
    if not match:
        return None
    text = match[1].decode()
    return text[1:-1] if text.startswith('"') else int(text)
