"""Fits the hint weights and the two rounds of trees."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy import optimize, sparse, special

from trotline.extract.html.main_content.context import context_rows
from trotline.extract.html.main_content.features import Survey
from trotline.extract.html.main_content.hints import read_label
from trotline.extract.html.main_content.layout import HEADINGS, Layout
from trotline.extract.html.main_content.model import HOPELESS, Model, Split, Weights, damping
from trotline.extract.html.main_content.page_kind import Kinds

FOLDS = 5
KINDS = Kinds._fields
FEWEST_SITES = {"outer": 10, "inner": 10, "words": 25, "headings": 12, "kinds": 8}
"""A word must be this widespread to get a weight, so that no site's own words are learned."""
PENALTY = 1.5
TREES = {
    "objective": "cross_entropy",
    "min_data_in_leaf": 20,
    "min_sum_hessian_in_leaf": 3,
    "max_depth": 9,
    "max_bin": 63,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
FIRST = {
    "num_iterations": 70,
    "learning_rate": 0.13,
    "num_leaves": 40,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
}
SECOND = FIRST | {"num_iterations": 60, "num_leaves": 24, "lambda_l2": 30, "extra_trees": True}
RECORDS = SECOND | {
    "num_iterations": 80,
    "learning_rate": 0.11,
    "feature_fraction": 0.25,
    "min_data_in_leaf": 40,
}


@dataclass
class Example:
    site: str
    fold: int
    kind: str | None
    layout: Layout
    page: Survey
    labels: np.ndarray
    weights: np.ndarray


def fit(examples: list[Example]) -> list[Weights]:
    """A model for each fold, fitted without that fold's sites, and last a model fitted on all.

    Each step learns from what the step before it says about sites which that step did not see.
    """
    folds = np.concatenate([np.full(len(each.labels), each.fold) for each in examples])
    labels = np.concatenate([each.labels for each in examples])
    weights = np.concatenate([each.weights for each in examples])
    models = _fit_hints(examples, folds, labels, weights)
    for fold, model in enumerate(models):
        model.kinds = _fit_kinds([each for each in examples if each.kind and each.fold != fold])
    hinters = [Model(each) for each in models]
    rows = np.vstack([_first_rows(each, hinters[each.fold]) for each in examples])
    softened = weights**0.7
    forests, chances = _fit_trees(rows, folds, labels, softened / softened.mean(), FIRST)
    has_records = np.concatenate([np.full(len(each.labels), each.kind in KINDS[3:]) for each in examples])
    leaning = weights**0.85 / (weights**0.85).mean() * np.where(has_records, 1, 0.15)
    for model, forest in zip(models, _fit_trees(rows, folds, labels, leaning, RECORDS)[0], strict=True):
        model.records = forest
    by_page = np.split(chances, np.cumsum([len(each.labels) for each in examples])[:-1])
    context = np.vstack(
        [
            np.array(context_rows(each.layout, each.page, own.tolist(), range(len(own))), dtype=np.float32)
            for each, own in zip(examples, by_page, strict=True)
        ]
    )
    is_prose = [np.full(len(each.labels), each.kind in (None, *KINDS[:2])) for each in examples]
    weights = weights / weights.mean() * np.where(np.concatenate(is_prose), 1, 0.02)
    wanted = chances >= HOPELESS
    rows = np.hstack([rows, context])[wanted]
    seconds, _ = _fit_trees(rows, folds[wanted], labels[wanted], weights[wanted], SECOND)
    for model, first, second in zip(models, forests, seconds, strict=True):
        model.first, model.second = first, second
    return models


def _first_rows(example: Example, model: Model) -> np.ndarray:
    hints = model.hint_rows(example.layout, example.page, model.kinds(example.page))
    return np.hstack([example.page.rows, hints], dtype=np.float32)


def _fit_trees(rows, folds, labels, weights, settings) -> tuple[list[list], np.ndarray]:
    forests, chances = [], np.zeros(len(labels))
    for fold in range(FOLDS + 1):
        seen = folds != fold
        booster = lightgbm.train(
            TREES | settings, lightgbm.Dataset(rows[seen], labels[seen], weight=weights[seen])
        )
        forests.append([_export(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]])
        if fold < FOLDS:
            chances[~seen] = booster.predict(rows[~seen], num_threads=1)
    return forests, chances


def _export(node: dict) -> Split | float:
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    threshold = float(f"{node['threshold']:.5g}")
    return Split(node["split_feature"], threshold, _export(node["left_child"]), _export(node["right_child"]))


def _fit_hints(examples, folds, labels, weights) -> list[Weights]:
    """A logistic regression whose partial sums are what `Model.hint_rows` computes."""
    columns: dict[tuple[str, str], int] = {}
    sites = defaultdict(set)
    values, places, ends = [], [], [0]
    for example in examples:
        for terms in _hint_terms(example):
            for term in terms:
                sites[term].add(example.site)
                places.append(columns.setdefault(term, len(columns)))
            values += terms.values()
            ends.append(len(places))
    terms = [term for term in columns if len(sites[term]) >= FEWEST_SITES[term[0]]]
    matrix = sparse.csr_matrix((values, places, ends))[:, [columns[term] for term in terms]]
    # Length is the trees' business: with it in the regression, the words need not stand in for it.
    sizes = np.log(np.concatenate([each.page.sizes for each in examples]))
    matrix = sparse.hstack([matrix, np.c_[sizes - 4, np.ones(len(sizes))] * 5]).tocsr()
    models = []
    for fold in range(FOLDS + 1):
        seen = folds != fold
        solution = _regress(matrix[seen], labels[seen], weights[seen])
        model = Weights({}, {}, {}, {})
        for (kind, word), value in sorted(zip(terms, solution.tolist(), strict=False)):
            if abs(value) >= 0.01:
                getattr(model, kind)[word] = round(value, 2)
        models.append(model)
    return models


def _hint_terms(example: Example):
    layout, page = example.layout, example.page
    names = [[name for label in labels for name in read_label(label)[0]] for labels in page.box_labels]
    outers = [{} for _ in layout.boxes]
    for index in reversed(range(len(layout.boxes))):
        outer = outers[index] = dict(outers[layout.boxes[index].parent])
        if strength := damping(page.box_shares[index]):
            for name in names[index]:
                outer["outer", name] = outer.get(("outer", name), 0) + strength
    heading = Counter()
    for passage, lead, words in zip(layout.passages, page.lead_labels, page.words, strict=True):
        if passage.tag in HEADINGS:
            heading = Counter(("headings", word) for word in words)
        inner = Counter(("inner", name) for name in (*names[passage.box], *read_label(lead)[0]))
        yield {**outers[passage.box], **inner, **heading, **Counter(("words", word) for word in words)}


def _fit_kinds(examples: list[Example]) -> dict[str, list[float]]:
    """A softmax regression from a page's clues to its kind."""
    sites = Counter(clue for clue, _ in {(clue, each.site) for each in examples for clue in each.page.clues})
    clues = sorted(clue for clue, count in sites.items() if count >= FEWEST_SITES["kinds"])
    matrix = sparse.csr_matrix([[each.page.clues.get(clue, 0) for clue in clues] for each in examples])
    truth = np.eye(len(KINDS))[[KINDS.index(each.kind) for each in examples]]

    def loss(flat):
        solution = flat.reshape(-1, len(KINDS))
        logs = special.log_softmax(matrix @ solution, axis=1)
        return flat @ flat / 2 - (truth * logs).sum(), (matrix.T @ (np.exp(logs) - truth) + solution).ravel()

    flat = optimize.minimize(loss, np.zeros(len(clues) * len(KINDS)), jac=True, method="L-BFGS-B").x
    rows = flat.reshape(-1, len(KINDS)).round(2).tolist()
    return {clue: row for clue, row in zip(clues, rows, strict=True) if max(map(abs, row)) >= 0.08}


def _regress(matrix, labels, weights) -> np.ndarray:
    def loss(solution):
        logits = matrix @ solution
        value = weights @ (np.logaddexp(0, logits) - labels * logits) + PENALTY * solution @ solution
        return value, matrix.T @ (weights * (special.expit(logits) - labels)) + 2 * PENALTY * solution

    start = np.zeros(matrix.shape[1])
    return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 50}).x
