"""Accuracy and CPU time of HTML to Markdown, beside rs-trafilatura and trafilatura, and how our cost scales.

The shipped scorer was trained on these pages. For its accuracy on unseen sites, which is the figure that
counts, run `python -m bench training`. rs-trafilatura has wheels for Python 3.12 only.

The corpora's own scorer compares each output with the labels. The extractors take turns on each page.
"""

import gc
import importlib
import re
import time
import tracemalloc
from collections import Counter, defaultdict
from collections.abc import Callable

from bench import corpora
from bench.report import Report

TARGETS = {"articles-dev": 0.965, "mixed-dev": 0.84}
PEERS = {
    "rs_trafilatura": lambda module, html, url: module.extract(html, url=url).main_content,
    "trafilatura": lambda module, html, url: module.extract(
        html, url=url, output_format="markdown", include_comments=False
    ),
}
MOST_GROWTH = 13
"""Ten times the page may cost this many times as much: linear, with room for noise and processor caches."""

Extractor = Callable[[str, str], str]


def extractors() -> dict[str, Extractor]:
    found: dict[str, Extractor] = {"trotline": corpora.our_markdown}
    for name, call in PEERS.items():
        try:
            module = importlib.import_module(name)
        except ImportError:
            print(f"{name} is not installed")
        else:
            found[name] = lambda html, url, call=call, module=module: call(module, html, url) or ""
    return found


def run(pages: list[dict], contestants: dict[str, Extractor], seconds: Counter) -> dict[str, dict]:
    texts = defaultdict(dict)
    # They take turns, so that a busy moment on the machine falls on all of them.
    for page in pages:
        for name, extract in contestants.items():
            started = time.process_time()
            text = extract(page["html"], corpora.address(page))
            seconds[name] += time.process_time() - started
            texts[name][page["id"]] = corpora.scoring.strip_markdown(text)
    return {name: corpora.scoring.score(pages, texts[name]) for name in contestants}


def cost(pages: list[dict], times: int) -> tuple[float, int]:
    """CPU seconds and peak traced bytes, summed over the pages with each one's body repeated."""
    seconds = peaks = 0
    for page in pages:
        head, body = re.split(r"(?i)(?=<body)", page["html"], maxsplit=1)
        html = head + body * times
        started = time.process_time()
        corpora.our_markdown(html, corpora.address(page))
        seconds += time.process_time() - started
        tracemalloc.start()
        corpora.our_markdown(html, corpora.address(page))
        peaks += tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return seconds, peaks


def main() -> None:
    pages = {name: corpora.read(name) for name in TARGETS}
    contestants, seconds, report = extractors(), Counter(), Report()
    run(pages["articles-dev"][:1], contestants, Counter())
    gc.freeze()
    for corpus, target in TARGETS.items():
        scores = run(pages[corpus], contestants, seconds)
        print(f"{corpus:16}" + "".join(f"{name:>16}" for name in scores))
        for kind in scores["trotline"]:
            print(f"  {kind:14}" + "".join(f"{each[kind].f1:16.3f}" for each in scores.values()))
        report.at_least(f"F1 on training pages, {corpus}", scores["trotline"]["overall"].f1, target)
    count = sum(map(len, pages.values()))
    print(f"{'CPU ms a page':16}" + "".join(f"{1000 * each / count:16.1f}" for each in seconds.values()))
    ratio = seconds["trotline"] / (seconds["rs_trafilatura"] or float("nan"))
    report.at_most("CPU time, ours over rs-trafilatura's", ratio, 0.4)
    sample = [page for page in pages["mixed-dev"][::30] if "<body" in page["html"]]
    usual, large = cost(sample, 1), cost(sample, 10)
    report.at_most("CPU time for ten times the page", large[0] / usual[0], MOST_GROWTH)
    report.at_most("memory for ten times the page", large[1] / usual[1], MOST_GROWTH)
    report.finish()


if __name__ == "__main__":
    main()
