"""The longest pause of the event loop while a 15 MB page, or a child's result of that size, is cut.

The pauses that remain are single copies of the 15 MB.
"""

import json
import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import trio

from bench.report import Report
from tests.support.app import app
from tests.support.gateway import entry, servers
from tests.support.web import Web
from trotline.dispatch.call import Caller

SIZE = 15_000_000
ROUNDS = 5
PARAGRAPH = (
    "## Harbour {0}\n\nThe harbour master of port {0} writes down the height of the water every hour.\n\n"
)
RESOURCE = {"method": "resources/read", "params": {"uri": "file:///rows"}}
CHILD = f"""
import json, sys
rows = [dict(port=n, height=4.5) for n in range({SIZE} // 62)]
results = dict(
    text=dict(content=[dict(type="text", text="A line of the log.\\n" * ({SIZE} // 20))]),
    rows=dict(content=[dict(type="text", text=json.dumps(rows))], structuredContent=dict(rows=rows)),
)
resource = json.dumps(dict(contents=[dict(uri="file:///rows", text=json.dumps(rows + rows[::2]))]))
replies = {{name: json.dumps(result, separators=(",", ":")) for name, result in results.items()}}
replies["file:///rows"] = resource
offered = dict(tools=[dict(name=name) for name in results], resources=[dict(name="r", uri="file:///rows")])
other = json.dumps(dict(protocolVersion="2025-11-25", capabilities=dict.fromkeys(offered, {{}}), **offered))
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = replies.get(request["params"].get("name") or request["params"].get("uri"), other)
        print('{{"jsonrpc":"2.0","id":%d,"result":%s}}' % (request["id"], result), flush=True)
"""


async def longest_pause(services, tool: str, arguments: dict) -> tuple[float, str]:
    """In milliseconds, as a task that wants to run every millisecond sees it. Also gives the cursor."""
    longest = 0.0

    async def tick() -> None:
        nonlocal longest
        while True:
            before = time.perf_counter()
            try:
                await trio.sleep(0.001)
            finally:
                longest = max(longest, time.perf_counter() - before - 0.001)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(tick)
        await trio.sleep(0.01)
        result = await services.catalogue.call(Caller(), tool, arguments | {"max_tokens": 8000})
        nursery.cancel_scope.cancel()
    cursor = re.search(r"[cr]\d{18}[-\d]+", json.dumps(result))
    return longest * 1000, cursor[0] if cursor else ""


async def measure(folder: Path, web: Web, report: Report) -> None:
    page = "".join(PARAGRAPH.format(n) for n in range(SIZE // len(PARAGRAPH.format(99_999))))
    url = web.serve("/*", page.encode(), content_type="text/markdown", cache_control="max-age=3600")[:-1]
    child = servers(folder, child=entry([sys.executable, "-c", CHILD]))[1]
    async with app(
        home=str(folder), servers=child, allow_private=True, parse_timeout=120, read_timeout=180
    ) as services:
        await longest_pause(services, "read_url", {"url": web.serve("/small", "Tides"), "query": "tides"})
        await longest_pause(services, "mcp_call", {"name": "child__text"})
        pauses: dict[str, list[float]] = {}
        for number in range(ROUNDS):
            for name, tool, arguments in (
                ("a page, downloaded", "read_url", {"url": f"{url}{number}"}),
                ("a page, cached", "read_url", {"url": f"{url}{number}"}),
                ("a child's text", "mcp_call", {"name": "child__text"}),
                ("a child's JSON rows", "mcp_call", {"name": "child__rows"}),
                ("a child's resource", "mcp_call", RESOURCE),
            ):
                first, cursor = await longest_pause(services, tool, arguments)
                later, _ = await longest_pause(services, tool, {"cursor": cursor})
                pauses.setdefault(name, []).append(first)
                pauses.setdefault(f"{name}, by cursor", []).append(later)
        pauses["a page, by query"] = [
            (await longest_pause(services, "read_url", {"url": f"{url}0", "query": "port 7"}))[0]
        ]
    for name, each in pauses.items():
        report.at_most(f"{name} (median {median(each):.1f}), longest in ms", max(each), 20)


def main() -> None:
    report = Report()
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        trio.run(measure, Path(folder), web, report)
    report.finish()
