"""Looks at a document's response before the browser does."""

from base64 import b64decode, b64encode
from contextlib import suppress

from trotline.browser.devtools import Fields, Rejected, Target
from trotline.browser.errors import broke_off
from trotline.fetch.host import too_large
from trotline.fetch.messages import Response
from trotline.fetch.urls import parse_url

_OF_THE_WIRE = frozenset({"connection", "content-encoding", "content-length", "transfer-encoding"})
_CHUNK = 1 << 19


def head_of(paused: Fields) -> Response:
    """It has no body yet."""
    headers: dict[str, str] = {}
    for header in paused.get("responseHeaders", ()):
        name, value = header["name"].lower(), header["value"]
        if name in headers and name not in ("location", "content-type", "etag", "last-modified"):
            headers[name] += ("\n" if name == "set-cookie" else ", ") + value
        elif name not in _OF_THE_WIRE:
            headers.setdefault(name, value)
    return Response(paused["request"]["url"], paused["responseStatusCode"], headers, b"")


async def take_body(target: Target, paused: Fields, limit: int, pdf_limit: int) -> bytes:
    """The request must then be given a body again, or be refused."""
    origin, body, is_whole = parse_url(paused["request"]["url"]).origin, bytearray(), False
    stream = (await target.call("Fetch.takeResponseBodyAsStream", requestId=paused["requestId"]))["stream"]
    try:
        while not is_whole:
            part = await target.call("IO.read", handle=stream, size=_CHUNK)
            body += b64decode(part["data"]) if part.get("base64Encoded") else part["data"].encode()
            is_whole, is_pdf = part["eof"], body.startswith(b"%PDF-")
            if len(body) > (most := pdf_limit if is_pdf else limit):
                raise too_large(origin, most, "max_pdf_bytes" if is_pdf else "max_download_bytes")
    except Rejected:
        raise broke_off(origin) from None
    finally:
        target.tell("IO.close", handle=stream)
    sent = {each["name"].lower(): each["value"] for each in paused.get("responseHeaders", ())}
    length = "" if sent.keys() & {"content-encoding", "transfer-encoding"} else sent.get("content-length", "")
    if length.isdecimal() and len(body) < int(length) and paused["responseStatusCode"] not in (204, 304):
        raise broke_off(origin)
    return bytes(body)


async def give(target: Target, paused: Fields, response: Response) -> None:
    """The browser has stored the response's cookies already."""
    with suppress(Rejected):  # The page has moved on.
        await target.call(
            "Fetch.fulfillRequest",
            requestId=paused["requestId"],
            responseCode=response.status,
            responsePhrase="-",  # Without one, the browser refuses a status that it does not know.
            responseHeaders=[
                {"name": n, "value": v} for n, v in response.headers.items() if n != "set-cookie"
            ],
            body=b64encode(response.body).decode(),
        )


def refuse(target: Target, paused: Fields) -> None:
    target.tell("Fetch.failRequest", requestId=paused["requestId"], errorReason="Aborted")
