"""German and Chinese questions to English pages, through `search_site`. It takes `notes` or `de:200`.

Each XQuAD article is one page of a site. `notes` has the default models, and the others the multilingual
ones. Nothing was tuned on the first 300 questions of the seeded order.
"""

import html
import random
import subprocess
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
from bench.site import KEYWORDS_ONLY, SERVE, TROTLINE
from tests.support.model import with_model
from tests.support.web import Web

TARGETS = {"de": 0.7, "zh": 0.6, "en": 0.9}
NOTE = "multilingual setting"


def sample(language: str, size: int) -> list[dict]:
    return random.Random(0).sample(queries(f"xquad-{language}"), 300)[:size]


@contextmanager
def indexed_site(language: str, models: dict):
    """Gives a function that searches it, on a server that has just started."""
    articles = defaultdict(str)
    for row in corpus(f"xquad-{language}"):
        articles[html.escape(row["title"])] += f"<p>{html.escape(row['text'])}</p>"
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        for n, (title, body) in enumerate(articles.items()):
            web.serve(f"/{n}", f"<meta charset=utf-8><title>{title}</title><article><h1>{title}</h1>{body}")
        web.serve("/", " ".join(f"<a href=/{n}>{n}</a>" for n in range(len(articles))))
        env = models | {"TROTLINE_HOME": folder}
        command = ["env", *(f"{name}={value}" for name, value in env.items()), *TROTLINE, "index", web.base]
        subprocess.run(command, check=True, capture_output=True)
        with drive(SERVE, env) as server:
            yield lambda query: server.call("search_site", url=web.base, query=query)["structuredContent"]


def words(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def accuracy(report: Report, parts: list[str]) -> None:
    """A result is right if it is from the question's paragraph and has the English answer."""
    paragraphs = {row["id"]: words(row["text"]) for row in corpus("xquad-en")}
    english = {each["id"]: each for each in queries("xquad-en")}

    def is_right(result: dict, question: dict) -> bool:
        paragraph, own = paragraphs[question["relevant"][0]], english[question["id"]]
        shared = [part for part in map(words, result["text"].split("\n\n")) if part in paragraph]
        return any(words(answer) in part for answer in own["answers"] for part in shared)

    with indexed_site("en", with_model(multilingual=True)) as search:
        for language, size in (part.split(":") for part in parts):
            first, five, seconds, late = [], [], [], 0
            for question in sample(language, int(size)):
                started = time.perf_counter()
                answer = search(question["text"])
                seconds.append(time.perf_counter() - started)
                right = [is_right(each, question) for each in answer["results"]]
                first.append(right[:1] == [True])
                five.append(any(right))
                late += any(sign in str(answer.get("notes")).lower() for sign in ("in time", "ask again"))
            report.at_least(f"{language}: the right passage first, of {size}", mean(first), TARGETS[language])
            print(f"{language}: among the results {mean(five):.3f}; {median(seconds):.2f} s; {late} late")


def notes(report: Report) -> None:
    """The note does not depend on the English models, so they are left off."""
    for written in TARGETS:
        with indexed_site(written, KEYWORDS_ONLY) as search:
            for asked in TARGETS:
                noted = mean(NOTE in str(search(each["text"]).get("notes")) for each in sample(asked, 300))
                check, target = (report.at_most, 0) if asked == written else (report.at_least, 0.9)
                check(f"{asked} questions to {written} pages that get the note, of 300", noted, target)
            names = {each["answers"][0] for each in sample("en", 300) + sample("de", 300)}
            names = {each for each in names if each[0].isupper() and len(each.split()) <= 4}
            noted = mean(NOTE in str(search(each).get("notes")) for each in names)
            report.at_most(f"names and terms to {written} pages that get it, of {len(names)}", noted, 0)


def main() -> None:
    report, parts = Report(), sys.argv[1:] or ["notes", "de:200", "zh:200", "en:60"]
    if "notes" in parts:
        notes(report)
    if sized := [part for part in parts if part != "notes"]:
        accuracy(report, sized)
    report.finish()


if __name__ == "__main__":
    main()
