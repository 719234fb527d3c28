"""Runs a program for a caller. Each call that it makes is that caller's own, through the one dispatch."""

from collections.abc import Awaitable, Callable
from functools import partial

import msgspec
import trio
from msgspec.structs import replace

from trotline.dispatch.call import Caller
from trotline.dispatch.rounds import to_the_end
from trotline.failures import Failure, NotAllowed, Unavailable
from trotline.programs import reports
from trotline.programs.execution import Program, execute
from trotline.programs.interpreter import Answer, Limits
from trotline.programs.results import texts_of
from trotline.programs.settings import CodeSettings, has_interpreter
from trotline.workers.pool import Lease
from trotline_actors.ref import Ref
from trotline_protocol.jsonrpc import Json, RpcError, encode
from trotline_protocol.results import text_result

CallTool = Callable[[Caller, str, Json], Awaitable[Json]]
FindSchema = Callable[[str, Json], Awaitable[Json | None]]
"""It gives the output schema that the result of a call follows."""

_LONGEST_FAILURE = 4000
_REPORT_SECONDS = 2


class Runner(msgspec.Struct, frozen=True):
    pool: Ref
    settings: CodeSettings

    async def run(
        self, code: str, seconds: float | None, caller: Caller, call_tool: CallTool, find_schema: FindSchema
    ) -> Json:
        """A tool's result, uncut."""
        if not has_interpreter():
            step = 'Install the extra trotline[code]: in its clone, run `uv tool install ".[code]"`'
            raise Unavailable("programs need an interpreter that is not installed", step)
        if caller.in_program:
            raise NotAllowed("a program cannot run another", "Put its code in this one")
        settings, clock = self.settings, trio.CancelScope()
        # The report of what had run must reach the client before it gives up.
        latest = caller.deadline - _REPORT_SECONDS
        limits = Limits(
            max(min(seconds or settings.code_timeout, round(latest - trio.current_time() - 1, 1)), 0.1),
            settings.code_memory_bytes,
            settings.code_output_bytes,
            settings.code_max_calls,
        )
        inner = replace(
            caller,
            ask=caller.ask and _off_the_clock(caller.ask, clock, latest),
            progress=None,
            turn=trio.Lock(),
        )

        async def call(name: str, arguments: Json) -> Answer:
            try:
                result = await to_the_end(lambda each: call_tool(each, name, arguments), inner)
            except Failure as failure:
                return Answer(failure=str(failure))
            except RpcError as error:
                return Answer(failure=f"invalid_argument: {error.message[:_LONGEST_FAILURE]}")
            if result.get("isError"):
                text = "\n".join(texts_of(result))
                return Answer(failure=f"{name} gave an error: {text[:_LONGEST_FAILURE]}")
            return Answer(name, encode(result), await find_schema(name, arguments))

        outcome = await self.pool.ask(Lease(partial(execute, Program(code, limits, call, clock))))
        if outcome.error:
            return text_result(reports.failure_report(outcome.error, outcome, limits)) | {"isError": True}
        return text_result(reports.success_report(outcome))


def _off_the_clock(
    ask: Callable[[Json], Awaitable[Json]], clock: trio.CancelScope, latest: float
) -> Callable[[Json], Awaitable[Json]]:
    """The time that a person takes over a question is not the program's."""
    one_at_a_time = trio.Lock()

    async def asking(questions: Json) -> Json:
        async with one_at_a_time:
            left, clock.deadline = clock.deadline - trio.current_time(), latest
            try:
                return await ask(questions)
            finally:
                clock.deadline = min(trio.current_time() + left, latest)

    return asking
