"""The tokens of 20 real pages, their controls and the time of a click, beside Playwright's MCP server.

python -m bench browse_pages

Tokens are those of the whole page: all of our answer to `browse`, and Playwright's to `browser_snapshot`.
Each page has a new browser in both, so that refs are short. A control is reachable only if the very element
that has Playwright's ref has one in our text. For the clicks, each page gets one checkbox more, and the
servers take turns at it.

The pages are from `mixed-dev`. The one control that we lack is an icon whose parent has our ref.
"""

import re
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.browsing import corpus, reach
from bench.browsing.agents import found
from bench.browsing.servers import Meter, chromium, playwright, tokens, trotline
from bench.report import Report
from tests.support.web import Web

CLICKS = 5
_BOX = (
    '<input type="checkbox" aria-label="Timed box" style="all: revert !important; position: fixed !important;'
    ' top: 0 !important; left: 0 !important; z-index: 2147483647 !important">'
)


def whole_page(ours: Meter, url: str) -> str:
    parts = [ours("browse", url=url, max_tokens=50_000)]
    while "\nBrowser: The page is still loading" in parts[0]:  # The machine is busy.
        parts = [ours("browse", max_tokens=50_000)]
    while cursor := re.search(r"^Next Cursor: (\S+)", parts[-1], re.MULTILINE):
        parts.append(ours("browse", cursor=cursor[1], max_tokens=50_000))
    return "\n".join(parts)


def snapshot(peer: Meter, url: str) -> str:
    peer("browser_navigate", url=url)
    return peer("browser_snapshot")


def milliseconds(server: Meter, tool: str, **arguments: object) -> float:
    began = time.perf_counter()
    server(tool, **arguments)
    return (time.perf_counter() - began) * 1000


def click_times(ours: Meter, peer: Meter, url: str) -> list[tuple[float, float]]:
    """A page that hides its whole body has nothing to click."""
    if not (its := re.search(r'checkbox "Timed box".*?\[ref=(\w+)\]', snapshot(peer, url))):
        return []
    steps = [{"do": "click", "on": found(r'\[(e\d+) checkbox "Timed box"', whole_page(ours, url))[1]}]
    times = []
    for click in range(CLICKS):
        times.append(
            (milliseconds(ours, "browse", steps=steps), milliseconds(peer, "browser_click", target=its[1]))
        )
        found(rf'"Timed box"{"" if click % 2 else " checked"}\]', ours.calls[-1][1])
    return times


def main() -> None:
    chromium()
    report, pages, sizes, listed, times = Report(), corpus.sample(), [], [], []
    with tempfile.TemporaryDirectory() as name, Web(folder := Path(name)) as web:
        urls = [corpus.serve(web, f"/{n}", page["html"]) for n, page in enumerate(pages)]
        with playwright(folder) as its_server:
            for n, (page, url) in enumerate(zip(pages, urls, strict=True)):
                with trotline(web) as our_server:
                    ours, peer = Meter(our_server), Meter(its_server)
                    text, its_text = whole_page(ours, url), snapshot(peer, url)
                    sizes.append((tokens(text), tokens(its_text)))
                    listed.append(reach.listed_by_playwright(peer, its_text))
                    times += click_times(ours, peer, corpus.serve(web, f"/{n}/box", page["html"] + _BOX))
                    peer("browser_close")
                print(
                    f"{n:2} ours {sizes[-1][0]:6}  Playwright {sizes[-1][1]:6}  {page['url'][:70]}",
                    flush=True,
                )
        reached = reach.with_our_refs(web, urls)
    missed = [(n, each.line) for n, its in enumerate(listed) for each in its if each.number not in reached[n]]
    print(*(f"Not reachable on page {n}: {line[:160]}\n" for n, line in missed), sep="", end="")
    (our_size, its_size), (our_time, its_time) = (
        map(median, zip(*each, strict=True)) for each in (sizes, times)
    )
    print(f"A page's median tokens: ours {our_size:.0f}, Playwright {its_size:.0f}")
    print(f"The median of each page's own ratio: {median(a / b for a, b in sizes):.3f}")
    print(f"The median of {len(times)} clicks: ours {our_time:.0f} ms, Playwright {its_time:.0f} ms")
    report.at_most("median tokens, ours over Playwright's", our_size / its_size, 0.333)
    report.at_most(f"of its {sum(map(len, listed))} controls, those with no ref of ours", len(missed), 0)
    report.at_most("a click's median time, ours over Playwright's", our_time / its_time, 0.5)
    report.finish()
