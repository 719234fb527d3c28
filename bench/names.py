"""How often search_site gives a defined name's own section first, in four real manuals on loopback.

The first result must link to the top of that section, on its page, and must have the name's last word.
A subsection, or a copy on another page, is a miss. A name that is defined twice may give either.

It draws 200 names from each of Debian's python-django-doc, nodejs-doc, libglib2.0-doc and rust-doc. Most of
Rust's misses are another overload of the name, or its copy under a shorter path.
"""

import argparse
import random
import re
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from urllib.parse import unquote

from bench.defined_names import MANUALS, places, slug
from bench.driver import Driver, drive
from bench.report import Report
from bench.site import KEYWORDS_ONLY, SERVE
from tests.support.model import with_model

_NAMES = 200
_TARGET = 0.97
_QUESTIONS = ("what does `{}` do?", "how do I use `{}`?", "show an example of `{}`", "what is `{}` for?")


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass


def sample(folder: Path, manual: str, seed: int) -> dict[str, list[str]]:
    """Each name has the addresses of its definitions. One that its page lacks is left out."""
    addresses, chosen = defaultdict(list), {}
    for name, address in MANUALS[manual].defined(folder):
        addresses[name].append(address)
    for name in random.Random(seed).sample(sorted(addresses), len(addresses)):
        if own := [each for each in addresses[name] if place_of(folder, each) is not None]:
            chosen[name] = own
        if len(chosen) == _NAMES:
            break
    return chosen


def place_of(folder: Path, address: str) -> tuple[Path, int] | None:
    path, _, fragment = map(unquote, address.partition("#"))
    page = folder / path / "index.html" if (folder / path).is_dir() else folder / path
    known = places(page) if page.is_file() else {}
    place = known.get(fragment, known.get(f" {slug(fragment)}"))
    return None if place is None else (page, place)


def question(name: str, number: int) -> str:
    """Only a name that could be an ordinary word keeps its backticks."""
    asked = _QUESTIONS[number % len(_QUESTIONS)].format(name)
    return asked.replace("`", "") if re.search(r"[_.:]|[a-z][A-Z]", name) else asked


def share_first(
    server: Driver, url: str, folder: Path, queries: dict[str, tuple[str, list[str]]], shows_misses: bool
) -> float:
    right, seconds = 0, []
    for query, (name, addresses) in queries.items():
        started = time.perf_counter()
        results = server.call("search_site", url=url, query=query, max_pages=0)["structuredContent"][
            "results"
        ]
        seconds.append(time.perf_counter() - started)
        first = results[0] if results else dict.fromkeys(("url", "section", "text"), "")
        address, words = first["url"].removeprefix(url), f"{first['section']} {first['text']}"
        is_there = place_of(folder, address) in [place_of(folder, each) for each in addresses]
        if is_there and {*re.findall(r"\w+", name)[-1:]} <= {*re.findall(r"\w+", words.replace("\\", ""))}:
            right += 1
        elif shows_misses:
            print(f"  {query}: {address} is not {addresses[0]}")
    print(f"  {1000 * median(seconds):.0f} ms for a query")
    return right / len(queries)


def measure(manual: str, folder: Path, home: Path, options: argparse.Namespace, report: Report) -> None:
    home.mkdir(parents=True, exist_ok=True)
    port = home / "port"  # An index that is kept is found by its address.
    address = ("127.0.0.1", int(port.read_text()) if port.exists() else 0)
    models = KEYWORDS_ONLY if options.keywords_only else with_model()
    with (
        ThreadingHTTPServer(address, partial(_Files, directory=folder.parent)) as web,
        drive(SERVE, {"TROTLINE_HOME": str(home), "TROTLINE_PARSE_TIMEOUT": "120"} | models) as server,
    ):
        threading.Thread(target=web.serve_forever, daemon=True).start()
        url, read = f"http://127.0.0.1:{web.server_port}/{folder.name}/", [None]
        while read[-2:] != read[-1:] * 2:
            most = 0 if port.exists() else 1000
            answer = server.call("search_site", url=url, max_pages=most, max_tokens=200)["structuredContent"]
            read.append((answer["pages_indexed"], answer["pages_known"]))
        port.write_text(str(web.server_port))
        print(f"{manual}: {answer['pages_indexed']} pages", flush=True)
        names = sample(folder, manual, options.seed)
        alone = {name: (name, own) for name, own in names.items()}
        asked = {question(name, n): (name, own) for n, (name, own) in enumerate(names.items())}
        for form, queries in (("a name", alone), ("a name in a question", asked)):
            share = share_first(server, url, folder, queries, options.misses)
            report.at_least(f"{manual}, {form}, its own section first", share, _TARGET)
        web.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MANUALS, default=[*MANUALS])
    parser.add_argument("--share", type=Path, default=Path("/usr/share"), help="where the packages unpack")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the indexes for the next run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keywords-only", action="store_true", help="use no model")
    parser.add_argument("--misses", action="store_true", help="print each miss")
    options, report = parser.parse_args(), Report()
    with ExitStack() as stack:
        homes = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for manual in options.only:
            if (folder := options.share / MANUALS[manual].folder).is_dir():
                measure(manual, folder, homes / manual, options, report)
            else:
                print(f"Debian's package {MANUALS[manual].package} is not installed")
    report.finish()
