"""Pages a second from end to end over stdio, uncached and as Markdown, beside `mcp-server-fetch`.

The pages are from `mixed-dev`. The peer runs without Node.js, which is its faster mode.
"""

import itertools
import sys
import tempfile
from pathlib import Path

from bench.driver import drive
from bench.peers.install import python_peer
from bench.report import Report
from tests.support.shared import corpus
from tests.support.web import Web

IN_FLIGHT = 8


def main() -> None:
    pages = list(itertools.islice(corpus("mixed-dev"), 0, None, 15))
    peer = [
        python_peer("mcp-server-fetch"),
        "-m",
        "mcp_server_fetch",
        "--ignore-robots-txt",
        "--allow-private-ips",
    ]
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        urls = [web.serve(f"/{page['id']}", page["html"]) for page in pages]

        def visits(rounds: range, **arguments: object) -> list[dict]:
            return [{"url": f"{url}?visit={number}", **arguments} for number in rounds for url in urls]

        with drive(
            [sys.executable, "-m", "trotline", "serve", "--allow-private"], {"TROTLINE_BROWSER_PATH": "none"}
        ) as ours:
            ours.rate("read_url", visits(range(1))[:IN_FLIGHT], IN_FLIGHT)
            our_rate = ours.rate("read_url", visits(range(1, 11), max_tokens=50_000), IN_FLIGHT)
        # With Node.js on its PATH the peer is several times slower, so this is its best case.
        with drive(peer, {"PATH": ""}) as theirs:
            theirs.rate("fetch", visits(range(1))[:2], IN_FLIGHT)
            their_rate = theirs.rate("fetch", visits(range(1, 2), max_length=200_000), IN_FLIGHT)
    print(f"{len(pages)} pages: trotline {our_rate:.1f} a second, mcp-server-fetch {their_rate:.2f}")
    report = Report()
    report.at_least("pages a second, ours over mcp-server-fetch's", our_rate / their_rate, 20)
    report.finish()


if __name__ == "__main__":
    main()
