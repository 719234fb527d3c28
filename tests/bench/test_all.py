"""The command that runs every benchmark. Short scripts stand in for the benchmarks."""

import sys

import pytest

from bench import all as everything
from bench.__main__ import BENCHMARKS
from bench.all import RUNS, chosen, command_of, measure

REPORT = "from bench.report import Report; r = Report(); r.at_least('speed', 3, 2); "
SCRIPTS = {
    "stdio": (REPORT + "r.at_most('size', 9, 5); r.finish()", "MISSED 1 of 2"),
    "network": ("raise SystemExit('This needs Node.js.')", "FAILED: This needs Node.js."),
    "gateway": (REPORT + "r.at_most('size', 9, 5); {}['key']", "FAILED: KeyError: 'key'"),
    "extraction": (REPORT + "print('a is not installed'); r.finish()", "INCOMPLETE: a is not installed"),
    "ranking": (REPORT + "r.finish()", "met all 1"),
    "intents": ("print('accuracy: 0.9')", "has no targets"),
}


def run_all(monkeypatch, *options):
    monkeypatch.setattr(
        everything, "command_of", lambda run, *_: [sys.executable, "-c", SCRIPTS[run.name][0]]
    )
    monkeypatch.setattr(sys, "argv", ["bench", *map(str, options)])
    return everything.main()


def test_it_carries_on_past_misses_and_failures_and_says_which(tmp_path, monkeypatch, capsys):
    assert run_all(monkeypatch, "--out", tmp_path, "--only", *SCRIPTS) == 1
    summary = (tmp_path / "summary.txt").read_text(encoding="utf-8")
    assert summary in capsys.readouterr().out
    rows = [line.split(maxsplit=3) for line in summary.splitlines()[-7:-1]]
    assert {row[0]: row[3] for row in rows} == {name: verdict for name, (_, verdict) in SCRIPTS.items()}
    assert "stdio\n  speed: 3 (at least 2: met)\n  size: 9 (at most 5: MISSED)\n" in summary
    assert "intents\n  accuracy: 0.9\n" in summary
    assert "Traceback" in (tmp_path / "gateway.stderr.txt").read_text(encoding="utf-8")
    assert run_all(monkeypatch, "--out", tmp_path, "--only", "ranking", "intents") == 0


def test_one_that_hangs_or_cannot_start_is_a_failure(tmp_path):
    hanging = [sys.executable, "-c", "import threading; threading.Event().wait()"]
    assert measure("a", hanging, tmp_path, 0.05).verdict == "FAILED: stopped at --time-limit"
    assert measure("b", [str(tmp_path / "absent")], tmp_path, 60).verdict.startswith("FAILED: cannot start")


def test_every_benchmark_is_run_and_none_rewrites_the_product():
    assert {run.benchmark for run in RUNS} == BENCHMARKS.keys() - {"all", "lookups", "pdf_layout"}
    assert len({run.name for run in RUNS}) == len(RUNS)
    assert not any(flag in run.options for run in RUNS for flag in ("--write", "--fit"))


def test_a_name_picks_a_benchmark_or_one_of_its_runs(monkeypatch, capsys):
    picked = chosen(["research", "search_faults.keeps-refusing"], ["research.de", "research.timing"])
    assert [run.name for run in picked] == [
        "search_faults.keeps-refusing",
        "research.en",
        "research.zh",
        "research.multilingual",
    ]
    with pytest.raises(SystemExit, match="2"):
        run_all(monkeypatch, "--skip", "sok")
    assert "soak" in capsys.readouterr().err


def test_a_folder_with_spaces_stays_one_argument(tmp_path):
    [load] = chosen(["load"], [])
    assert command_of(load, "python", tmp_path / "my results")[-1] == f"{tmp_path / 'my results'}/load"
