"""Drives Monty, the sandboxed interpreter, from one wait of a program to the next.

This runs in a worker, so a huge value never passes through the server. Monty has its own process below.
"""

import os
import signal
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, Literal

import msgspec

from trotline.programs.hints import lacks_attribute
from trotline.programs.history import History
from trotline.programs.modules import read_module, worker_modules
from trotline.programs.results import value_of
from trotline.programs.rewriting import PRELUDE, rewritten, unwrapped
from trotline.programs.values import arguments_json, result_json

_FILE = "program.py"
_LONGEST_MESSAGE = 1500
_SLEEPS_A_CALL, _FREE_SLEEPS = 4, 10_000
_SUSPENSIONS = 1 << 30
"""Each use of a module in the worker is one, so time bounds them. Calls and sleeps are counted here."""

ErrorKind = Literal[
    "syntax", "unsupported", "time", "memory", "recursion", "output", "calls", "raised", "crash"
]


class Limits(msgspec.Struct, frozen=True):
    seconds: float
    memory_bytes: int
    output_bytes: int
    calls: int


class Wanted(msgspec.Struct, frozen=True):
    id: int
    tool: str = ""
    arguments: bytes = b"{}"
    """JSON."""
    sleep: float | None = None
    """Seconds to wait, in place of a call."""


class Error(msgspec.Struct, frozen=True):
    kind: ErrorKind
    message: str = ""
    line: int = 0
    source: str = ""
    shapes: list[str] = []
    """What the latest calls gave."""


class Step(msgspec.Struct, frozen=True):
    printed: str
    """Since the last step."""
    calls: list[Wanted] = []
    is_done: bool = False
    value: str = ""
    """Its last expression, as JSON."""
    error: Error | None = None
    notes: list[str] = []
    """What the agent must know of the values that the program got since the last step."""


class Answer(msgspec.Struct, frozen=True):
    tool: str = ""
    result: bytes = b""
    """The tool's result, as JSON. A sleep has none."""
    schema: dict[str, Any] | None = None
    """The tool's output schema."""
    failure: str | None = None


class _OverLimit(Exception):
    pass


class _Session:
    def __init__(self, limits: Limits) -> None:
        self._limits, self._stack = limits, ExitStack()
        checkout = _pool().checkout(
            script_name=_FILE,
            limits={
                "max_feed_duration_secs": limits.seconds,
                "max_memory": limits.memory_bytes,
                "max_suspensions": _SUSPENSIONS,
            },
            os_policy={"sleep": "call_host"},
            external_modules=worker_modules(),
        )
        self.monty = self._stack.enter_context(checkout)
        self.pid: int = self.monty.worker_pid
        self._printed: list[str] = []
        self._output = self._calls = self._sleeps = 0
        self.waiting: Any = None
        self.history = History()
        self.code = ""
        self.lines: dict[int, int] | None = None
        """If the code was rewritten, this leads from a line that runs to the line that was written."""

    def on_print(self, stream: str, text: str) -> None:
        self._output += len(text)
        if self._output <= self._limits.output_bytes:
            self._printed.append(text)
        else:  # An exception here would be raised only once the program had ended.
            kill(self.pid)

    def advance(self, begin: Any) -> Step:
        import pydantic_monty as monty

        calls: list[Wanted] = []
        value, error = "", None
        try:
            place = begin()
            while not isinstance(place, monty.FutureSnapshot | monty.MontyComplete):
                place = self._answer(place, calls)
            if isinstance(place, monty.FutureSnapshot):
                self.waiting = place
                return Step(self._take_printed(), calls, notes=self.history.take_notes())
            value = "" if (output := place.output) is None else result_json(output)
            error = Error("output") if self._output + len(value) > self._limits.output_bytes else None
        except monty.MontyError as raised:
            error = Error("output") if self._output > self._limits.output_bytes else _explained(raised, self)
        except _OverLimit:
            error = Error("calls")
        except (RecursionError, ValueError):
            error = Error("raised", "its last expression is nested too deeply, or has too long a number")
        self._stack.close()
        return Step(
            self._take_printed(), calls, True, "" if error else value, error, self.history.take_notes()
        )

    def _take_printed(self) -> str:
        text, self._printed = "".join(self._printed), []
        return text

    def _answer(self, place: Any, calls: list[Wanted]) -> Any:
        name = getattr(place, "function_name", None)
        if name in ("time.sleep", "asyncio.sleep") and place.is_os_function:
            seconds = min(max(float(place.args[0]), 0), self._limits.seconds + 60)
            if name == "time.sleep":
                time.sleep(seconds)
                return place.resume({"return_value": None})
            self._sleeps += 1
            if self._sleeps > _SLEEPS_A_CALL * self._limits.calls + _FREE_SLEEPS:
                return place.resume({"exception": RuntimeError("the program has slept too many times")})
            calls.append(Wanted(place.call_id, sleep=seconds))
            return place.resume({"future": ...})
        if name != "call" or place.is_os_function or place.object_id:
            return place.resume_auto()  # That serves our modules, and refuses the rest.
        if (count := self._calls + 1) > self._limits.calls:
            raise _OverLimit
        self._calls = count
        match place.args, dict(place.kwargs):
            case (str(tool),), named:
                arguments = named
            case (str(tool), dict(first)), others:
                arguments = first | others
            case (), {"name": str(tool), **rest}:
                arguments = rest
            case _:
                return place.resume({"exception": TypeError("write call('TOOL', argument=value)")})
        try:
            encoded = arguments_json(arguments)
        except (TypeError, ValueError, RecursionError) as error:
            return place.resume({"exception": TypeError(f"a tool's arguments must be JSON: {error}")})
        if len(encoded) > self._limits.output_bytes:
            return place.resume({"exception": ValueError("the arguments are larger than code_output_bytes")})
        calls.append(Wanted(place.call_id, tool, encoded))
        return place.resume({"future": ...})


def kill(pid: int) -> None:
    with suppress(OSError):
        os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


@cache
def _pool() -> Any:
    from pydantic_monty import Monty

    return Monty(min_processes=1, max_processes=1).__enter__()


_session: _Session


def open_session(limits: Limits) -> int:
    """Gives the id of Monty's process, since killing this worker would not stop a loop there."""
    global _session
    _session = _Session(limits)
    return _session.pid


def start(code: str) -> Step:
    def call() -> None:
        """Stands for the name, so that a program can pass it around. `_answer` takes every call of it."""

    def begin() -> Any:
        _session.monty.feed_run(PRELUDE)
        return _session.monty.feed_start(
            code, external_lookup={"call": call}, os=read_module, print_callback=_session.on_print
        )

    _session.code = unwrapped(code)
    code, _session.lines = rewritten(_session.code)
    return _session.advance(begin)


def resume(answers: Mapping[int, Answer]) -> Step:
    results = {identity: _settled(answer) for identity, answer in answers.items()}
    return _session.advance(lambda: _session.waiting.resume(results))


def _settled(answer: Answer) -> dict[str, object]:
    if answer.failure is not None:
        return {"exception": RuntimeError(answer.failure)}
    if not answer.result:
        return {"return_value": None}
    try:
        given = value_of(answer.tool, msgspec.json.decode(answer.result), answer.schema)
    except (ValueError, RecursionError) as error:
        return {"exception": RuntimeError(f"the value of {answer.tool} cannot be read: {error}")}
    _session.history.add(answer.tool, given)
    return {"return_value": given.value}


def _explained(raised: Any, session: _Session) -> Error:
    import pydantic_monty as monty

    if not isinstance(raised, monty.MontySyntaxError | monty.MontyRuntimeError):
        return Error(
            "time" if getattr(raised, "timed_out", False) else "crash", str(raised)[:_LONGEST_MESSAGE]
        )
    kinds: dict[type, ErrorKind] = {
        SyntaxError: "syntax",
        NotImplementedError: "unsupported",
        ModuleNotFoundError: "unsupported",
        ImportError: "unsupported",
        TimeoutError: "time",
        MemoryError: "memory",
        RecursionError: "recursion",
    }
    frame = next((each for each in reversed(raised.traceback()) if each.line and not _is_ours(each)), None)
    line = 0 if not frame else session.lines.get(frame.line, 0) if session.lines else frame.line
    source = "".join(session.code.split("\n")[line - 1 : line]).strip()[:200] if line else ""
    kind = "raised" if source.startswith("raise ") else kinds.get(type(raised.exception()), "raised")
    message = raised.display("type-msg")[:_LONGEST_MESSAGE]
    is_lacking = "Monty does not" in message or message.startswith("AttributeError: module '")
    kind = "unsupported" if is_lacking or lacks_attribute(message) else kind
    return Error(kind, message, line, source, session.history.shapes)


def _is_ours(frame: Any) -> bool:
    return str(frame.function_name).startswith("_trotline") or str(frame.filename).startswith(
        ("/", "<string>")
    )
