"""Counts the server's exports over OTLP. It has a thread, since stopping the server blocks the event loop."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple


class Collector(NamedTuple):
    port: int
    exports: Counter[str]
    """They are counted by signal, such as `traces`."""


@contextmanager
def open_collector() -> Iterator[Collector]:
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            exports[self.path.removeprefix("/v1/")] += bool(
                self.rfile.read(int(self.headers["content-length"]))
            )
            self.send_response_only(200)
            self.send_header("content-length", "0")
            self.end_headers()

    exports = Counter[str]()
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield Collector(server.server_port, exports)
        finally:
            server.shutdown()
