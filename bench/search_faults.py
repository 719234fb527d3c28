"""Searches under seeded faults: each keyless web route refuses, hangs or answers junk 30% of the time.

Ten servers with default timeouts each make 50 uncached searches, a second apart. A refusal has
`Retry-After: 1` unless `--no-retry-after` is given. A route that then refuses twice in a row rests for a
minute, so a search that only it could answer fails. With `--keeps-refusing`, the only route always refuses,
and the target must hold at every moment of the run.
"""

import argparse
import html
import json
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from bench.report import Report
from tests.support.app import app
from tests.support.web import Handler, Web
from trotline.failures import Failure
from trotline.search.arguments import make_query

SERVERS, SEARCHES_EACH, FAULT_RATE = 10, 50, 0.3
REFUSING_FOR = 130
SUBJECTS = [
    "tides",
    "granite",
    "violin",
    "pepper",
    "glacier",
    "lantern",
    "orchard",
    "falcon",
    "compass",
    "meadow",
    "harbour",
    "copper",
]
JUNK = ["Cheap flights to the sun", "Ten knitting patterns", "File your tax return", "Celebrity news today"]


def tool_reply(text: str) -> dict:
    return {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": text}]}}


def duckduckgo_page(hits: list[dict]) -> str:
    link = '<div class="web-result"><a class="result__a" href="{url}">{title}</a></div>'
    return "".join(link.format(url=hit["url"], title=html.escape(hit["title"])) for hit in hits)


ROUTES = {
    "search.parallel.ai/mcp": (
        lambda seen: seen.json["params"]["arguments"]["objective"],
        lambda hits: tool_reply(json.dumps({"results": hits})),
    ),
    "mcp.exa.ai/mcp": (
        lambda seen: seen.json["params"]["arguments"]["query"],
        lambda hits: tool_reply(
            "\n\n---\n\n".join(f"Title: {hit['title']}\nURL: {hit['url']}" for hit in hits)
        ),
    ),
    "api.tavily.com/search": (lambda seen: seen.json["query"], lambda hits: {"results": hits}),
    "api.keenable.ai/v1/search/public": (lambda seen: seen.json["query"], lambda hits: {"results": hits}),
    "html.duckduckgo.com/html/": (lambda seen: seen.form["q"], duckduckgo_page),
}


def fate(place: str, text: str) -> str:
    chance = random.Random(f"{place} {text}")
    return chance.choice(["refuse", "hang", "junk"]) if chance.random() < FAULT_RATE else "answer"


def play(place: str, retry_after: int | None, served: list[str], visit: Handler) -> None:
    read_query, write_hits = ROUTES[place]
    text = read_query(visit.seen)
    served.append(outcome := fate(place, text))
    match outcome:
        case "refuse":
            visit.reply("Too many requests", 429, retry_after=retry_after)
        case "hang":
            visit.hang()
        case _:
            first_word = [f"{text.split()[0]} {tail}" for tail in ("meaning", "for sale", "wiki", "photos")]
            junk = random.Random(f"{text} {place}").choice([JUNK, first_word])
            titles = junk if outcome == "junk" else [f"About {text}"] * 4
            visit.reply(
                write_hits(
                    [
                        {"title": title, "url": f"https://{outcome}.example/{n}"}
                        for n, title in enumerate(titles)
                    ]
                )
            )


async def one_server(number: int, retry_after: int | None, tally: Counter) -> None:
    chance = random.Random(number)
    async with app(cache_type="memory", workers=1, disabled_routes=["wikipedia"]) as services:
        for _ in range(SEARCHES_EACH):
            text = " ".join(chance.sample(SUBJECTS, 3))
            answerable = any(fate(place, text) == "answer" for place in ROUTES)
            tally["answerable"] += answerable
            try:
                hits = (await services.searcher.search(make_query(text), fresh=True)).organic_results
            except Failure as failure:
                hits = []
                if answerable and retry_after:
                    print(f"{text}: {failure}")
            tally["answered"] += bool(hits) and answerable
            tally["junk"] += any("answer.example" not in hit.link for hit in hits)
            await trio.sleep(1)  # as long as a refusal asks us to wait


async def run(retry_after: int | None, tally: Counter) -> None:
    async with trio.open_nursery() as nursery:
        for number in range(SERVERS):
            nursery.start_soon(one_server, number, retry_after, tally)


async def keep_searching() -> None:
    others = ["parallel", "exa", "tavily", "duckduckgo", "wikipedia"]
    async with app(cache_type="memory", workers=1, disabled_routes=others) as services:
        with trio.move_on_after(REFUSING_FOR):
            while True:
                with suppress(Failure):
                    await services.searcher.search(make_query("tides"), fresh=True)
                await trio.sleep(1)


def measure_a_route_that_keeps_refusing() -> None:
    times: list[float] = []

    def refuse(visit: Handler) -> None:
        times.append(time.monotonic())
        visit.reply("Too many requests", 429)

    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        os.environ.update(web.as_proxy, TROTLINE_HOME=folder)
        web.serve("api.keenable.ai/v1/search/public", refuse)
        trio.run(keep_searching)
    seconds = [each - times[0] for each in times]
    print(f"{len(seconds)} requests in {REFUSING_FOR} s, at {[round(each) for each in seconds]}")
    worst = max(count / (1 + elapsed // 60) for count, elapsed in enumerate(seconds, 1))
    report = Report()
    report.at_most("requests so far, as a multiple of one a minute, at the worst moment", worst, 2)
    report.finish()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-retry-after", action="store_true", help="refusals name no time")
    parser.add_argument("--keeps-refusing", action="store_true", help="count requests to a refusing route")
    options = parser.parse_args()
    if options.keeps_refusing:
        measure_a_route_that_keeps_refusing()
        return
    retry_after = None if options.no_retry_after else 1
    tally: Counter = Counter()
    served: list[str] = []
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        os.environ.update(web.as_proxy, TROTLINE_HOME=folder)
        for place in ROUTES:
            web.serve(place, partial(play, place, retry_after, served))
        trio.run(run, retry_after, tally)
    searches = SERVERS * SEARCHES_EACH
    print(f"{searches} searches, {tally['answerable']} answerable, requests: {dict(Counter(served))}")
    report = Report()
    report.at_least(
        "share of answerable searches that succeed", tally["answered"] / tally["answerable"], 0.99
    )
    report.at_most("searches that return junk or a block", tally["junk"], 0)
    report.finish()


if __name__ == "__main__":
    main()
