"""Counts and times the calls of each tool."""

import time
from bisect import bisect_left
from collections import Counter, defaultdict

from trotline.dispatch.call import ToolCall
from trotline.dispatch.dispatcher import Proceed
from trotline.dispatch.outcomes import outcome_of
from trotline_protocol.jsonrpc import Json

BUCKETS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300)
"""MCP's semantic conventions advise these bounds, in seconds."""
OTHER = "_OTHER"
_MOST_NAMES = 1000


class Labels:
    """Bounds the values of a label, since a child may make up new tools without end."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def of(self, name: str) -> str:
        if len(self._known) < _MOST_NAMES:
            self._known.add(name)
        return name if name in self._known else OTHER


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.buckets = [0] * (len(BUCKETS) + 1)
        """Each call is in one of these. The last has no upper bound."""
        self.seconds = 0.0


class ToolMetrics:
    def __init__(self) -> None:
        self.by_tool: defaultdict[str, Tally] = defaultdict(Tally)
        self._labels = Labels()

    async def count(self, proceed: Proceed, call: ToolCall) -> Json:
        """This is a dispatch step. A call that passes on to another counts for both tools."""
        started = time.perf_counter()
        try:
            result = await proceed(call)
        except BaseException as error:
            self._add(call, outcome_of(error), time.perf_counter() - started)
            raise
        self._add(call, outcome_of(result), time.perf_counter() - started)
        return result

    def _add(self, call: ToolCall, outcome: str, seconds: float) -> None:
        tally = self.by_tool[self._labels.of(call.target.name) if call.target.item else OTHER]
        tally.outcomes[outcome] += 1
        tally.buckets[bisect_left(BUCKETS, seconds)] += 1
        tally.seconds += seconds
