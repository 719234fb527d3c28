"""What the reader has a worker do with a response. Pure."""

import html
import re
import zlib
from urllib.parse import urljoin

from msgspec import Raw
from msgspec.structs import replace

from trotline.extract.content import recognise
from trotline.extract.document import Body, Options
from trotline.extract.formats import Format
from trotline.extract.frames import inline_frames
from trotline.extract.next_link import way_on
from trotline.extract.values import SYNTAXES
from trotline.failures import NeedsBrowser, NoText, UnsupportedType
from trotline.fetch.freshness import is_private, may_store
from trotline.fetch.messages import Response
from trotline.reader.page import Page, file_in
from trotline.workers.wire import pack

_STUB_SIZE = 4096
_REFRESH_TAG = re.compile(r"""<meta\s[^<>]*http-equiv\s*=\s*["']?refresh[^<>]*>""", re.IGNORECASE)
_REFRESH_TARGET = re.compile(
    r"""content\s*=\s*["']\s*[0-5]\s*[;,]\s*url\s*=\s*["']?([^"'>]+)""", re.IGNORECASE
)
_REFRESH_HEADER = re.compile(
    r"""\s*([0-5])(?:\.\d*)?\s*+[;,]\s*+(?:url\s*=\s*)?+["']?([^"']+)""", re.IGNORECASE
)
_PAGE_TYPES = ("text/html", "text/plain", "application/xhtml")


def parse(response: Response, options: Options, max_unpacked_bytes: int) -> Page:
    content_type = response.headers.get("content-type", "")
    form, body = recognise(response.body, content_type, response.url, max_unpacked_bytes)
    document = form.read(body, options)
    if form.name in ("json", "csv") or body.form == "jsonl":
        text = body.text if form.name == "json" else ""
        next_page, warnings = way_on(response.headers, text, response.url)
        document = replace(document, next_page=next_page, warnings=document.warnings + warnings)
    page = Page.of(response.url, document, response.status, may_store=may_store(response))
    return _keeping(replace(page, form=_name(form, body), is_private=is_private(response)), response.body)


def parse_inside(page: Page, path: str, options: Options, max_unpacked_bytes: int) -> Page:
    """Reads a file of an archive or a message. It is as fresh and as private as they are."""
    from trotline.extract.files import open_file

    form, body = open_file(page.form, file_in(page.original), page.url, path, max_unpacked_bytes)
    try:
        document = form.read(body, options)
    except (NoText, NeedsBrowser):
        raise UnsupportedType(
            "that file has no text, and no browser can open it there", "Try another"
        ) from None
    return _keeping(replace(page.holding(document), url=body.url, form=_name(form, body)), body.data)


def _name(form: Format, body: Body) -> str:
    """YAML and JSON Lines are read as source code, but can be asked as data."""
    return body.form if body.form in SYNTAXES else form.name


def _keeping(page: Page, file: bytes) -> Page:
    is_needed = page.summary.pages or page.summary.holds_files
    page = replace(page, checksum=zlib.crc32(file))
    return replace(page, original=Raw(pack(file))) if is_needed else page


def with_inlined_frames(page: Page, frames: dict[str, Page]) -> Page:
    document = inline_frames(page.document, {address: frame.document for address, frame in frames.items()})
    return page.holding(document)


def is_challenge(response: Response) -> bool:
    """Whether the site asks for proof of a person or a browser, as opposed to simply refusing."""
    from trotline.extract.html.walls import is_robot_check

    return response.headers.get("cf-mitigated") == "challenge" or is_robot_check(response.text)


def refresh_target(response: Response) -> str | None:
    """Where a page sends the browser at once, as static sites do in place of an HTTP redirect."""
    if response.body and not response.headers.get("content-type", "").lower().startswith(_PAGE_TYPES):
        return None
    is_stub = len(response.body) <= _STUB_SIZE
    header = response.headers.get("refresh", "").encode("latin-1", "replace").decode(errors="replace")
    # A full page that waits before it leaves is there to be read.
    if (order := _REFRESH_HEADER.match(header)) and (is_stub or order[1] == "0"):
        target = order[2]
    elif (
        is_stub
        and "html" in response.headers.get("content-type", "")
        and (tag := _REFRESH_TAG.search(response.body.decode(errors="replace")))
        and (order := _REFRESH_TARGET.search(tag[0]))
    ):
        target = html.unescape(order[1])
    else:
        return None
    try:
        url = urljoin(response.url, target.strip())
    except ValueError:
        return None
    return url if url.partition("#")[0] != response.url else None
