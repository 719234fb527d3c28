"""Reading order, tables and headings of one-page PDFs, by opendataloader-bench's own evaluator.

It takes the command that runs that evaluator, and leaves out our marker lines. The rules were chosen on the
odd-numbered files of the 100, so the figures are from the others. Two of their 17 pages with tables score
zero, since most of those tables' words are missing from the text that we read.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from bench.pdf_tables import FOLDER, our_markdown
from bench.report import Report

LAYOUT = FOLDER / "layout"
MARKER = re.compile(r"(?m)^\[(?:Page|Figure|Picture|Formula)\b.*\]$")
HALVES = {"tuning": 1, "held-out": 0}
"""Rules are chosen on the files with odd numbers."""
TARGETS = {"overall": 0.90, "teds": 0.88, "mhs": 0.84}
NAMES = {"overall": "overall", "nid": "reading order", "teds": "tables", "mhs": "headings"}


def evaluated(evaluator: str, half: str, folder: Path) -> dict:
    truth, ours = folder / "truth", folder / "ours" / "markdown"
    truth.mkdir(parents=True, exist_ok=True)
    ours.mkdir(parents=True, exist_ok=True)
    for path in sorted(LAYOUT.glob("pdfs/*.pdf")):
        if int(path.stem) % 2 == HALVES[half]:
            name = f"{path.stem}.md"
            (truth / name).write_bytes((LAYOUT / "ground-truth" / name).read_bytes())
            (ours / name).write_text(MARKER.sub("", our_markdown(path)), encoding="utf-8")
    options = ["--ground-truth-dir", truth, "--prediction-root", folder, "--engine", "ours"]
    subprocess.run(
        [*shlex.split(evaluator), *options, "--log-level", "ERROR"], check=True, capture_output=True
    )
    return json.loads((folder / "ours" / "evaluation.json").read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evaluator", help="the command that runs it, such as 'python src/evaluator.py'")
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--worst", type=int, default=0, help="list this many of the lowest scores")
    parser.add_argument("--keep", type=Path, help="leave our Markdown and the truth in this folder")
    options = parser.parse_args()
    if not LAYOUT.exists():
        raise SystemExit("This needs the PDFs in ../shared/documents/layout.")
    with tempfile.TemporaryDirectory() as scratch:
        result = evaluated(options.evaluator, options.half, (options.keep or Path(scratch)).resolve())
    for each in sorted(result["documents"], key=lambda each: each["scores"]["overall"] or 0)[: options.worst]:
        scores = {NAMES[key]: score for key in NAMES if (score := each["scores"][key]) is not None}
        print(each["document_id"], *(f" {name} {score:.3f}" for name, score in scores.items()))
    means, report = result["metrics"]["score"], Report()
    print(", ".join(f"{name} {means[f'{key}_mean']:.4f}" for key, name in NAMES.items()))
    for key, target in TARGETS.items():
        report.at_least(NAMES[key], means[f"{key}_mean"], target)
    report.finish()
