"""`ai_search` with no language model, on a loopback web made from XQuAD.

Each article has its own host, and a stand-in SearXNG ranks them by BM25. It asks 300 seeded questions in
English and 100 in each other language, at 1,000 tokens, and fewer where the answer is removed. Each of five
timed calls reads five new hosts that take a second to answer, and a sixth that hangs.
"""

import html
import json
import random
import re
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median

from bench.driver import drive
from bench.report import Report
from bench.retrieval_data import corpus, queries
from tests.support.model import with_model
from tests.support.web import Web
from trotline.paging.tokens import estimate_tokens
from trotline.ranking.bm25 import bm25
from trotline.ranking.terms import terms

BUDGET = 1000
ROUND_TRIP = 0.1
NO_MODELS = {"TROTLINE_EMBEDDING_MODEL": "none", "TROTLINE_RERANK_MODEL": "none"}
QUOTATION = re.compile(r"(?m)^“(.*)” \[(\d+)\]$")


class Encyclopedia:
    """One page for each article, each on its own host, and a SearXNG that ranks them by BM25."""

    def __init__(self, web: Web, language: str, asked_in: str = "") -> None:
        self.language, self.withheld, self.web = language, "", web
        # The engine understands a question in another language, as the large ones do.
        own = {each["id"]: each["text"] for each in queries(f"xquad-{language}")}
        asked = queries(f"xquad-{asked_in}") if asked_in else []
        self.translations = {" ".join(each["text"].split()): own[each["id"]] for each in asked}
        self.paragraphs, self.url_of, self.text_of, titles = defaultdict(list), {}, {}, {}
        for row in corpus(f"xquad-{language}"):
            number = titles.setdefault(row["title"], len(titles))
            self.url_of[row["id"]] = url = f"https://site{number}.example/article"
            self.paragraphs[url].append(row["text"])
            self.text_of[row["id"]] = row["text"]
        self.titles = dict(zip(self.paragraphs, titles, strict=True))
        self.texts = {url: " ".join(" ".join(texts).split()) for url, texts in self.paragraphs.items()}
        self.terms = [terms(f"{self.titles[url]} {text}", language) for url, text in self.texts.items()]
        for url in self.texts:
            web.serve(url.removeprefix("https://"), self.page(url))
        web.serve("searx.example/search", self.search)

    def page(self, url: str, without: str = "") -> str:
        title = html.escape(self.titles[url])
        body = "".join(f"<p>{html.escape(text)}</p>" for text in self.paragraphs[url] if text != without)
        return (
            f"<!doctype html><html lang={self.language}><title>{title}</title><nav><a href=/>Home</a></nav>"
            f"<article><h1>{title}</h1>{body}</article><footer>Privacy</footer>"
        )

    def serve_without_answer(self, question: dict, place: str) -> None:
        """From now on the only hit is the question's article, less the paragraph that answers it."""
        paragraph = question["relevant"][0]
        url = self.url_of[paragraph]
        link = self.web.serve(place, self.page(url, without=self.text_of[paragraph]))
        hit = {"url": link, "title": self.titles[url], "content": question["text"]}
        self.web.serve("searx.example/search", {"results": [hit]})

    def search(self, visit) -> None:
        query = visit.seen.query["q"]
        asked = terms(self.translations.get(query, query), self.language)
        ranked = sorted(zip(bm25(asked, self.terms), self.texts, strict=True), reverse=True)
        urls = [url for score, url in ranked if score and url != self.withheld][:10]
        visit.reply({"results": [self.hit(url, set(asked)) for url in urls]})

    def hit(self, url: str, asked: set[str]) -> dict:
        best = max(self.paragraphs[url], key=lambda text: len(asked.intersection(terms(text, self.language))))
        return {"url": url, "title": self.titles[url], "content": best}


def degraded(answer: dict) -> bool:
    return bool(re.search("keywords|in time|reranked", str(answer.get("notes"))))


@contextmanager
def server(language: str, models: str = "both", asked_in: str = "", *, warm: bool = True):
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        site = Encyclopedia(web, language, asked_in)
        chosen = {"rerank": models != "sentence", "multilingual": models == "multilingual"}
        env = web.as_proxy | (NO_MODELS if models == "none" else with_model(**chosen))
        env |= {"SEARXNG_URL": "https://searx.example", "TROTLINE_LLM_MODEL": ""}
        with drive([sys.executable, "-m", "trotline", "serve"], env) as driver:
            for _ in range(20):  # until the models have loaded
                question = queries(f"xquad-{language}")[0]["text"]
                if not warm or not degraded(driver.call("ai_search", query=question)["structuredContent"]):
                    break
                time.sleep(0.5)
            else:
                raise SystemExit("The models did not load.")
            yield web, site, driver


def accuracy(report: Report, languages: str, size: int, models: str = "both") -> None:
    """The verdict was fitted on other questions than those of `en:300`, `de:100` and `zh:100`.

    The server has just started, so the first calls count like the others.
    """
    asked_in, _, language = languages.rpartition("-")
    sample = random.Random(0).sample(queries(f"xquad-{asked_in or language}"), size)
    answers = {each["id"]: each["answers"] for each in queries(f"xquad-{language}")}
    name = languages if models == "both" else f"{languages}, models: {models}"
    right, quoted, costs, doubted, admitted, noticed, late = [], [], [], [], [], [], 0
    with server(language, models, asked_in, warm=False) as (_, site, driver):
        for question in sample:
            result = driver.call("ai_search", query=question["text"], max_tokens=BUDGET)
            answer = result.get("structuredContent") or {"answer": "", "answered": False}
            found = QUOTATION.findall(answer["answer"])
            right.append(any(wanted in text for wanted in answers[question["id"]] for text, _ in found))
            for text, number in found:
                page = site.texts[answer["citations"][int(number) - 1]["url"].partition("#")[0]]
                quoted += (run in page for run in text.split("” … “"))
            costs.append(estimate_tokens(result["content"][0]["text"]))
            doubted.append(not answer["answered"])
            late += "in time" in str(answer.get("notes"))
        for question in sample[:100]:
            site.withheld = site.url_of[question["relevant"][0]]
            result = driver.call("ai_search", query=question["text"], max_tokens=BUDGET, time_range="year")
            admitted += [not result["structuredContent"]["answered"]] if "structuredContent" in result else []
        for n, question in enumerate(sample[-50:]):
            site.serve_without_answer(question, f"cut{n}.example/article")
            result = driver.call("ai_search", query=question["text"], max_tokens=BUDGET, time_range="month")
            noticed.append(not result["structuredContent"]["answered"])
    report.at_least(f"{name}: right answer, of {size}", mean(right), 0.9)
    report.at_least(f"{name}: quotations found in their page, of {len(quoted)}", mean(quoted), 1)
    report.at_most(f"{name}: tokens of the longest result", max(costs), BUDGET)
    report.at_most(f"{name}: called unanswered, of {size}", mean(doubted), 0.08)
    report.at_least(
        f"{name}: called unanswered without the article, of {len(admitted)}", mean(admitted), 0.85
    )
    print(f"{name}: called unanswered, of the first {len(doubted[:50])}: {sum(doubted[:50])}")
    print(f"{name}: calls for which a model was late: {late}")
    print(f"{name}: called unanswered with the article but not the paragraph: {mean(noticed):.3f}")
    print(f"{name}: quotations in an answer: {len(quoted) / size:.1f}; tokens: {mean(costs):.0f}")


def latency(report: Report, calls: int = 5) -> None:
    """Each call has six new hosts, so each needs a TLS handshake and a robots.txt. The first hit hangs."""

    def after(seconds: float, body: str):
        return lambda visit: visit.hang(seconds) or visit.reply(body)

    seconds = []
    with server("en") as (web, site, driver):
        for call, question in enumerate(random.Random(2).sample(queries("xquad-en"), calls)):
            own = site.url_of[question["relevant"][0]]
            hits = []
            for n, url in enumerate([own, own, *[url for url in site.texts if url != own][:4]]):
                host = f"slow{call}-{n}.example"
                web.serve(f"{host}/robots.txt", after(ROUND_TRIP, "User-agent: *\nDisallow: /private"))
                link = web.serve(f"{host}/article", after(1 if n else 60, site.page(url)))
                hits.append({"url": link, "title": site.titles[url], "content": question["text"]})
            web.serve("searx.example/search", {"results": hits})
            started = time.perf_counter()
            answer = driver.call("ai_search", query=question["text"])["structuredContent"]
            seconds.append(time.perf_counter() - started)
            if len(answer["sources_used"]) != 5 or degraded(answer):
                raise SystemExit(f"The call did not use five sources and both models: {answer}")
    print(f"median seconds with five slow sources and one that hangs: {median(seconds):.2f}")
    report.at_most(f"seconds of the slowest of {calls} such calls", max(seconds), 2)


def cancellation(report: Report) -> None:
    """Cancels a call while each of its six pages hangs."""
    waiting = set()

    def hang(visit) -> None:
        waiting.add(visit)
        visit.hang()

    def seconds_until(happened) -> float:
        started = time.perf_counter()
        while not happened() and time.perf_counter() < started + 10:
            time.sleep(0.001)
        return time.perf_counter() - started

    with server("en") as (web, _, driver):
        links = [web.serve(f"stuck{n}.example/article", hang) for n in range(6)]
        hits = [{"url": link, "title": "Tides", "content": "High tides"} for link in links]
        web.serve("searx.example/search", {"results": hits})
        call = {"name": "ai_search", "arguments": {"query": "high tides"}}
        message = {"jsonrpc": "2.0", "id": "doomed", "method": "tools/call", "params": call}
        driver.process.stdin.write(json.dumps(message).encode() + b"\n")
        driver.process.stdin.flush()
        seconds_until(lambda: len(waiting) == len(links))
        report.at_least("connections open before cancelling", len(waiting & web.open_connections), len(links))
        driver.send("notifications/cancelled", {"requestId": "doomed"}, notification=True)
        seconds = seconds_until(lambda: not waiting & web.open_connections)
        left = len(waiting & web.open_connections)
        report.at_most(f"connections open {seconds * 1000:.0f} ms later", left, 0)


def main() -> None:
    """Takes parts to run, such as `en:300 latency`. `en:300:sentence` has one model, `en:300:none` none.

    `de-en:100:multilingual` puts German questions to English pages, with the multilingual models.
    """
    report = Report()
    for part in sys.argv[1:] or ("en:300", "en:300:none", "de:100", "zh:100", "latency", "cancellation"):
        if ":" in part:
            language, size, *models = part.split(":")
            accuracy(report, language, int(size), *models)
        else:
            {"latency": latency, "cancellation": cancellation}[part](report)
    report.finish()


if __name__ == "__main__":
    main()
