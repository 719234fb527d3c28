"""The memory of a real session, and the time that each first use takes. It needs the models and Chromium.

One server reads a page, answers ten questions that each crawl up to 200 more, and renders a page. The
memory is that of all its processes, with shared pages counted once (PSS).
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bench import site
from bench.driver import Driver, compile_sources, drive
from tests.support.model import with_model
from tests.support.web import Web

QUESTIONS = 10


def megabytes(server: Driver) -> tuple[float, float]:
    """Gives the server's own memory, and that with all its processes. Linux counts shared pages once."""
    process, sizes = psutil.Process(server.process.pid), []
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            sizes.append(each.memory_full_info().pss if sys.platform == "linux" else each.memory_info().rss)
    return sizes[0] / 1e6, sum(sizes) / 1e6


def main() -> None:
    compile_sources()
    pages, questions = site.load()
    with (
        tempfile.TemporaryDirectory() as folder,
        Web(Path(folder)) as web,
        drive(site.SERVE, with_model()) as server,
    ):
        site.serve(web, pages)
        url, asked = web.base + questions[0]["path"], [each["question"] for each in questions[:QUESTIONS]]
        steps = {
            "idle": [],
            "a page": [("read_url", {"url": url})],
            "a site search": [("search_site", {"url": web.base, "query": asked[0]})],
            f"{QUESTIONS - 1} more": [
                ("search_site", {"url": web.base, "query": each}) for each in asked[1:]
            ],
            "a page in the browser": [("read_url", {"url": url, "engine": "browser"})],
        }
        for name, calls in steps.items():
            started = time.perf_counter()
            for tool, arguments in calls:
                if (result := server.call(tool, **arguments)).get("isError"):
                    raise SystemExit(result["content"][0]["text"])
            seconds, (own, whole) = time.perf_counter() - started, megabytes(server)
            print(f"{name:24}{seconds:6.2f} s   server {own:4.0f} MB   in all {whole:4.0f} MB", flush=True)


if __name__ == "__main__":
    main()
