"""How often an XQuAD answer survives `read_url` at 500 tokens, and how well keywords rank.

Each language's 240 paragraphs are joined into one page, and each of 793 questions is passed as `query`. The
answer must appear verbatim in the result.
"""

import html
import math
import sys
import tempfile
from pathlib import Path
from statistics import mean

from bench.driver import drive
from bench.report import Report
from bench.retrieval_data import corpus, queries
from tests.support.web import Web
from trotline.ranking.bm25 import bm25
from trotline.ranking.terms import terms

BUDGET = 500
# Recall@5 and nDCG@10 of BM25 with stems, camelCase splitting and bigrams, as published with the data.
BASELINES = {
    "livemcp": (0.267, 0.275),
    "livemcp steps": (0.558, 0.554),
    "toole": (0.528, 0.461),
    "cranfield": (0.280, 0.386),
    "xquad-en": (0.995, 0.971),
    "xquad-de": (0.976, 0.943),
    "xquad-zh": (0.992, 0.966),
}


def survival(language: str) -> tuple[float, float]:
    """The share of results that hold an answer verbatim, and that hold it in the right paragraph's words."""
    paragraphs = {row["id"]: row["text"] for row in corpus(f"xquad-{language}")}
    body = "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs.values())
    page = f"<!doctype html><html lang={language}><title>XQuAD</title><body><article>{body}</article>"
    command = [sys.executable, "-m", "trotline", "serve", "--allow-private"]
    anywhere, in_place = [], []
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web, drive(command) as server:
        url = web.serve("/xquad", page)
        for question in queries(f"xquad-{language}"):
            result = server.call("read_url", url=url, query=question["text"], max_tokens=BUDGET)
            text = result["content"][0]["text"].partition("Markdown Content:\n")[2].replace("\\", "")
            source = _squeezed(paragraphs[question["relevant"][0]])
            answers = [_squeezed(answer) for answer in question["answers"]]
            holding = [b for b in map(_squeezed, text.split("\n\n")) if any(a in b for a in answers)]
            anywhere.append(bool(holding))
            in_place.append(any(block in source for block in holding))
    return mean(anywhere), mean(in_place)


def ranking(name: str) -> tuple[float, float]:
    folder, _, field = name.partition(" ")
    language, rows = folder.partition("-")[2], corpus(folder)
    documents = [terms(f"{row['title']} {row['text']}", language) for row in rows]
    lengths, distinct = [len(each) for each in documents], [set(each) for each in documents]
    recalls, gains = [], []
    for query in queries(folder):
        wanted = terms(" ".join(query[field]) if field else query["text"], language)
        sharing = [n for n, each in enumerate(distinct) if not each.isdisjoint(wanted)]
        scores = bm25(wanted, documents, lengths)
        best = [rows[n]["id"] for n in sorted(sharing, key=lambda n: -scores[n])[:10]]
        groups = query.get("groups") or [[each] for each in query["relevant"]]
        ranks = [min(found) for group in groups if (found := [n for n, i in enumerate(best) if i in group])]
        ideal = sum(1 / math.log2(n + 2) for n in range(min(len(groups), 10)))
        recalls.append(sum(rank < 5 for rank in ranks) / len(groups))
        gains.append(sum(1 / math.log2(rank + 2) for rank in ranks) / ideal)
    return mean(recalls), mean(gains)


def _squeezed(text: str) -> str:
    return "".join(text.replace("\ufeff", "").replace("\u200b", "").split())


def main() -> None:
    """Measures survival, or with `--ranking` the ranking."""
    report = Report()
    if "--ranking" in sys.argv:
        for name, (least_recall, least_gain) in BASELINES.items():
            recall, gain = ranking(name)
            report.at_least(f"{name}, recall@5", round(recall, 3), least_recall)
            report.at_least(f"{name}, nDCG@10", round(gain, 3), least_gain)
    else:
        for language in ("en", "de", "zh"):
            anywhere, in_place = survival(language)
            report.at_least(f"{language}, answers that survive", anywhere, 0.95)
            print(f"{language}, answers that survive within their own paragraph: {in_place:.4g}")
    report.finish()


if __name__ == "__main__":
    main()
