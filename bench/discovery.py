"""How well plain words find tools, beside BM25 in the same run, and what the first query costs.

A hash of each query's id puts it in the half for tuning or in the half set aside. Only the latter is run.
"""

import random
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import mean, median
from types import SimpleNamespace

import trio

from bench.ranking import judge
from bench.report import Report
from bench.retrieval_data import corpus, queries
from tests.support.app import app
from tests.support.model import with_model
from trotline.gateway.discovery import Found, find_tools
from trotline.ranking.bm25 import bm25
from trotline.ranking.terms import terms

TOOLE_QUERIES = 2500
TOOLE_RECALL = 0.83
TASKS_RECALL = 0.62
CLEARLY_ABOVE = 0.05
ABSENT_QUERIES = 100
FIRST_RUNS = 5
FIRST_SECONDS = 0.42


def definition(row: dict) -> dict:
    tool = {"name": row["title"], "description": row["text"], "inputSchema": row.get("input_schema", {})}
    if server := row.get("server"):
        tool |= {"name": f"{server}__{row['title']}", "_server": server, "_original_name": row["title"]}
        tool["_server_description"] = row["server_description"]
    return tool | {"id": row["id"]}


def set_aside(name: str) -> list[dict]:
    kept = [query for query in queries(name) if zlib.crc32(str(query["id"]).encode()) % 2 == 0]
    return random.Random(0).sample(kept, min(len(kept), TOOLE_QUERIES))


async def discover(services: SimpleNamespace, query: str, tools: list[dict]) -> tuple[Found, float]:
    """As `mcp_discover` does it, and the seconds that it took."""
    start = time.perf_counter()
    await services.ranker.prepare()
    found = await find_tools(services.ranker, services.cache, query, tools, 5)
    return found, time.perf_counter() - start


async def embed(services: SimpleNamespace, tools: list[dict]) -> None:
    """Ask until the ranking is complete."""
    with trio.fail_after(600):
        while (await discover(services, "read a file", tools))[0].note:  # noqa: ASYNC110
            await trio.sleep(0.1)


def first_query() -> tuple[float, str]:
    """In a process that has stemmed no word and loaded no model."""

    async def ask() -> tuple[float, str]:
        tools = [definition(row) for row in corpus("livemcp")]
        with tempfile.TemporaryDirectory() as home:
            async with app(with_model(), home=home) as services:
                found, seconds = await discover(services, set_aside("livemcp")[0]["text"], tools)
        return seconds, found.note

    return trio.run(ask)


def measure_first(report: Report) -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        seconds, notes = zip(*(pool.submit(first_query).result() for _ in range(FIRST_RUNS)), strict=True)
    print(f"the first query over new tools took {min(seconds):.2f} to {max(seconds):.2f} s:", *set(notes))
    report.at_most("the first query, median seconds", median(seconds), FIRST_SECONDS)


async def measure(services: SimpleNamespace, name: str, field: str) -> tuple[float, float]:
    """Our recall@5, and BM25's."""
    rows = corpus(name)
    tools = [definition(row) for row in rows]
    documents = [terms(f"{row['title']} {row['text']}") for row in rows]
    ours, plain, seconds, notes = [], [], [], []
    await embed(services, tools)
    for query in set_aside(name):
        text = " ".join(query[field]) if field == "steps" else query[field]
        found, took = await discover(services, text, tools)
        seconds.append(took)
        notes += [found.note] if found.note else []
        ours.append(judge(range(len(found.best), 0, -1), found.best, query)[0])
        plain.append(judge(bm25(terms(text), documents), rows, query)[0])
    print(f"{name}, {field}: {len(ours)} queries; BM25's recall@5 is {mean(plain):.3f}")
    print(f"  the median took {median(seconds) * 1000:.0f} ms")
    print(f"  {len(notes)} had a note", *sorted(set(notes)))
    return mean(ours), mean(plain)


async def measure_absent(services: SimpleNamespace, name: str) -> None:
    """How often discovery is unsure, with the right tools' servers and without them."""
    tools = [definition(row) for row in corpus(name)]
    for absent in (False, True):
        answers = []
        for query in set_aside(name)[:ABSENT_QUERIES]:
            gone = {
                tool.get("_server", tool["id"])
                for tool in tools
                if absent and tool["id"] in query["relevant"]
            }
            rest = [tool for tool in tools if tool.get("_server", tool["id"]) not in gone]
            answers.append((await discover(services, query["text"], rest))[0])
        empty, doubted = (
            mean(not found.best for found in answers),
            mean(bool(found.best) and not found.is_sure for found in answers),
        )
        case = "without" if absent else "with"
        print(f"{name}, {case} the right servers: no tool for {empty:.0%}, unsure for {doubted:.0%} more")


async def measure_all(report: Report) -> None:
    with tempfile.TemporaryDirectory() as home:
        tools = [definition(row) for row in corpus("livemcp")]
        async with app(with_model(), home=home) as services:
            start = time.perf_counter()
            await embed(services, tools)
            print(f"every tool had a vector after {time.perf_counter() - start:.1f} s")
        async with app(with_model(), home=home) as services:
            found, seconds = await discover(services, "read a file", tools)
            print(f"the first query after a restart took {seconds:.2f} s", found.note)
            for field in ("text", "steps"):
                ours, plain = await measure(services, "livemcp", field)
                target = TASKS_RECALL if field == "text" else round(plain + CLEARLY_ABOVE, 3)
                report.at_least(f"livemcp, {field}, recall@5", ours, target)
            report.at_least("toole, recall@5", (await measure(services, "toole", "text"))[0], TOOLE_RECALL)
            for name in ("livemcp", "toole"):
                await measure_absent(services, name)


def main() -> None:
    measure_first(report := Report())
    trio.run(measure_all, report)
    report.finish()


if __name__ == "__main__":
    main()
