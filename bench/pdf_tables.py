"""How well the tables in labelled PDFs survive extraction, by the scorer that comes with them.

The scorer checks which cells are neighbours.
"""

import argparse
import json
import runpy
from pathlib import Path
from statistics import fmean

from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.failures import Failure

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "documents"


def our_markdown(path: Path) -> str:
    """A document that we refuse scores as an empty extraction."""
    try:
        return extract(
            path.read_bytes(), "application/pdf", f"https://example.com/{path.name}", Options()
        ).markdown
    except Failure:
        return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worst", type=int, default=10, help="list this many of the lowest scores")
    worst = parser.parse_args().worst
    if not FOLDER.exists():
        raise SystemExit("This needs the labelled PDFs in ../shared/documents.")
    score = runpy.run_path(str(FOLDER / "score.py"))["score"]
    scores = {
        path.stem: score(our_markdown(path), json.loads(path.with_suffix(".json").read_bytes()))
        for path in sorted(FOLDER.glob("tables/*.pdf"))
    }
    mean = tuple(map(fmean, zip(*scores.values(), strict=True)))
    for name, (f1, precision, recall) in [
        *sorted(scores.items(), key=lambda s: s[1])[:worst],
        ("mean", mean),
    ]:
        print(f"{name:8} F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}")


if __name__ == "__main__":
    main()
