"""The tokens of five whole jobs in real applications, beside Playwright's MCP server.

python -m bench browse_jobs [--show]

Both servers have their default options. Tokens are those of each call's name, arguments and result. Every job
is checked in the application. `--show` prints the calls and their results.

A thrifty agent narrows what it reads: Playwright's with `browser_find` and a snapshot of one element, and
ours with `query` and `max_tokens`. A plain agent looks at the same moments, and reads the whole answer or
snapshot. The target is for the thrifty ones.

The applications are Django's admin, Datasette, react-select, Shoelace and AG Grid. Tool lists are not
counted. The peer gives no page after an action and can search one cheaply, so its thrifty agent reads
little. Nearly half of our thrifty agent's tokens go to AG Grid, where every cell has a ref.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

from bench.browsing import applications
from bench.browsing.agents import Ours, Peer
from bench.browsing.scripts import JOBS, Job
from bench.browsing.servers import Meter, chromium, compact, playwright, tokens, trotline
from bench.report import Report
from tests.support.web import Web

SIDES = ("ours", "Playwright")
MANNERS = ("thrifty", "plain")


def run(job: Job, side: str, manner: str, web: Web) -> tuple[Meter, bool]:
    """Each run has a new server and a new application."""
    with tempfile.TemporaryDirectory() as name, job.start(web, folder := Path(name)) as start:
        is_ours = side == "ours"
        with trotline(web, urlsplit(start.url).port) if is_ours else playwright(folder) as server:
            agent = (Ours if is_ours else Peer)(meter := Meter(server), is_thrifty=manner == "thrifty")
            try:
                agent.open(start.url)
                is_done = start.is_done((job.ours if is_ours else job.peer)(agent))
            except (LookupError, RuntimeError) as error:
                print(f"{job.name}, {side}, {manner}: {error}")
                is_done = False
    if "--show" in sys.argv:
        print(*(f"> {call}\n{answer}\n" for call, answer in meter.calls), sep="\n")
    return meter, is_done


def print_tool_lists(web: Web, folder: Path) -> None:
    with trotline(web) as ours, playwright(folder) as peer:
        our_tools, its_tools = (each.request("tools/list", {})["tools"] for each in (ours, peer))
    browse = tokens(compact([each for each in our_tools if each["name"] == "browse"]))
    print(
        f"The tool lists are not counted: ours {tokens(compact(our_tools))} (browse {browse}),"
        f" Playwright {tokens(compact(its_tools))}"
    )


def main() -> None:
    chromium()
    report, total, failed = Report(), Counter(), 0
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        applications.serve_widgets(web)
        print_tool_lists(web, Path(folder))
        for manner, job in ((manner, job) for manner in MANNERS for job in JOBS):
            figures = []
            for side in SIDES:
                meter, is_done = run(job, side, manner, web)
                total[manner, side] += meter.tokens
                failed += not is_done
                figures.append(
                    f"{side} {meter.tokens:6} in {len(meter.calls):2} calls{' FAILED' * (not is_done)}"
                )
            print(f"{manner:8}{job.name:16}{'   '.join(figures)}", flush=True)
    for manner in MANNERS:
        ours, theirs = (total[manner, side] for side in SIDES)
        print(f"{manner:8}{'in all':16}ours {ours}, Playwright {theirs}, ratio {ours / theirs:.3f}")
    report.at_most("runs that did not do their job", failed, 0)
    report.at_most(
        "tokens, ours over Playwright's", total["thrifty", "ours"] / total["thrifty", "Playwright"], 0.2
    )
    report.finish()
