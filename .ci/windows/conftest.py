import io
import json
import os
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pytest
from pdfs import pdf
from user import WORDS, User, eventually, running

_OFFICE = "http://schemas.openxmlformats.org"
_HIT = {"url": "https://example.org/tides", "title": WORDS, "content": "The tides of the year."}
_NAME = "Zoë 潮 Smith"


def _page(title, body):
    return f"<meta charset=utf-8><title>{title}</title><main><h1>{title}</h1><p>{body}</main>".encode()


def _docx(words):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as parts:
        parts.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{_OFFICE}/package/2006/content-types"><Override PartName="/word/document.xml" '
            'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/>'
            "</Types>",
        )
        parts.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{_OFFICE}/package/2006/relationships"><Relationship Id="r" '
            f'Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>",
        )
        parts.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main"><w:body>'
            f"<w:p><w:r><w:t>{words}</w:t></w:r></w:p></w:body></w:document>",
        )
    return file.getvalue()


def _xlsx(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


class _Site(BaseHTTPRequestHandler):
    pages = {
        "/": _page("Tides", f"The moon pulls the sea into two bulges. {WORDS}"),
        "/docs/": _page("Harbour", 'All about the harbour, and its <a href="ferry">boats</a>.'),
        "/docs/ferry": _page("Boats", "The ferry leaves the north pier at seven."),
        "/tides.pdf": pdf([[(12, 700, "High water is at noon.")], [(12, 700, "Low water is at six.")]]),
        "/tides.docx": _docx(WORDS),
        "/fares.xlsx": _xlsx(("port", "fare"), ("Tromsø", 1200), ("Oban", 5), ("Tromsø", 34)),
        "/search": json.dumps({"results": [_HIT]}).encode(),
        "/private": _page("Members", "The gate's code is kept under the anchor."),
    }

    def do_GET(self):
        body = self.pages.get(self.path.partition("?")[0], b"")
        is_refused = self.path == "/private" and self.headers["Authorization"] != "Bearer open-sesame"
        body = b"" if is_refused else body
        self.send_response(401 if is_refused else 200 if body else 404)
        self.send_header("Content-Type", "application/octet-stream" if "." in self.path else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def shared_user(tmp_path_factory):
    return User(tmp_path_factory.mktemp("shared") / _NAME)


@pytest.fixture
def user(tmp_path):
    """Whatever this user's job starts must be gone after it."""
    before = running()
    assert os.getpid() in before
    yield User(tmp_path / _NAME)
    assert eventually(lambda: running().items() <= before.items(), 20), (before, running())
