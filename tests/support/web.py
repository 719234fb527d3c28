"""A fake internet on loopback. One port is both an ordinary web server and a proxy that plays every host."""

import json
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import trustme

AUTHORITY = trustme.CA()
_USED_PORTS = set()


@cache
def tls_for(host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert(host).configure_cert(context)
    return context


@dataclass
class Seen:
    """A request as it arrived. `place` is `host/path` through the proxy, and `/path` otherwise."""

    method: str
    place: str
    query: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


class Handler(BaseHTTPRequestHandler):
    """What a page's function is given. `seen` is the request."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    tunnel = ""

    def reply(self, body=b"", status=200, **headers):
        """Dictionaries and lists go as JSON. Write `content_type=` for Content-Type."""
        is_json = isinstance(body, dict | list)
        body = json.dumps(body) if is_json else body
        body = body.encode() if isinstance(body, str) else body
        default_type = "application/json" if is_json else "text/html; charset=utf-8"
        self.begin(status, **{"content_type": default_type, "content_length": len(body), **headers})
        self.wfile.write(body)

    def begin(self, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def hang(self, seconds=60):
        """Say nothing until the client hangs up or the time passes. Returns whether it hung up."""
        self.connection.settimeout(seconds)
        try:
            self.connection.recv(1)
        except TimeoutError:
            self.connection.settimeout(None)
            return False
        self.close_connection = True
        return True

    def do_CONNECT(self):
        self.begin()
        self.tunnel = self.path.rpartition(":")[0]
        self.connection = tls_for(self.tunnel).wrap_socket(self.connection, server_side=True)
        self.rfile, self.wfile = self.connection.makefile("rb"), self.connection.makefile("wb", buffering=0)
        self.close_connection = False

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        place = (self.tunnel or url.hostname or "") + url.path
        self.seen = Seen(
            self.command, place, dict(parse_qsl(url.query, keep_blank_values=True)), headers, body
        )
        self.server.requests.append(self.seen)
        pages = self.server.pages
        page = pages.get(place) or next(
            (pages[p] for p in pages if p[-1] == "*" and place.startswith(p[:-1])), None
        )
        page(self) if page else self.reply("No such page", 404)

    do_POST = do_GET

    def handle(self):
        self.server.open_connections.add(self)
        try:
            with suppress(OSError):
                super().handle()
        finally:
            self.server.open_connections.discard(self)
            self.connection.close()

    def log_message(self, *arguments):
        pass


class Web(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, folder, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        # A shared server remembers pages, connections and cooldowns by address, so none may come twice.
        while self.server_port in _USED_PORTS:
            self.server_close()
            super().__init__(("127.0.0.1", 0), Handler)
        _USED_PORTS.add(self.server_port)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.base = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.pages, self.requests, self.open_connections = {}, [], set()
        self.certificate = str(folder / "authority.pem")
        AUTHORITY.cert_pem.write_to_path(self.certificate)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up on purpose here."""

    def serve(self, place, body=b"", status=200, **headers):
        """`place` is `/path` or `host/path`, and may end in `*`. `body` may be a function of a `Handler`."""
        self.pages[place] = body if callable(body) else lambda visit: visit.reply(body, status, **headers)
        return self.base + place if place.startswith("/") else f"https://{place}"

    def seen(self, place):
        return [request for request in self.requests if request.place == place]

    @property
    def as_proxy(self):
        """The environment that sends a server's every request here."""
        return {"HTTP_PROXY": self.base, "HTTPS_PROXY": self.base, "SSL_CERT_FILE": self.certificate}


def article(
    title="Tides", text="The moon pulls the sea into two bulges, so most coasts see two high tides a day."
):
    return (
        f"<!doctype html><html><head><title>{title}</title></head><body><nav><a href='/'>Site menu</a></nav>"
        f"<article><h1>{title}</h1><p>{text}</p><p>Harbours publish tables of them a year ahead, which "
        "sailors read before they leave, because a channel that is deep at noon can be dry by evening."
        "</p></article>"
        "<footer>Cookie policy</footer></body></html>"
    )
