"""Web archives: a saved page with its frames and pictures, or a document that Office saved as one."""

from email.message import Message
from urllib.parse import unquote

from msgspec.structs import replace

from trotline.document.blocks import Block, Figure, LeafBlock, mapped, remark
from trotline.extract.document import Body, Document, Options
from trotline.extract.frames import FRAME, ORIGIN_LABEL
from trotline.extract.html.addresses import absolute
from trotline.extract.html.parsing import parse, tamed
from trotline.extract.html.saved import read_saved, read_whole
from trotline.extract.listing import File, by_name, listing
from trotline.extract.mail import mime
from trotline.extract.mail.eml import file_of
from trotline.extract.text import printable
from trotline.failures import UnsupportedType

_PAGES = ("text/html", "application/xhtml+xml")
_FRAME_ROOT = "https://frames.invalid/part-"
"""A frame's own address may be a `cid:` or a `file:` one, which the reader of pages would drop."""
_MOST_FRAMES = 100


def read_mhtml(body: Body, options: Options) -> Document:
    message = mime.parsed(body.data)
    root, others = _parts(message)
    files = _files(others)
    pages = {name: part for name, part in zip(files, others, strict=True) if _is_page(part)}
    frames = _Frames(others, options)
    location, html = _location(root), frames.html_of(root)
    is_from_web = location.startswith(("http://", "https://"))
    if is_from_web:
        document = read_saved(Body(b"", location, "html", html), options)
    else:  # It is a document, which has no menus to leave out.
        document = read_whole(html, "", options)
    blocks = frames.filled(document.blocks)
    # These are the other sheets of a workbook, or frames outside the main content.
    if unread := {name: files[name] for name, part in pages.items() if frames.has_unread_text(part)}:
        blocks += (listing("Other page or frame in this archive", unread, body.url),)
    if not blocks:
        raise UnsupportedType("the saved page has no text", "Try another source")
    if is_from_web:
        date = mime.header(message, "Date")
        blocks = (remark(f"A saved copy of {location}" + (f", from {date}" if date else "")), *blocks)
    return replace(
        document,
        metadata=replace(document.metadata, title=document.metadata.title or mime.header(message, "Subject")),
        blocks=blocks,
        warnings=(*document.warnings, *mime.damage_warnings(message)),
        holds_files=bool(unread),
    )


def files_in(data: bytes) -> dict[str, File]:
    return _files(_parts(mime.parsed(data))[1])


def _files(parts: list[Message]) -> dict[str, File]:
    files = []
    for part in parts:
        name = unquote(_location(part).partition("?")[0].replace("\\", "/").rpartition("/")[2])[-100:]
        if _is_page(part) and not name.lower().endswith((".htm", ".html")):
            name = f"{name or 'frame'}.html"
        file = file_of(part)
        files.append(file._replace(name=name or file.name))
    return by_name(files)


def _parts(message: Message) -> tuple[Message, list[Message]]:
    """The page itself, and all the other parts."""
    parts = [part for part in message.walk() if not part.is_multipart()]
    start = message.get_param("start")
    pages = sorted(filter(_is_page, parts), key=lambda part: not start or _id(part) != str(start).strip("<>"))
    if not pages:
        raise UnsupportedType("the web archive holds no page", "Try another copy")
    return pages[0], [part for part in parts if part is not pages[0]]


def _is_page(part: Message) -> bool:
    return part.get_content_type() in _PAGES


def _location(part: Message) -> str:
    return "".join(mime.header(part, "Content-Location").split())


def _id(part: Message) -> str:
    return mime.header(part, "Content-ID").strip("<>")


class _Frames:
    """Puts the saved copy of each frame and style where the page had it."""

    def __init__(self, parts: list[Message], options: Options) -> None:
        pages = list(filter(_is_page, parts))[:_MOST_FRAMES]
        self._unread = {f"{_FRAME_ROOT}{number}": part for number, part in enumerate(pages)}
        self._styles = {_location(part): part for part in parts if _location(part).startswith("cid:css")}
        self._shown: set[int] = set()
        self._options = options
        self._addresses = {
            name: address
            for address, part in self._unread.items()
            for name in (f"cid:{_id(part)}", _location(part))
        }

    def html_of(self, part: Message) -> str:
        tree = parse(tamed(printable(mime.text_of(part))))
        # Chromium saves the page's own styles as parts, and its shadow trees under an older name.
        for link in tree.css("link[href^='cid:']"):
            if sheet := self._styles.pop(link.attrs["href"] or "", None):
                style = tree.create_node("style")
                style.insert_child(mime.text_of(sheet))
                link.insert_before(style)
        for template in tree.css("template[shadowmode]"):
            template.attrs["shadowrootmode"] = "open"
        for frame in tree.css("iframe[src], frame[src]"):
            source = (frame.attrs["src"] or "").strip()
            names = (source, absolute(source, _location(part)))
            if address := next((self._addresses[n] for n in names if n and n in self._addresses), None):
                frame.attrs["src"] = address
        return tree.html or ""

    def filled(self, blocks: tuple[Block, ...]) -> tuple[Block, ...]:
        return mapped(blocks, self._in_place_of)

    def has_unread_text(self, part: Message) -> bool:
        return id(part) not in self._shown and bool(read_whole(mime.text_of(part), "", Options()).blocks)

    def _in_place_of(self, block: LeafBlock) -> list[Block]:
        if not (isinstance(block, Figure) and block.kind == FRAME and block.address.startswith(_FRAME_ROOT)):
            return [block]
        if (part := self._unread.pop(block.address, None)) is None:
            return []
        self._shown.add(id(part))
        location = absolute(_location(part), "")
        inner = self.filled(read_whole(self.html_of(part), location, self._options).blocks)
        return [replace(block, kind=ORIGIN_LABEL, address=location), *inner] if inner else []
