"""How well the ranker does on the retrieval sets, beside BM25 in the same run. It takes names of sets.

The weights were chosen on Cranfield, so it is also scored by folds: each with the weights best on the others.

ToolE is a seeded sample of 1,000 queries, and tools are ranked as if they were search results. The shipped
weights are a compromise between the sets.
"""

import math
import random
import sys
import tempfile
from collections.abc import Sequence
from itertools import product
from statistics import mean

import numpy as np
import trio

from bench.report import Report
from bench.retrieval_data import corpus, queries
from tests.support.app import app
from tests.support.model import with_model
from trotline.ranking.bm25 import bm25
from trotline.ranking.mixing import Weights, contenders, leaders, match_keywords, mix, smooth
from trotline.ranking.ranker import Ranker
from trotline.ranking.terms import terms

SETS = ("toole", "livemcp", "livemcp steps", "xquad-en", "xquad-de", "xquad-zh", "cranfield")
MEASURES = ("recall@5", "nDCG@10")
TARGETS = {("cranfield", "nDCG@10"): 0.47, ("toole", "recall@5"): 0.77}
FOLDS = 5
BY_FOLDS = 0.47
GRID = [Weights(*each) for each in product((0.2, 0.4, 0.6), (0, 0.2, 0.4, 0.6), (0, 0.5, 1))]


def judge(scores: Sequence[float], rows: list[dict], query: dict) -> tuple[float, float]:
    best = [rows[n]["id"] for n in sorted(range(len(rows)), key=lambda n: -scores[n])[:10] if scores[n] > 0]
    groups = query.get("groups") or [[each] for each in query["relevant"]]
    ranks = [min(found) for group in groups if (found := [n for n, i in enumerate(best) if i in group])]
    ideal = sum(1 / math.log2(n + 2) for n in range(min(len(groups), 10)))
    return sum(rank < 5 for rank in ranks) / len(groups), sum(1 / math.log2(r + 2) for r in ranks) / ideal


async def measure(ranker: Ranker, name: str, report: Report) -> None:
    folder, _, field = name.partition(" ")
    language, rows, asked = folder.partition("-")[2], corpus(folder), queries(folder)
    texts = [f"{row['title']} {row['text']}" for row in rows]
    documents = [terms(text, language) for text in texts]
    ours, plain = [], []
    for query in random.Random(0).sample(asked, min(len(asked), 1000)):
        text = " ".join(query[field]) if field else query["text"]
        ours.append(judge((await ranker.rank(text, texts, wait=900)).scores, rows, query))
        plain.append(judge(bm25(terms(text, language), documents), rows, query))
    for n, what in enumerate(MEASURES):
        value = mean(each[n] for each in ours)
        report.at_least(f"{name}, {what}, against BM25", value, mean(each[n] for each in plain))
        if target := TARGETS.get((name, what)):
            report.at_least(f"{name}, {what}", value, target)


async def unit_vectors(ranker: Ranker, texts: list[str]) -> np.ndarray:
    vectors = np.array([np.frombuffer(each, np.int8) for each in await ranker.embed(texts)], np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def scores_with(
    weights: Weights, keyword: list[float], cosines: list[float], pairs: np.ndarray
) -> list[float]:
    """`Ranker.rank`'s steps, on vectors that are at hand."""
    echoes = sum(share * pairs[n] for n, share in leaders(keyword, cosines, weights).items())
    scores = mix(keyword, cosines, echoes.tolist(), weights)
    best = contenders(scores, cosines)
    return smooth(scores, best, pairs[np.ix_(best, best)].tolist(), weights)


async def measure_by_folds(ranker: Ranker, name: str, report: Report) -> None:
    rows, asked = corpus(name), queries(name)
    texts = [f"{row['title']} {row['text']}" for row in rows]
    documents = await unit_vectors(ranker, texts)
    pairs, table = documents @ documents.T, []
    for query, vector in zip(
        asked, await unit_vectors(ranker, [each["text"] for each in asked]), strict=True
    ):
        given = match_keywords(query["text"], texts).scores, (documents @ vector).tolist(), pairs
        table.append([judge(scores_with(weights, *given), rows, query)[1] for weights in GRID])
    gains, folds, held_out = np.array(table), np.arange(len(asked)) % FOLDS, []
    for fold in range(FOLDS):
        chosen = gains[folds != fold].mean(axis=0).argmax()
        held_out += gains[folds == fold, chosen].tolist()
        print(f"{name}, fold {fold + 1}: {GRID[chosen]}")
    report.at_least(f"{name}, nDCG@10 by {FOLDS} folds", mean(held_out), BY_FOLDS)


async def measure_all(names: Sequence[str], report: Report) -> None:
    with tempfile.TemporaryDirectory() as home:
        async with app(with_model(), home=home) as services:
            await services.ranker.describe()
            for name in names:
                await measure(services.ranker, name, report)
            if "cranfield" in names:
                await measure_by_folds(services.ranker, "cranfield", report)


def main() -> None:
    trio.run(measure_all, sys.argv[1:] or SETS, report := Report())
    report.finish()


if __name__ == "__main__":
    main()
