"""A loopback host of documents, forms and small sites. Each holds the mark that is in its URL."""

import asyncio
import io
import tempfile
import zipfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from tests.support.pdfs import pdf

OFFICE = ("docx", "xlsx")
BROKEN_DOCUMENTS = {"damaged pdf": "pdf", "cut docx": "docx", "cut xlsx": "xlsx"}
SITE_QUERY = "lighthouse keeper"

_TABLE = "tides.csv"
_OOXML = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_OOXML}/officeDocument/2006/relationships"
_LINE = "the tide of a harbour rises and falls with the moon while boats wait for water"


@dataclass(frozen=True)
class Files:
    port: int
    folder: Path = Path()
    """Every token may read it."""
    sent: Counter[str] = field(default_factory=Counter)
    """This counts how often each mark's form has been sent."""

    def table(self) -> str:
        return str(self.folder / _TABLE)

    def form(self, mark: str) -> str:
        return f"http://127.0.0.1:{self.port}/forms/{mark}"

    def document(self, mark: str, suffix: str, *, broken: bool = False) -> str:
        return f"http://127.0.0.1:{self.port}/{'broken' if broken else 'whole'}/{mark}.{suffix}"

    def site(self, mark: str, pages: int, *, broken: bool = False) -> str:
        """Only its last page matches `SITE_QUERY`. A broken one also links to a page that fails."""
        return f"http://127.0.0.1:{self.port}/sites/{'broken' if broken else 'whole'}/{pages}/{mark}/"


@asynccontextmanager
async def open_files() -> AsyncIterator[Files]:
    async def receive(request: web.Request) -> web.Response:
        sent[mark := request.match_info["mark"]] += 1
        return web.Response(text=f"Sent {mark}")

    application, sent = web.Application(), Counter[str]()
    application.router.add_get("/forms/{mark}", _form)
    application.router.add_post("/forms/{mark}", receive)
    application.router.add_get("/never", _never)
    application.router.add_get(r"/{state}/{mark:mk\d+}.{suffix}", _document)
    application.router.add_get(r"/sites/{state}/{pages}/{mark}/{page:\w*}", _page)
    await (runner := web.AppRunner(application, access_log=None, handler_cancellation=True)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            await asyncio.to_thread(Path(folder, _TABLE).write_text, "port,metres\nWhitby,4\nLeith,5\n")
            yield Files(runner.addresses[0][1], Path(folder), sent)
    finally:
        await runner.cleanup()


async def _document(request: web.Request) -> web.Response:
    state, mark, suffix = (request.match_info[name] for name in ("state", "mark", "suffix"))
    lines = [f"This is the document {mark}.", *(f"On day {day} {_LINE}." for day in range(20))]
    body = {"pdf": _pdf, "docx": _docx, "xlsx": _xlsx}[suffix](lines)
    if state == "broken":  # A PDF that is only cut can be repaired.
        body = body[:9] + body[:8:-1] if suffix == "pdf" else body[: len(body) // 2]
    return web.Response(body=body, content_type="application/octet-stream")


async def _never(_: web.Request) -> web.Response:
    return await asyncio.Future()


async def _form(request: web.Request) -> web.Response:
    """Its second button blocks the page's thread for good, without taking a core from the soak."""
    send = "fetch('', {method: 'POST'}).then(reply => reply.text()).then(text => this.after(text))"
    hang = "const call = new XMLHttpRequest(); call.open('GET', '/never', false); call.send()"
    html = f'<!doctype html><button onclick="{send}">Send</button><button onclick="{hang}">Hang</button>'
    return web.Response(text=html, content_type="text/html")


async def _page(request: web.Request) -> web.Response:
    state, pages, mark, page = (request.match_info[name] for name in ("state", "pages", "mark", "page"))
    if page == "failing":
        raise web.HTTPInternalServerError
    names = [*(f"part{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"[: int(pages) - 2]), "last"]
    links = "".join(f'<a href="{name}">{name}</a> ' for name in names + ["failing"] * (state == "broken"))
    lead = f"The {SITE_QUERY} of {mark} lives here." if page == "last" else f"This is {page} of {mark}."
    text = f"<h1>Tides {page}</h1><p>{lead} {f'At {page} {_LINE}. ' * 4}</p>"
    html = f"<!doctype html><title>Tides {page}</title><nav>{links}</nav><article>{text}</article>"
    return web.Response(text=html, content_type="text/html")


def _pdf(lines: list[str]) -> bytes:
    return pdf([[(10, 700 - 14 * number, line) for number, line in enumerate(lines)]])


def _docx(lines: list[str]) -> bytes:
    text = "".join(f"<p><r><t>{line}</t></r></p>" for line in lines)
    main = f'<document xmlns="{_OOXML}/wordprocessingml/2006/main"><body>{text}</body></document>'
    return _package("wordprocessingml.document", {"word/document.xml": main})


def _xlsx(lines: list[str]) -> bytes:
    names = f'xmlns="{_OOXML}/spreadsheetml/2006/main" xmlns:r="{_RELATIONS}"'
    rows = "".join(f'<row><c t="inlineStr"><is><t>{line}</t></is></c></row>' for line in lines)
    sheets = '<sheets><sheet name="Tides" sheetId="1" r:id="r1"/></sheets>'
    parts = {
        "xl/workbook.xml": f"<workbook {names}>{sheets}</workbook>",
        "xl/_rels/workbook.xml.rels": _relationship("worksheet", "sheet.xml"),
        "xl/sheet.xml": f"<worksheet {names}><sheetData>{rows}</sheetData></worksheet>",
    }
    return _package("spreadsheetml.sheet", parts)


def _relationship(kind: str, target: str) -> str:
    one = f'<Relationship Id="r1" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{one}</Relationships>'


def _package(kind: str, parts: dict[str, str]) -> bytes:
    """The first part is the main one."""
    main, media_type = next(iter(parts)), f"application/vnd.openxmlformats-officedocument.{kind}.main+xml"
    override = f'<Override PartName="/{main}" ContentType="{media_type}"/>'
    types = f'<Types xmlns="{_OOXML}/package/2006/content-types">{override}</Types>'
    parts = {"[Content_Types].xml": types, "_rels/.rels": _relationship("officeDocument", main), **parts}
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()
