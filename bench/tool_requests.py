"""What `mcp_discover` answers to plain requests, with eight real servers. No tool of theirs is called.

The requests are model-labelled. The set `first` was written before any tuning, and `later` after it.
For those of `absent`, no server has a tool.
"""

import json
import re
import shutil
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from bench.browsing.servers import absent, node_packages, tokens
from bench.driver import Driver, drive
from bench.peers.install import python_peer
from bench.report import Report
from tests.support.model import with_model
from trotline.gateway.answers import UNSURE

NAMED = 0.95
TOKENS = 1500
REQUESTS = Path(__file__).parent / "data" / "tool_requests.toml"

_INCOMPLETE = re.compile("by meaning in time|keywords alone|tools are missing")
_NODE_PACKAGES = (
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@modelcontextprotocol/server-memory@2026.8.31",
    "@modelcontextprotocol/server-github@2025.4.8",
    "@playwright/mcp@0.0.88",
    "mcp-server-kubernetes@4.1.7",
)


class Answer(NamedTuple):
    is_named: bool
    has_schema: bool
    is_first: bool
    is_unsure: bool
    tokens: int


def entries(folder: str) -> dict[str, dict]:
    node, scripts = shutil.which("node") or absent("node"), node_packages("requests", _NODE_PACKAGES) / ".bin"
    # The SQLite server was written for the first version of the SDK.
    sqlite = Path(python_peer("mcp-server-sqlite==2025.4.25", "mcp<2")).with_name("mcp-server-sqlite")
    commands = {
        "filesystem": [node, scripts / "mcp-server-filesystem", folder],
        "memory": [node, scripts / "mcp-server-memory"],
        "github": [node, scripts / "mcp-server-github"],
        "playwright": [node, scripts / "playwright-mcp"],
        "kubernetes": [node, scripts / "mcp-server-kubernetes"],
        "git": [python_peer("mcp-server-git==2026.10.19"), "-m", "mcp_server_git"],
        "time": [python_peer("mcp-server-time==2026.10.19"), "-m", "mcp_server_time"],
        "sqlite": [sqlite, "--db-path", Path(folder, "shop.db")],
    }
    return {name: {"command": str(run[0]), "args": [*map(str, run[1:])]} for name, run in commands.items()}


@contextmanager
def gateway() -> Iterator[Driver]:
    """Every server has listed its tools, and every tool has its vector."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "servers.json")).write_text(json.dumps({"mcpServers": entries(folder)}))
        command = [sys.executable, "-m", "trotline", "serve", "--servers", str(file)]
        with drive(command, with_model() | {"TROTLINE_DISCOVERY_WAIT": "100"}, is_stranger=True) as server:
            for _ in range(60):
                notes = " ".join(discover(server, query="read the text of a file")[1:])
                if not _INCOMPLETE.search(notes):
                    break
                time.sleep(1)
            else:
                raise SystemExit(notes)
            yield server


def discover(server: Driver, /, **arguments: object) -> list[str]:
    return [block["text"] for block in server.call("mcp_discover", **arguments)["content"]]


def judge(texts: list[str], right: list[str]) -> Answer:
    """A name in a list counts only on its own server's line."""
    found, notes = [tool["name"] for tool in json.loads(texts[0])], "\n".join(texts[1:])
    named = {*found, *re.findall(r"[\w-]+__[\w-]+", notes)}
    for server, names in re.findall(r"^(\S+): (.+)$", notes, re.MULTILINE):
        named |= {f"{server}__{name}" for name in re.findall(r"[\w-]+", names)}
    return Answer(
        is_named=not named.isdisjoint(right),
        has_schema=any(name in right for name in found),
        is_first=any(name in right for name in found[:1]),
        is_unsure=UNSURE in notes,
        tokens=sum(map(tokens, texts)),
    )


def measure(server: Driver, report: Report, name: str, requests: dict[str, list[str]]) -> None:
    replies = [discover(server, query=query) for query in requests]
    if late := sum(bool(_INCOMPLETE.search(" ".join(texts[1:]))) for texts in replies):
        print(f"{name}: {late} were ranked without the model, or without a server")
    answers = [*map(judge, replies, requests.values())]
    sizes = [each.tokens for each in answers]
    print(f"{name}: {len(answers)} requests, median {median(sizes):.0f} tokens, largest {max(sizes)}")
    if not any(requests.values()):
        print(f"  unsure for {sum(each.is_unsure for each in answers)}")
        return
    cases = {
        "first": [each for each in answers if each.is_first],
        "not first, with its schema": [each for each in answers if each.has_schema and not each.is_first],
        "only named": [each for each in answers if each.is_named and not each.has_schema],
        "not named": [each for each in answers if not each.is_named],
    }
    for case, among in cases.items():
        print(f"  the right tool is {case}: {len(among)}, {sum(each.is_unsure for each in among)} unsure")
    within = mean(each.is_named and each.tokens < TOKENS for each in answers)
    report.at_least(f"{name}, named in under {TOKENS} tokens", within, NAMED)


def main() -> None:
    report, sets = Report(), tomllib.loads(REQUESTS.read_text(encoding="utf-8"))
    with gateway() as server:
        names = json.loads(discover(server, jsonpath="$.tool_names")[0])
        print(f"{len(names)} tools, with Trotline's own")
        for name, requests in sets.items():
            if wrong := {tool for right in requests.values() for tool in right} - set(names):
                raise SystemExit(f"No server has {wrong}.")
            measure(server, report, name, requests)
    report.finish()


if __name__ == "__main__":
    main()
