"""Measures every figure of docs/benchmarks.md, with each benchmark in its own process, and sums up.

Each one's output is kept in bench/results. `--extraction-python` names the Python 3.12 that a peer needs.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from bench.report import FIGURE, TOTAL
from tests.support.isolation import ROOT

_SWEEP = "--workers 1,2,4 --mailbox 16,256 --concurrency 1,8,32,64,128,256,512 --delay 0.2 --p99-goal 3000"
_LINES_WITHOUT_TARGETS = 60
_ABSENT = " is not installed"
"""How a benchmark says that it goes on without a peer."""


class Run(NamedTuple):
    benchmark: str
    options: str = ""
    """`{folder}` stands for the folder of the outputs."""
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.benchmark}.{self.variant}" if self.variant else self.benchmark


RUNS = (
    *map(Run, ("stdio", "session", "network", "gateway", "pauses", "programs", "first_programs")),
    Run("load", f"{_SWEEP} --out {{folder}}/load"),
    *map(
        Run,
        (
            "overload",
            "training",
            "extraction",
            "structure",
            "tables",
            "sums",
            "questions",
            "rows",
            "workbooks",
            "folders",
            "pdf_tables",
            "documents",
            "reading",
        ),
    ),
    *map(Run, ("browse_pages", "browse_jobs", "miniwob", "passages", "tokens")),
    Run("search_faults", "", "retry-after"),
    Run("search_faults", "--no-retry-after", "no-retry-after"),
    Run("search_faults", "--keeps-refusing", "keeps-refusing"),
    *map(Run, ("ranking", "site", "names", "discovery", "tool_requests")),
    *(Run("research", sample, sample[:2]) for sample in ("en:300", "de:100", "zh:100")),
    Run("research", "latency cancellation", "timing"),
    Run("languages"),
    Run("research", "en:200:multilingual de-en:60:multilingual zh-en:60:multilingual", "multilingual"),
    Run("intents", "--held-out"),
    Run("soak", "--requests 1000000"),
)
"""`structure` includes `lookups`. Without `--write`, `training` only scores."""


@dataclass(frozen=True)
class Outcome:
    name: str
    seconds: float
    status: int | None
    """None if it was stopped at the time limit."""
    output: list[str]
    errors: list[str]

    @property
    def figures(self) -> list[str]:
        return [line for line in self.output if FIGURE.fullmatch(line)]

    @property
    def verdict(self) -> str:
        """A miss and a crash have the same exit status, but only a miss follows the report's total."""
        missed = sum(FIGURE.fullmatch(line)["verdict"] != "met" for line in self.figures)
        if self.status is None:
            return "FAILED: stopped at --time-limit"
        if self.status and not (missed and any(map(TOTAL.fullmatch, self.output))):
            return f"FAILED: {self.errors[-1] if self.errors else f'exit status {self.status}'}"
        problems = [f"MISSED {missed} of {len(self.figures)}"] * bool(missed)
        problems += [f"INCOMPLETE: {line}" for line in self.output if line.endswith(_ABSENT)]
        return "; ".join(problems) or (f"met all {len(self.figures)}" if self.figures else "has no targets")

    @property
    def is_good(self) -> bool:
        return not self.verdict.startswith(("FAILED", "MISSED", "INCOMPLETE"))


def chosen(only: Sequence[str], skip: Sequence[str]) -> list[Run]:
    def is_among(run: Run, names: Sequence[str]) -> bool:
        return run.name in names or run.benchmark in names

    return [run for run in RUNS if (not only or is_among(run, only)) and not is_among(run, skip)]


def command_of(run: Run, python: str, folder: Path) -> list[str]:
    return [
        python,
        "-m",
        "bench",
        run.benchmark,
        *(each.format(folder=folder) for each in run.options.split()),
    ]


def measure(name: str, command: Sequence[str], folder: Path, time_limit: float) -> Outcome:
    paths, began, status = (folder / f"{name}.txt", folder / f"{name}.stderr.txt"), time.monotonic(), None
    with paths[0].open("wb") as output, paths[1].open("wb") as errors:
        try:
            process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, cwd=ROOT)
        except OSError as error:
            return Outcome(name, 0, 1, [], [f"cannot start {command[0]}: {error.strerror}"])
        try:
            with suppress(psutil.TimeoutExpired):
                status = int(process.wait(time_limit))
        finally:
            if status is None:
                _kill_with_descendants(process)
    lines = (path.read_text(encoding="utf-8", errors="replace").strip().splitlines() for path in paths)
    return Outcome(name, time.monotonic() - began, status, *lines)


def _kill_with_descendants(process: psutil.Process) -> None:
    """Or its servers would slow every later benchmark."""
    with suppress(psutil.NoSuchProcess):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def summary(outcomes: Sequence[Outcome]) -> str:
    lines = []
    for outcome in outcomes:
        if shown := outcome.figures or outcome.output[-_LINES_WITHOUT_TARGETS:]:
            lines += [outcome.name, *(f"  {line}" for line in shown), ""]
    lines += map(_row, outcomes)
    lines.append(f"{'in all':30}{sum(each.seconds for each in outcomes):6.0f} s")
    return "\n".join(lines)


def _row(outcome: Outcome) -> str:
    return f"{outcome.name:30}{outcome.seconds:6.0f} s  {outcome.verdict}"


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(dict.fromkeys(name for run in RUNS for name in (run.benchmark, run.name)))
    for flag, about in (("--only", "run just these"), ("--skip", "leave these out")):
        parser.add_argument(
            flag, nargs="+", action="extend", default=[], choices=names, metavar="NAME", help=about
        )
    parser.add_argument("--list", action="store_true", help="show the names and commands, and run nothing")
    folder = ROOT / "bench" / "results" / time.strftime("all-%Y%m%d-%H%M%S")
    parser.add_argument("--out", type=Path, default=folder, help="for the outputs (new, in bench/results)")
    parser.add_argument("--time-limit", type=float, default=5400, help="seconds for each (%(default)s)")
    parser.add_argument(
        "--extraction-python",
        default=sys.executable,
        metavar="PYTHON",
        help="a Python 3.12 with the bench group, for extraction. rs-trafilatura has no other wheels",
    )
    options = parser.parse_args()
    if not chosen(options.only, options.skip):
        parser.error("--skip leaves nothing to run")
    if not options.time_limit > 0:
        parser.error("--time-limit must be above 0")
    return options


def main() -> int:
    """Gives 1 if any benchmark missed a target, lacked a peer or did not finish."""
    options, outcomes = _parse(), []
    folder, pythons = options.out.resolve(), {"extraction": options.extraction_python}
    commands = {
        run.name: command_of(run, pythons.get(run.benchmark, sys.executable), folder)
        for run in chosen(options.only, options.skip)
    }
    if options.list:
        print("\n".join(f"{name:30}python {' '.join(command[1:])}" for name, command in commands.items()))
        return 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out.")
    with suppress(KeyboardInterrupt):  # what has been measured is still summed up
        for number, (name, command) in enumerate(commands.items(), 1):
            print(f"[{number}/{len(commands)}] {name}", file=sys.stderr, flush=True)
            outcomes.append(measure(name, command, folder, options.time_limit))
            print(f"  {outcomes[-1].verdict}", file=sys.stderr, flush=True)
            (folder / "summary.txt").write_text(f"{summary(outcomes)}\n", encoding="utf-8")
    print(summary(outcomes))
    if unrun := list(commands)[len(outcomes) :]:
        print(f"Interrupted, so these were not measured: {' '.join(unrun)}")
    print(f"The whole outputs, with the peers' figures, are in {folder}")
    return int(bool(unrun) or not all(each.is_good for each in outcomes))
