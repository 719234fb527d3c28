"""MiniWoB++ tasks, solved by scripts that see only the text of `browse`. It needs Chromium.

An episode is solved only if its raw reward is exactly 1. Install the tasks with
`uv pip install --no-deps --target bench/.peers/miniwob miniwob==1.1.0`.

The text cannot express shapes with no words (9 tasks), a point on a surface (6), a drag in a direction or
along a path (6), a colour (3) or movement (3).
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from bench import token_samples
from bench.driver import Driver, drive
from bench.miniwob import applications, clicking, forms, moving  # noqa: F401  (They register their solvers.)
from bench.miniwob.fixture import Fixture
from bench.miniwob.left_out import LEFT_OUT
from bench.miniwob.page import SOLVERS, Page, Stuck
from bench.report import Report
from tests.support.isolation import ROOT
from tests.support.web import Web
from trotline.paging.tokens import estimate_tokens

REPORTED_SEEDS = (9101, 9102, 9103, 9104, 9105)
"""The solvers were developed on seeds below 100."""


class Episode(NamedTuple):
    task: str
    seed: int
    reward: float | None
    answers: list[str]
    trouble: str
    seconds: float


def play(server: Driver, fixture: Fixture, task: str, seed: int) -> Episode:
    page, trouble, began = Page(partial(server.call, "browse")), "", time.monotonic()
    try:
        page.open(fixture.url_of(task, seed))
        SOLVERS[task](page)
    except (Stuck, LookupError, ValueError, StopIteration) as error:  # The text was not as it expected.
        trouble = str(error) if isinstance(error, Stuck) else repr(error)
    reward = fixture.rewards.get((task, seed))
    return Episode(task, seed, reward, page.answers, trouble, time.monotonic() - began)


def print_tokens(episodes: list[Episode]) -> None:
    count, kind = estimate_tokens, "estimated"
    if (token_samples.PEERS / "python").exists():  # `python -m bench tokens` installs the real tokenizer.
        token_samples.install()
        tokenizer = token_samples.o200k()
        count, kind = lambda text: len(tokenizer.encode_ordinary(text)), "o200k"
    for name, values in {
        f"Tokens of the answers ({kind})": [sum(map(count, each.answers)) for each in episodes],
        "Calls": [len(each.answers) for each in episodes],
        "Seconds": [each.seconds for each in episodes],
    }.items():
        print(
            f"{name} per episode: median {median(values):.4g}, mean {mean(values):.4g}, "
            f"most {max(values):.5g}"
        )


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=SOLVERS, default=sorted(SOLVERS), metavar="TASK")
    parser.add_argument("--seeds", nargs="+", type=int, default=REPORTED_SEEDS)
    parser.add_argument("--installed", type=Path, default=ROOT / "bench/.peers/miniwob", metavar="FOLDER")
    parser.add_argument("--show", action="store_true", help="print the answers of the episodes that fail")
    return parser.parse_args()


def main() -> None:
    options, episodes, report = _parse(), [], Report()
    if not (html := options.installed / "miniwob/html").is_dir():
        print("miniwob is not installed")
        print(f"Try: uv pip install --no-deps --target {options.installed} miniwob==1.1.0")
        return
    shipped = {path.stem for path in html.glob("miniwob/*.html")}
    if odd := shipped ^ {*SOLVERS, *" ".join(LEFT_OUT.values()).split()}:
        sys.exit(f"Each task must be solved or left out with a reason, but not: {' '.join(sorted(odd))}")
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
        fixture, host = Fixture(web, html), f"127.0.0.1:{web.server_port}"
        with drive([sys.executable, "-m", "trotline", "serve", "--allow-host", host]) as server:
            for task, seed in ((task, seed) for task in options.tasks for seed in options.seeds):
                episodes.append(episode := play(server, fixture, task, seed))
                if episode.reward != 1:
                    print(
                        f"Failed {task}, seed {seed}, reward {episode.reward}. {episode.trouble}", flush=True
                    )
                    print(*episode.answers * options.show, sep="\n\n", end="\n" * options.show)
    print(f"Left out, of {len(shipped)} tasks:")
    for reason, tasks in LEFT_OUT.items():
        print(f"  {reason} ({len(tasks.split())}): {tasks}")
    solved, failing = sum(each.reward == 1 for each in episodes), {e.task for e in episodes if e.reward != 1}
    print(
        f"Solved {solved} of {len(episodes)} episodes, "
        f"and {len(options.tasks) - len(failing)} tasks on all seeds"
    )
    print_tokens(episodes)
    report.at_least("Tasks", len(options.tasks), 50)
    report.at_least("Share of episodes solved", solved / len(episodes), 0.95)
    report.finish()
