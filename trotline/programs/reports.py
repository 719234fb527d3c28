"""What the agent reads of a program that has ended. Pure."""

import re
from collections import Counter

from trotline.failures import KINDS, Failure, InvalidArgument, Timeout, TooLarge, Unavailable
from trotline.programs.execution import Outcome
from trotline.programs.hints import way_that_works
from trotline.programs.interpreter import Error, Limits
from trotline.programs.values import COROUTINE

_MOST_TOOLS = 12
_UNCAUGHT = re.compile(r"RuntimeError: (?:\S+ gave an error: )?([a-z_]+): (.*)", re.S)
_OF_SHAPE = re.compile(r"(?:Key|Type|Attribute|Index|json\.JSONDecode)Error\b")


def success_report(outcome: Outcome) -> str:
    return "\n".join(filter(None, [*_notes(outcome), _output_of(outcome)]))


def _notes(outcome: Outcome) -> list[str]:
    return [f"[Note: {note}]" for note in outcome.notes]


def _output_of(outcome: Outcome) -> str:
    printed = "".join(outcome.printed)
    parts = [printed.removesuffix("\n")] * bool(printed) + [outcome.value] * bool(outcome.value)
    if outcome.never_awaited and not outcome.error:
        parts.append(f"[Calls that were never awaited, and so did not run: {outcome.never_awaited}.]")
    elif COROUTINE.fullmatch(outcome.value.strip('"')):
        parts.append("[The last expression was never awaited. Put await before it.]")
    if not outcome.error and (stopped := [each for each in outcome.calls if each[1] == "cancelled"]):
        parts.append(f"[The program ended without waiting for these calls: {_calls(stopped)}.]")
    return "\n".join(parts)


def failure_report(error: Error, outcome: Outcome, limits: Limits) -> str:
    """The cause comes first, since the output may be cut."""
    lines = [str(_failure(error, limits))]
    if error.source:
        lines.append(f"Line {error.line}: {error.source}")
    if error.shapes and error.kind == "raised" and _OF_SHAPE.match(error.message):
        lines.append(f"Recent values: {'; '.join(error.shapes)}.")
    lines.append(
        f"Calls that had run, and are not undone: {_calls(outcome.calls)}."
        if outcome.calls
        else "No call had run."
    )
    if outcome.is_mid_step:
        lines.append("Anything that it printed since its last await is lost.")
    lines += _notes(outcome)
    if output := _output_of(outcome):
        lines += ["Printed before that:", output]
    return "\n".join(lines)


def _failure(error: Error, limits: Limits) -> Failure:
    where = f" at line {error.line}" if error.line else ""
    if (uncaught := _UNCAUGHT.fullmatch(error.message)) and uncaught[1] in KINDS:
        return KINDS[uncaught[1]](
            f"a call failed{where}: {uncaught[2]}", "The program can catch that with try"
        )
    step = way_that_works(error.message, error.shapes)
    match error.kind:
        case "syntax":
            return InvalidArgument(f"the program is not valid Python{where} ({error.message})", "Correct it")
        case "unsupported":
            cause = f"the interpreter runs a subset of Python, and does not support what is used{where}"
            return InvalidArgument(f"{cause} ({error.message})", step or "Write it another way")
        case "time":
            return Timeout(
                f"the program ran for more than {limits.seconds:g} s", "Do less, or pass a longer timeout"
            )
        case "memory":
            cause = f"the program needed more than {limits.memory_bytes >> 20} MiB of memory{where}"
            return TooLarge(cause, "Keep less at once, or raise code_memory_bytes")
        case "recursion":
            return TooLarge(f"the program's recursion went too deep{where}", "Use a loop")
        case "output":
            cause = f"the program's output passed {limits.output_bytes:,} characters"
            return TooLarge(cause, "Print less, or raise code_output_bytes")
        case "calls":
            return TooLarge(
                f"the program made more than {limits.calls} calls", "Make fewer, or raise code_max_calls"
            )
        case "crash":
            return Unavailable(f"the interpreter stopped ({error.message})", "Try a simpler program")
    return InvalidArgument(f"the program failed{where}: {error.message}", step or "Correct it")


def _calls(calls: list[list[str]]) -> str:
    counts = Counter((tool[:100], state) for tool, state in calls)
    named = [
        f"{tool} ({state})" if count == 1 else f"{tool} ({count} {state})"
        for (tool, state), count in counts.items()
    ]
    return ", ".join(named[:_MOST_TOOLS]) + " and more, which `trotline log` has" * (len(named) > _MOST_TOOLS)
