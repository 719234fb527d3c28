"""Trains the main-content scorer, and scores the final Markdown on sites that each model did not see.

python -m bench training [--write]

With --write, the model that was fitted on all pages replaces the shipped one.

The sites are split into five folds. Retraining with other settings moves the overall scores by about 0.003.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import msgspec

from bench import corpora
from bench.report import Report
from bench.training.examples import examples_of, fold_of
from bench.training.fit import fit
from trotline.extract.html.main_content import choose
from trotline.extract.html.main_content.model import Model

PAGE_WEIGHTS = {"articles-dev": 2.0, "mixed-dev": 1.0, "structure-dev": 0.5}
TARGETS = {
    "articles-dev": {"overall": 0.972},
    "mixed-dev": {"overall": 0.87, "product": 0.78, "collection": 0.78, "listing": 0.82},
}


def held_out_texts(pages: list[dict], models: list[Model]) -> dict[str, str]:
    texts = {}
    for page in pages:
        with patch.object(choose, "shipped_model", lambda page=page: models[fold_of(page)]):
            markdown = corpora.our_markdown(page["html"], corpora.address(page))
        texts[page["id"]] = corpora.scoring.strip_markdown(markdown)
    return texts


def main() -> None:
    pages = {name: corpora.read(name) for name in PAGE_WEIGHTS}
    examples = [
        each for name in pages for page in pages[name] for each in examples_of(page, PAGE_WEIGHTS[name])
    ]
    *held_out, final = fit(examples)
    if "--write" in sys.argv:
        Path(choose.__file__).with_name("weights.json").write_bytes(msgspec.json.encode(final) + b"\n")
    models, report = [Model(each) for each in held_out], Report()
    for name in pages:
        scores = corpora.scoring.score(pages[name], held_out_texts(pages[name], models))
        for kind, score in scores.items():
            print(f"{name:14}{kind:14} P {score.precision:.3f}  R {score.recall:.3f}  F1 {score.f1:.3f}")
        for kind, target in TARGETS.get(name, {}).items():
            report.at_least(f"F1 on unseen sites, {name}, {kind}", scores[kind].f1, target)
    report.finish()


if __name__ == "__main__":
    main()
