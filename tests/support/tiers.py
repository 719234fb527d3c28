"""Which tests are in the quick tier. This is read from their code, so a new test sorts itself.

A test is left out if it, its fixtures or its helpers start a process or an application, generate cases or
read a corpus. `@pytest.mark.slow` leaves out any other, and `@pytest.mark.quick` keeps one in, for a
package that the tier would otherwise barely reach.
"""

import dis
import inspect
from functools import cache
from pathlib import Path
from types import CodeType

from hypothesis import is_hypothesis_test

_STARTS_A_PROCESS = {
    "subprocess",
    "open_process",
    "run_process",
    "create_subprocess_exec",
    "launch",
    "TROTLINE",
}
_STARTS_THE_APPLICATION = {"app", "open_app", "MCPBrowser"}
_TRIES_MANY_CASES = {"given", "Random", "corpus"}
_COSTLY = _STARTS_A_PROCESS | _STARTS_THE_APPLICATION | _TRIES_MANY_CASES


def is_quick(item):
    """Whether the test and its fixtures name nothing costly, and it is not marked `slow`."""
    if item.get_closest_marker("slow") or is_hypothesis_test(item.function):
        return False
    # A shared server starts only once, however many tests use it.
    names = set(item.fixturenames) - {"shared"}
    conftests = [each for each in item.config.pluginmanager.get_plugins() if _is_above(each, item)]
    fixtures = [
        vars(module)[name] for module in (item.module, *conftests) for name in names & vars(module).keys()
    ]
    return not any(map(is_costly, [item.function, *filter(_has_code, fixtures)]))


def _is_above(plugin, item):
    return inspect.ismodule(plugin) and Path(plugin.__file__).parent in item.path.parents


@cache
def is_costly(function):
    """It follows the helpers that the function names, and theirs, through tests/ and bench/."""
    seen, waiting = set(), [function]
    while waiting:
        each = inspect.unwrap(waiting.pop())
        if each in seen or not str(each.__module__).startswith(("tests.", "bench.")):
            continue
        seen.add(each)
        if inspect.isclass(each):
            waiting += filter(_has_code, [*each.__bases__, *vars(each).values()])
            continue
        for code in _with_inner_code(each.__code__):
            if _COSTLY.intersection(code.co_names):
                return True
            waiting += filter(_has_code, map(each.__globals__.get, _globals_named(code)))
    return False


def _has_code(value):
    return inspect.isclass(value) or (callable(value) and inspect.isfunction(inspect.unwrap(value)))


def _with_inner_code(code):
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _with_inner_code(each)


@cache
def _globals_named(code):
    """`co_names` has attributes too, and would take `web.serve` for the helper `serve`."""
    return {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
