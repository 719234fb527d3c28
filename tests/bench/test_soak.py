"""A short soak with every kind of fault, and proof that each of its checks can fail."""

import asyncio
import itertools
import json
from collections import Counter
from dataclasses import replace

import pytest

from bench.clients import MODERN
from bench.load.origins import Origins
from bench.load.soak import ledger as books
from bench.load.soak.conversations import Conversation
from bench.load.soak.faults import EVERY_FAULT
from bench.load.soak.files import Files
from bench.load.soak.holdings import Holdings
from bench.load.soak.ledger import Entry, Ledger, make_mark
from bench.load.soak.mix import KINDS, Mix
from bench.load.soak.rig import missing_program
from bench.load.soak.run import Plan, soak
from bench.load.soak.verdict import Sample, Soaked, judge

OWN, OTHER = make_mark(1), make_mark(2)
AT_REST = Holdings(
    megabytes=80,
    family_megabytes=700,
    descriptors=30,
    pooled=25,
    redis_in_use=True,
    processes=Counter(worker=2),
    tasks=Counter(serve=1),
    spare_workers=50,
    busy=0,
    crashes={"browser": 1, "reader": 0},
)


@pytest.mark.skipif(bool(missing_program()), reason=f"needs {missing_program()}")
@pytest.mark.timeout(300)
def test_a_short_soak(capsys):
    soaked = asyncio.run(soak(Plan(requests=1700, rate=150, warm_up=0, cheap=1, patient=True)))
    assert missed(soaked, capsys) == []


def missed(soaked, capsys):
    failed, report = judge(soaked).missed, capsys.readouterr().out
    print(report)
    names = [line.partition(": ")[0] for line in report.splitlines() if line.endswith("MISSED)")]
    assert failed == bool(names)
    return names


def enter(ledger, *endings, kind="read", text=OWN, **more):
    ledger.begin(entry := Entry(kind, OWN, OWN, **more))
    for ending in endings:
        ledger.end(entry, ending, text)


def flawless():
    ledger = Ledger()
    ledger.faults.update(EVERY_FAULT)
    enter(ledger, "cancelled")
    for kind in KINDS * 100:
        enter(ledger, "ok", kind=kind)
    return Soaked(ledger, AT_REST, AT_REST, "", trace_exports=1)


@pytest.mark.parametrize(
    ("wrong", "endings", "details"),
    [
        (books.UNENDED, [], {}),
        (books.UNENDED, ["dropped"], {}),
        (books.REPEATED, ["ok", "ok"], {}),
        (books.UNMARKED, ["ok"], {"text": "a page"}),
        (books.CROSSED, ["ok"], {"text": f"{OWN} {OTHER}"}),
        (books.CROSSED, ["timeout"], {"text": OTHER}),
        (books.INTERNAL, ["rpc_error"], {}),
        (books.INTERNAL, ["unavailable"], {"text": "unavailable: reader crashed (KeyError)"}),
        (books.BELIEVED, ["ok"], {"fault": "origin: truncate"}),
        (books.BELIEVED, ["ok"], {"expects": "not_allowed"}),
    ],
)
def test_one_wrong_entry_fails_the_soak(wrong, endings, details, capsys):
    enter((soaked := flawless()).ledger, *endings, **details)
    soaked.ledger.close()
    assert missed(soaked, capsys) == [wrong]


@pytest.mark.parametrize(
    ("stray", "wrongs"),
    [("late", []), ("duplicate", [books.REPEATED]), ("unknown", [books.STRAY]), ("question", [books.STRAY])],
)
def test_stray_replies(stray, wrongs, capsys):
    (soaked := flawless()).ledger.add_strays(Counter([stray]))
    assert missed(soaked, capsys) == wrongs


@pytest.mark.parametrize(
    ("runs", "wrongs"),
    [([OWN], []), ([OWN, OTHER], [books.UNAPPROVED]), ([OWN, OWN], [books.RERUN]), ([], [books.UNRUN])],
)
def test_the_journal_must_hold_each_approved_call_once_and_no_other(runs, wrongs, capsys):
    (soaked := flawless()).ledger.approved.add(OWN)
    enter(soaked.ledger, "ok", kind="approval accepted")
    soaked.ledger.audit(Counter(runs))
    assert missed(soaked, capsys) == wrongs


def test_a_form_that_was_sent_twice_fails_the_soak(capsys):
    (soaked := flawless()).ledger.audit_forms(Counter([OWN, OTHER, OTHER]))
    assert missed(soaked, capsys) == [books.RETAKEN]


class Scripted:
    """A modern client whose server gives these results in turn."""

    revision = MODERN

    def __init__(self, *results):
        self.results = list(results)

    async def request(self, method, params):
        return self.results.pop(0)


def question(mark):
    asked = {"approval": {"params": {"message": f"Run it with {mark}?"}}}
    return {"resultType": "input_required", "inputRequests": asked, "requestState": "parked"}


RAN = {"content": [{"text": f"Ran {OWN}"}]}
TASK = {"resultType": "task", "taskId": "a", "status": "working"}


@pytest.mark.parametrize(
    ("kind", "results", "wrongs"),
    [
        ("approval accepted", [question(OWN), RAN], []),
        ("approval accepted", [RAN], [books.UNASKED]),
        ("approval accepted", [question(OWN), question(OWN), RAN], [books.UNASKED]),
        ("approval accepted", [question(OTHER), RAN], [books.CROSSED]),
        ("task completed", [TASK, {"taskId": "b", "status": "completed", "result": RAN}], [books.CROSSED]),
        # Another token is shown the task.
        ("task cancelled", [TASK, TASK, {}, TASK | {"status": "cancelled"}], [books.CROSSED]),
    ],
)
def test_each_message_of_a_conversation_is_checked(kind, results, wrongs):
    request, seat = Mix(None, None, 1, first_mark=1).make(kind), Scripted(*results)
    asyncio.run(Conversation(request, ledger := Ledger(), seat, seat, None).run())
    assert list(ledger.wrongs) == wrongs and not seat.results


def test_memory_is_shown_over_the_whole_run(capsys):
    samples = [Sample(10 * n, 7000 * n, 80 + n // 100, 700) for n in range(1, 151)]
    judge(replace(flawless(), samples=samples))
    rows = capsys.readouterr().out.partition("descendants MB\n")[2].partition("baseline")[0].splitlines()
    assert len(rows) == 12 and rows[0].split()[2] == "80.0"
    assert rows[-1].split() == ["1500", "1050000", "81.0", "700"]


def test_a_kill_excuses_only_what_needed_that_part_just_then(capsys):
    (soaked := flawless()).ledger.killed("worker")
    for _ in range(10):
        enter(soaked.ledger, "unavailable", kind="read", needs=("worker",))
        enter(soaked.ledger, "unavailable", kind="legacy", needs=("legacy",))
        enter(soaked.ledger, "unavailable", kind="browser", needs=("worker",), sent=float("inf"))
    assert [name.partition(",")[0] for name in missed(soaked, capsys)] == ["legacy", "browser"]


def test_a_soak_that_left_out_a_fault_fails(capsys):
    del (soaked := flawless()).ledger.faults["killed: redis"]
    assert missed(soaked, capsys) == ["kinds of fault that never happened"]


def test_a_soak_that_exported_no_trace_fails(capsys):
    assert missed(replace(flawless(), trace_exports=0), capsys) == ["exports of traces"]


@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({"megabytes": 93}, "the server's memory"),
        ({"family_megabytes": 900}, "its descendants' memory"),
        ({"descriptors": 31}, "descriptors"),
        ({"pooled": 51}, "pooled sockets"),
        ({"processes": Counter(worker=1, zombie=1)}, "processes"),
        ({"tasks": Counter(serve=2)}, "tasks"),
        ({"busy": 1}, "requests, asks"),
        ({"redis_in_use": False}, "caches"),
        ({"crashes": {"browser": 2}}, "crashes"),
        ({"crashes": {"reader": 1}}, "crashes"),
    ],
)
def test_whatever_is_left_over_fails_the_soak(change, check, capsys):
    (name,) = missed(replace(flawless(), last=replace(AT_REST, **change)), capsys)
    assert name.startswith(check)


@pytest.mark.parametrize(
    "line",
    [
        "Traceback (most recent call last):",
        json.dumps({"message": "tools/call failed"}),
        json.dumps({"message": "draining", "traceback": "..."}),
    ],
)
def test_a_surprise_in_the_log_fails_the_soak(line, capsys):
    assert missed(replace(flawless(), log=line), capsys) == ["unexpected lines in the log"]


def test_the_seed_decides_the_requests():
    mixes = (Mix(Origins(None, [1]), Files(2), seed) for seed in (1, 1, 2))
    one, again, other = (list(itertools.islice(mix, 700)) for mix in mixes)
    assert one == again != other
