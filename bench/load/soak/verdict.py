"""Judges a finished soak."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from bench.load.soak.faults import EVERY_FAULT
from bench.load.soak.holdings import Holdings, growth
from bench.load.soak.ledger import WRONGS, Ledger
from bench.load.soak.mix import KINDS
from bench.load.soak.rig import CHILDREN, RECORDER, SESSIONS
from bench.report import Report

_LEAST_SUCCESS = 0.98
_MEMORY_ROWS = 12
_EXPECTED = re.compile(
    r"listening on \S+|draining|the cache is kept in memory for now, because its store failed: .*"
    r"|browser crashed: the browser (?:stopped unexpectedly|did not start .*)"  # a kill may come at its start
    r"|browser session .* crashed: the (?:browser (?:stopped|did not start)|page (?:crashed|did not)) .*"
    r"|server (\w+) crashed: \1 was killed by signal 9.*"
)
_KILLED_AS = {"browser": "browser"} | {f"server {name}": name for name in (*CHILDREN, RECORDER)}
_END_A_PAGE = ("killed: renderer", "killed: session's renderer", "page: hangs")


class Sample(NamedTuple):
    seconds: float
    requests: int
    megabytes: float
    family_megabytes: float


@dataclass(frozen=True)
class Soaked:
    ledger: Ledger
    warm: Holdings
    last: Holdings
    log: str
    samples: Sequence[Sample] = ()
    """Taken at even times under load."""
    trace_exports: int = 0


def judge(soaked: Soaked) -> Report:
    report, ledger, warm, last = Report(), soaked.ledger, soaked.warm, soaked.last
    surprises = [line for line in soaked.log.splitlines() if not _is_expected(line)]
    endings = sum(ledger.endings.values(), Counter())
    print(f"{ledger.sent} requests ended as {_listed(endings)}")
    for kind in KINDS:
        print(f"  {kind:18}{ledger.endings[kind].total():8}: {_listed(ledger.endings[kind])}")
    print(f"further messages: {_listed(ledger.steps)}")
    print(f"{ledger.faults.total()} faults: {_listed(ledger.faults)}")
    _print_memory(soaked.samples)
    for heading, examples in (ledger.examples | {"in the log": surprises[:5]}).items():
        for example in examples:
            print(f"{heading}: {example}")
    for name, held in (("baseline", warm), ("afterwards", last)):
        print(
            f"{name}: {held.megabytes:.1f} MB, {held.descriptors} descriptors and {held.pooled} in pools, "
            f"{held.tasks.total()} tasks and {held.spare_workers} spare workers, "
            f"{held.processes.total()} descendants of {held.family_megabytes:.0f} MB"
        )
    if gained := (last.tasks - warm.tasks) + (last.processes - warm.processes):
        print(f"gained: {_listed(gained)}")

    unseen = sum(not ledger.faults[fault] for fault in EVERY_FAULT) + (not endings["cancelled"])
    report.at_most("kinds of fault that never happened", unseen, 0)
    for wrong in WRONGS:
        report.at_most(wrong, ledger.wrongs[wrong], 0)
    for kind in KINDS:
        unfaulted = ledger.unfaulted[kind]
        share = unfaulted[True] / max(1, unfaulted.total())
        report.at_least(
            f"{kind}, share of {unfaulted.total()} unfaulted that succeeded", share, _LEAST_SUCCESS
        )
    report.at_least("exports of traces", soaked.trace_exports, 1)
    report.at_most("unexpected lines in the log", len(surprises), 0)
    explained = {actor: ledger.faults[f"killed: {part}"] for actor, part in _KILLED_AS.items()}
    explained["browser session"] = SESSIONS * explained["browser"] + sum(
        ledger.faults[each] for each in _END_A_PAGE
    )
    unexplained = sum(max(0, crashes - explained.get(actor, 0)) for actor, crashes in last.crashes.items())
    report.at_most("crashes that no kill explains", unexplained, 0)
    for name, (figure, most) in growth(warm, last).items():
        report.at_most(name, figure, most)
    return report


def _print_memory(samples: Sequence[Sample]) -> None:
    """Each row has the medians of its period, since processes are being killed all the time."""
    if samples:
        print(f"{'seconds':>9}{'requests':>10}{'server MB':>11}{'descendants MB':>16}")
    step = len(samples) // _MEMORY_ROWS + 1
    for start in range(0, len(samples), step):
        seconds, requests, own, family = zip(*samples[start : start + step], strict=True)
        print(f"{seconds[-1]:9.0f}{requests[-1]:10}{median(own):11.1f}{median(family):16.0f}")


def _is_expected(line: str) -> bool:
    try:
        entry = json.loads(line)
    except ValueError:
        return False
    return (
        isinstance(entry, dict) and "traceback" not in entry and bool(_EXPECTED.fullmatch(entry["message"]))
    )


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())
