"""Three jobs by plain calls and by a program: the tokens that each puts in the context. It needs Node.js.

The empty program is timed after the interpreter has started.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from bench.driver import Driver, drive
from bench.report import Report
from tests.support.gateway import entry, servers
from tests.support.node import peer
from tests.support.web import Web, article
from trotline.paging.tokens import estimate_tokens

SALES = """
import json, sys
rows = [dict(id=n, port=f"Port {n % 40}", pence=n * 37 % 1000) for n in range(4000)]
other = dict(protocolVersion="2025-11-25", tools=[dict(name="rows")])
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = dict(content=[dict(type="text", text=json.dumps(rows))])
        result = result if request["method"] == "tools/call" else other
        print(json.dumps(dict(jsonrpc="2.0", id=request["id"], result=result)), flush=True)
"""


class Context:
    """Counts what an agent would write and read."""

    def __init__(self, server: Driver) -> None:
        self.server, self.tokens = server, 0

    def call(self, tool: str, **arguments: object) -> str:
        result = self.server.call(tool, **arguments)
        text = "\n".join(block["text"] for block in result["content"])
        assert not result.get("isError"), text
        self.tokens += estimate_tokens(json.dumps([tool, arguments])) + estimate_tokens(text)
        return text


def jobs(web: Web, folder: Path) -> dict[str, tuple[Callable[[Context], object], str]]:
    """For each, how an agent would do it by plain calls, and the program."""
    for n in range(30):
        web.serve(
            f"/port/{n}", article(f"Port {n}", f"The channel of port {n} is {n * 7 % 13 + 2} metres deep.")
        )
    fares = "".join(
        f"<tr><td>Port {n}<td>{n * 3 % 17 + 1}<td>Sails daily, weather permitting" for n in range(200)
    )
    page = web.serve("/fares", f"<title>Fares</title><table><tr><th>Port<th>Fare<th>Notes{fares}</table>")
    (trips := folder / "trips.csv").write_text(
        "".join(f"Port {n * 11 % 200},{n % 5 + 1}\n" for n in range(300))
    )
    urls, depth, fare = (
        [f"{web.base}/port/{n}" for n in range(30)],
        r"is (\d+) metres",
        r"\| (Port \d+) \| (\d+) ",
    )

    def join(context: Context) -> int:
        prices = dict(re.findall(fare, context.call("read_url", url=page)))
        lines = context.call("files__read_text_file", path=str(trips)).splitlines()
        return sum(int(prices[port]) * int(count) for port, count in (line.split(",") for line in lines))

    return {
        "a total over 4,000 rows": (
            lambda context: sum(row["pence"] for row in json.loads(context.call("sales__rows"))),
            "sum(row['pence'] for row in await call('sales__rows'))",
        ),
        "one fact from each of 30 pages": (
            lambda context: [int(re.search(depth, context.call("read_url", url=url))[1]) for url in urls],
            f"urls = [f'{web.base}/port/{{n}}' for n in range(30)]\n"
            "pages = await asyncio.gather(*[call('read_url', url=url) for url in urls])\n"
            f"[int(re.search(r'{depth}', page).group(1)) for page in pages]",
        ),
        "a file joined with a page": (
            join,
            f"prices = dict(re.findall(r'{fare}', await call('read_url', url='{page}')))\n"
            f"lines = (await call('files__read_text_file', path={str(trips)!r})).splitlines()\n"
            "sum(int(prices[port]) * int(count) for port, count in [line.split(',') for line in lines])",
        ),
    }


def main() -> None:
    report = Report()
    with tempfile.TemporaryDirectory() as name, Web(folder := Path(name)) as web:
        children = {
            "sales": entry([sys.executable, "-c", SALES]),
            "files": entry([*peer("server-filesystem"), name]),
        }
        with drive(
            [sys.executable, "-m", "trotline", "serve", "--allow-private", *servers(folder, **children)]
        ) as server:
            for job, (by_calls, code) in jobs(web, folder).items():
                plain, program = Context(server), Context(server)
                is_equal = by_calls(plain) == json.loads(program.call("run_code", code=code))
                report.at_least(f"{job}: the answers are equal", is_equal, 1)
                report.at_most(
                    f"{job}: {program.tokens} tokens over {plain.tokens}", program.tokens / plain.tokens, 0.1
                )
            times = []
            for _ in range(200):
                started = time.perf_counter()
                server.call("run_code", code="")
                times.append(time.perf_counter() - started)
    report.at_most("an empty program, median ms", 1000 * median(times), 10)
    report.finish()
