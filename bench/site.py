"""search_site on 2,758 pages of real guides: accuracy warm and cold, query time, indexing rate and memory.

Plain FTS5 runs in the same run, as the README of ../shared/site describes it.
"""

import argparse
import json
import lzma
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil
import trio
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from bench.driver import Driver, compile_sources, drive
from bench.report import Report
from tests.support.model import with_model
from tests.support.web import Web
from trotline.app import open_app
from trotline.fetch.messages import Response
from trotline.ranking.languages import without_common_words
from trotline.settings.model import Settings
from trotline.sites import frontier, recording
from trotline.sites.addresses import Site
from trotline.sites.discovery import lead
from trotline.sites.entries import IndexedPage
from trotline.sites.index import Index, add_site
from trotline.sites.responses import read_entry
from trotline.tools.sites import LaterSites

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "site"
TROTLINE = [sys.executable, "-m", "trotline"]
SERVE = [*TROTLINE, "serve", "--allow-private"]
KEYWORDS_ONLY = {"TROTLINE_EMBEDDING_MODEL": "none", "TROTLINE_RERANK_MODEL": "none"}
COPIES = 10
PARTS = ("warm", "cold", "large")


def load() -> tuple[list[dict], list[dict]]:
    if not FOLDER.exists():
        raise SystemExit("This needs the site in ../shared/site.")
    with lzma.open(FOLDER / "pages.jsonl.xz") as pages, (FOLDER / "questions.jsonl").open("rb") as questions:
        return [*map(json.loads, pages)], [*map(json.loads, questions)]


def serve(web: Web, pages: list[dict]) -> None:
    for page in pages:

        def reply(visit, page=page):
            if "if-none-match" in visit.seen.headers:
                return visit.reply("", 304)
            return visit.reply(
                page["html"].replace("{origin}", web.base), content_type=page["type"], etag='"1"'
            )

        web.serve(page["path"], reply)


async def write_copies(home: str, url: str, pages: list[dict], copies: int) -> None:
    """A crawl would only parse each page ten times, so the copies are written straight into an index."""
    site, reuse = Site(url, "/"), recording.Reuse({}, {}, False, time.time(), 86400, 86400)
    async with open_app(Settings(home=home), {}) as app:
        await app[LaterSites].get()
        index = app[Index]
        scope = await index.write(add_site, "", str(site), site)
        await index.write(frontier.begin_listing, scope, [])

        def write(file, path: str, entry: IndexedPage) -> None:
            for copy in range(copies):
                frontier.add_leads(file, scope, [own := lead(f"/{copy}{path}")], None)
                distinct = replace(entry, leads=[], digest=own.path)
                recording.record_page(file, scope, frontier.find(file, scope, own.path), distinct, reuse)

        for page in pages:
            await index.write(write, page["path"], page["entry"])


def baseline_rows(page: dict) -> Iterator[tuple[str, str, str, str]]:
    tree = LexborHTMLParser(page["html"])
    if not (article := tree.css_first("article")):
        return
    title, path = tree.css_first("title").text(), {}
    for part in re.split(r"(?=<h[1-6][ >])", article.html):
        if heading := re.match(r"<h([1-6])[^>]*>(.*?)</h\1>", part, re.S):
            path = {level: text for level, text in path.items() if level < heading[1]} | {
                heading[1]: heading[2]
            }
        words = re.sub(r"<[^>]*>", " ", part[heading.end() if heading else 0 :]).split()
        for start in range(0, len(words), 150):
            yield page["path"], title, " ".join(path.values()), " ".join(words[start : start + 150])


def plain_fts5(pages: list[dict]):
    file = sqlite3.connect(":memory:")
    file.execute("CREATE VIRTUAL TABLE t USING fts5(path UNINDEXED, title, section, body, tokenize=porter)")
    file.executemany(
        "INSERT INTO t VALUES (?, ?, ?, ?)", (row for page in pages for row in baseline_rows(page))
    )

    def search(question: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", without_common_words(question, "en")))
        rows = file.execute("SELECT path FROM t WHERE t MATCH ? ORDER BY rank LIMIT 100", (words,))
        return list(dict.fromkeys(path for (path,) in rows))[:5]

    return search


def paths(server: Driver, url: str, question: str, **options: int) -> list[str]:
    results = server.call("search_site", url=url, query=question, **options)["structuredContent"]["results"]
    return [each["url"].removeprefix(url).partition("#")[0] for each in results]


def compare(searches: dict, questions: list[dict]) -> dict[str, tuple[float, float, float]]:
    """Top-1, top-5 and the median milliseconds. They take turns, so that a busy moment falls on all."""
    runs = {name: [] for name in searches}
    for search in searches.values():
        for _ in range(3):
            search("A first question loads the models, however long that takes")
    for each in questions:
        for name, search in searches.items():
            started = time.perf_counter()
            found = search(each["question"])
            runs[name].append(
                (found[:1] == [each["path"]], each["path"] in found, time.perf_counter() - started)
            )
    figures = {}
    for name, rows in runs.items():
        first, five, seconds = zip(*rows, strict=True)
        figures[name] = sum(first) / len(rows), sum(five) / len(rows), 1000 * median(seconds)
        print("{:28} top-1 {:.2f}   top-5 {:.2f}   {:.0f} ms".format(name, *figures[name]), flush=True)
    return figures


def index_whole(server: Driver, url: str, count: int) -> tuple[float, float, float]:
    """Pages a second, and the server's own megabytes after a tenth of the pages and after all."""
    started, sizes, answer = time.perf_counter(), [], {"complete": False}
    while not answer["complete"]:
        most = count if sizes else count // COPIES
        answer = server.call("search_site", url=url, max_pages=most, max_tokens=200)["structuredContent"]
        sizes.append(psutil.Process(server.process.pid).memory_info().rss / 1e6)
    return answer["pages_indexed"] / (time.perf_counter() - started), sizes[0], sizes[-1]


def warm(web: Web, pages: list[dict], questions: list[dict], home: dict, report: Report) -> None:
    with drive(SERVE, KEYWORDS_ONLY) as server:
        urls = [web.base + page["path"] for page in pages if "html" in page["type"]]
        reading = server.rate("read_url", ({"url": url} for url in urls[::3]), 6)
    with drive(SERVE, home | KEYWORDS_ONLY) as server:
        indexing, early_mb, late_mb = index_whole(server, web.base, len(urls))
    print(f"The server: {early_mb:.0f} MB after a tenth of the site, {late_mb:.0f} MB after all")
    report.at_most("its memory at ten times the pages", late_mb / early_mb, 1.2)
    print(f"Pages: {indexing:.0f} indexed a second, {reading:.0f} read a second", flush=True)
    report.at_least("indexing, over plain reading", indexing / reading, 0.7)
    subprocess.run(
        ["env", *(f"{k}={v}" for k, v in (home | with_model()).items()), *TROTLINE, "index", web.base],
        check=True,
    )
    with (
        drive(SERVE, home | KEYWORDS_ONLY) as keywords,
        drive(SERVE, home | with_model(rerank=False)) as meaning,
        drive(SERVE, home | with_model()) as whole,
    ):
        servers = {
            "keywords alone": keywords,
            "keywords and meaning": meaning,
            "with the cross-encoder": whole,
        }
        searches = {
            name: lambda question, each=each: paths(each, web.base, question)
            for name, each in servers.items()
        }
        figures = compare({"plain FTS5": plain_fts5(pages), **searches}, questions)
    best, plain = figures["with the cross-encoder"], figures["plain FTS5"]
    report.at_least("the right page first", best[0], 0.78)
    report.at_least("the right page in the first five", best[1], 0.92)
    report.at_most("a query, over plain FTS5's", figures["keywords and meaning"][2] / plain[2], 3)
    report.at_most("the same with the cross-encoder", best[2] / plain[2], 20)


def cold(web: Web, questions: list[dict], report: Report) -> None:
    found = 0
    with drive(SERVE, KEYWORDS_ONLY) as server:
        for each in questions:
            found += each["path"] in paths(server, web.base, each["question"])
            server.call("site_remove", url=web.base)
    report.at_least(
        "from cold, by keywords alone, the right page in the first five", found / len(questions), 0.6
    )


def large(web: Web, pages: list[dict], questions: list[dict], report: Report) -> None:
    def entry_of(page: dict) -> IndexedPage:
        response = Response(
            web.base + page["path"], 200, {"content-type": page["type"]}, page["html"].encode()
        )
        return read_entry(response, Site(web.base, "/"), 0)

    read = [page | {"entry": entry_of(page)} for page in pages if "html" in page["type"]]
    with ExitStack() as stack:
        searches = {}
        for copies in (1, COPIES):
            home = stack.enter_context(tempfile.TemporaryDirectory())
            trio.run(write_copies, home, web.base, read, copies)
            server = stack.enter_context(drive(SERVE, KEYWORDS_ONLY | {"TROTLINE_HOME": home}))
            # The call must not fetch, or its time would be a crawl's.
            searches[f"{copies * len(read):,} pages"] = lambda question, server=server: [
                path[2:] for path in paths(server, web.base, question, max_pages=0)
            ]
        usual, tenfold = compare(searches, questions).values()
    report.at_most("a query on ten times the site, over one on the site", tenfold[2] / usual[2], 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="each part takes some minutes")
    only, (pages, questions), report = parser.parse_args().only, load(), Report()
    compile_sources()
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        serve(web, pages)
        if only in (None, "warm"):
            warm(web, pages, questions, {"TROTLINE_HOME": folder}, report)
        if only in (None, "cold"):
            cold(web, questions, report)
        if only in (None, "large"):
            large(web, pages, questions, report)
    report.finish()
