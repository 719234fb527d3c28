"""What was sent, how each request ended, and what is wrong with that."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from time import monotonic

BY_US = ("cancelled", "disconnected")
"""Endings that the tester brought about."""
NO_ANSWER = ("dropped", "unanswered")

UNENDED = "requests that never got an answer"
REPEATED = "requests that ended more than once"
STRAY = "replies and questions about nothing that their client had asked"
UNMARKED = "answers without their own mark"
CROSSED = "answers with another request's mark"
INTERNAL = "internal errors"
BELIEVED = "broken responses that passed for good ones"
UNASKED = "approvals that were not asked for exactly once"
UNAPPROVED = "calls that ran without approval"
RERUN = "approved calls that ran more than once"
UNRUN = "approved calls that were answered but never ran"
RETAKEN = "steps in the browser that were taken more than once"
WRONGS = (UNENDED, REPEATED, STRAY, UNMARKED, CROSSED, INTERNAL, BELIEVED)
WRONGS += (UNASKED, UNAPPROVED, RERUN, UNRUN, RETAKEN)

_MARK = re.compile(r"mk\d{9}")
_CRASH = re.compile(r"crashed \(\w+\)|Internal error")
_EXAMPLES = 3
_AFTERMATH = 2
"""Seconds after a kill in which the server may not yet have noticed it."""


def make_mark(number: int) -> str:
    return f"mk{number:09d}"


def marks_in(text: str) -> set[str]:
    return set(_MARK.findall(text))


def holds(text: str, proof: str) -> bool:
    return all(line in text for line in proof.splitlines())


@dataclass(slots=True)
class Entry:
    kind: str
    mark: str
    proof: str
    """Lines that a good answer holds. They include the mark, unless the call has no argument to carry one."""
    needs: tuple[str, ...] = ()
    """The parts whose killing excuses a failure."""
    fault: str = ""
    """What is wrong with its origin, its document or its program. It must then fail."""
    expects: str = "ok"
    """How it should end otherwise."""
    sent: float = field(default_factory=monotonic)


class Ledger:
    def __init__(self) -> None:
        self.sent = 0
        self.endings: dict[str, Counter[str]] = defaultdict(Counter)
        """By kind."""
        self.steps: Counter[str] = Counter()
        """The further messages of approvals and tasks, which `sent` leaves out."""
        self.faults: Counter[str] = Counter()
        self.unfaulted: dict[str, Counter[bool]] = defaultdict(Counter)
        """Whether requests that no fault touched ended as they should, by kind."""
        self.approved: set[str] = set()
        """The marks of the calls that a client accepted."""
        self.wrongs: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = defaultdict(list)
        self._must_have_run: set[str] = set()
        self._open: dict[int, Entry] = {}
        self._killed_at: dict[str, float] = {}

    def begin(self, entry: Entry) -> None:
        self.sent += 1
        self._open[id(entry)] = entry

    def end(self, entry: Entry, ending: str, text: str = "") -> None:
        """`ending` is `ok`, a kind of failure, `rpc_error`, or one of `BY_US` and `NO_ANSWER`."""
        seen = f"{entry.kind} {entry.mark} {entry.fault} -> {ending} {text[:300]!r}"
        if self._open.pop(id(entry), None) is None:
            self.wrong(REPEATED, seen)
            return
        self.endings[entry.kind][ending] += 1
        if ending in BY_US:
            return
        if ending in NO_ANSWER:
            self.wrong(UNENDED, seen)
        if marks_in(text) - {entry.mark}:
            self.wrong(CROSSED, seen)
        if ending == "rpc_error" or _CRASH.search(text):
            self.wrong(INTERNAL, seen)
        if ending == "ok" and (entry.fault or entry.expects != "ok"):
            self.wrong(BELIEVED, seen)
        elif ending == "ok" and not holds(text, entry.proof):
            self.wrong(UNMARKED, seen)
        if ending == "ok" and entry.mark in self.approved:
            self._must_have_run.add(entry.mark)
        if entry.fault:
            self.faults[entry.fault] += 1
        elif not self._disturbed(entry):
            self.unfaulted[entry.kind][ending == entry.expects] += 1
            if ending != entry.expects:
                self._keep(f"unfaulted {entry.kind} that failed", seen)

    def wrong(self, wrong: str, example: str) -> None:
        self.wrongs[wrong] += 1
        self._keep(wrong, example)

    def killed(self, part: str, name: str = "") -> None:
        """`name` is that of the fault, where several kill the same part."""
        self.faults[f"killed: {name or part}"] += 1
        self._killed_at[part] = monotonic()

    def add_strays(self, strays: Counter[str]) -> None:
        """Those of a client that has closed. A `late` reply only crossed with our cancellation."""
        for kind in ("duplicate", "unknown", "malformed", "question"):
            for _ in range(strays[kind]):
                self.wrong(REPEATED if kind == "duplicate" else STRAY, f"a stray of the kind {kind}")

    def audit(self, runs: Counter[str]) -> None:
        """`runs` has the marks of the calls that reached the tool that needs approval."""
        for wrong, marks in (
            (UNAPPROVED, runs.keys() - self.approved),
            (RERUN, {mark for mark, count in runs.items() if count > 1}),
            (UNRUN, self._must_have_run - runs.keys()),
        ):
            for mark in marks:
                self.wrong(wrong, mark)

    def audit_forms(self, sent: Counter[str]) -> None:
        for mark in (mark for mark, count in sent.items() if count > 1):
            self.wrong(RETAKEN, mark)

    def close(self) -> None:
        for entry in list(self._open.values()):
            self.end(entry, "unanswered")

    def _disturbed(self, entry: Entry) -> bool:
        kills = (self._killed_at[part] for part in entry.needs if part in self._killed_at)
        return any(entry.sent < moment + _AFTERMATH for moment in kills)

    def _keep(self, heading: str, example: str) -> None:
        if len(self.examples[heading]) < _EXAMPLES:
            self.examples[heading].append(example)
