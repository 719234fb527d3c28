"""The steps that may refuse a call: one meant only to read, and one that needs a person's approval."""

import json
import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from functools import partial
from hashlib import sha256

import trio
from msgspec.structs import replace

from trotline.dispatch.call import Caller, ToolCall
from trotline.dispatch.dispatcher import Proceed
from trotline.dispatch.grants import SESSIONLESS_SECONDS, Grant, Grants
from trotline.dispatch.question import (
    ALWAYS,
    ONCE,
    SESSION,
    action_of,
    extent_of,
    question_about,
    question_about_site,
)
from trotline.dispatch.rounds import to_the_end
from trotline.failures import Failure, NotAllowed
from trotline.settings.model import Confirm
from trotline_protocol.jsonrpc import Json, RpcError

_Question = Callable[[bool], Json]
"""It is told whether the form may offer a choice."""

# A refusal names no command and no variable, since the agent that reads it may have a shell.
_NO_OTHER_WAY = "Do not try another way. Tell the user: only they can allow it, or change {}"
_UNSEEN = 3.0
"""Few people read a question and refuse it within this many seconds. One who does is asked again."""


def keep_to_reading(proceed: Proceed, call: ToolCall) -> Awaitable[Json]:
    if call.only_reads and not call.target.is_read_only:
        raise NotAllowed(f"{call.target.name} is not marked as read-only", "Call it with mcp_call")
    return proceed(call)


class Approval:
    def __init__(self, confirm: Confirm, grants: Grants) -> None:
        self._confirm, self._grants = confirm, grants

    def _may_ask(self, call: ToolCall) -> bool:
        target, caller = call.target, call.caller
        if target.always_confirm:
            return True
        # Of the built-in servers' tools, only those that run programs reach beyond our own files.
        if target.is_read_only or not (target.external or (target.server and target.hints("openWorldHint"))):
            return False
        if self._confirm == "auto":
            # Otherwise the client's own prompt is the approval. A shell has no such prompt.
            return caller.is_command or (call.unlisted and caller.shows_forms)
        return self._confirm != "none"

    async def _rule_for(self, call: ToolCall) -> str:
        target = call.target
        if target.always_confirm:
            return f"the confirm list in the entry of {target.server}"
        applies = (
            self._confirm == "writes"
            or target.is_destructive
            or (
                self._confirm == "auto"
                and call.caller.is_command
                and await self._grants.is_strict(target.server, target.identity)
            )
        )
        return "Trotline's setting confirm" if applies else ""

    async def require(self, proceed: Proceed, call: ToolCall) -> Json:
        """This is the dispatch step."""
        if not (self._may_ask(call) and (rule := await self._rule_for(call))):
            return await proceed(call)
        caller, question = call.caller, partial(question_about, call)
        await self._obtain(caller, _grant_for(call), call.target.name, question, rule)
        return await to_the_end(lambda each: proceed(replace(call, caller=each)), caller)

    async def require_for_site(self, caller: Caller, site: str, steps: Sequence[object]) -> None:
        """`browse` is marked as destructive, so a client that cannot ask has shown a prompt of its own."""
        if self._confirm == "none" or (
            self._confirm == "auto" and not (caller.is_command or caller.shows_forms)
        ):
            return
        grant, question = Grant(caller.owner, "", site), question_about_site(site, steps)
        what, rule = f"browse on {site}", "Trotline's setting confirm"
        await self._obtain(caller, grant, what, lambda _: question, rule, least=SESSION)

    async def _obtain(
        self, caller: Caller, grant: Grant, what: str, question: _Question, rule: str, least: str = ONCE
    ) -> None:
        # A program's calls take turns, so that one answer can cover those that wait.
        async with caller.turn or nullcontext():
            if await self._grants.has(grant, caller.connection):
                return
            with trio.move_on_at(caller.deadline) as waiting:
                extent = await _ask(caller, what, question, _NO_OTHER_WAY.format(rule))
            if waiting.cancelled_caught:
                cause = f"the user did not approve {what} in time, so it did not run"
                raise NotAllowed(cause, "Ask them whether to try again")
            if SESSION in (extent, least):
                seconds = math.inf if caller.session else SESSIONLESS_SECONDS
                self._grants.add_for_session(grant, caller.connection, seconds)
            elif extent == ALWAYS:
                await self._grants.add(grant)


def _grant_for(call: ToolCall) -> Grant:
    target = call.target
    tool = json.dumps([target.configuration, target.definition], sort_keys=True)
    return Grant(call.caller.owner, target.server, sha256(tool.encode()).hexdigest())


async def _ask(caller: Caller, what: str, question: _Question, next_step: str) -> str:
    needs = f"{what} needs the user's approval"
    if (ask := caller.ask) is None:
        raise NotAllowed(f"{needs}, and there is no way to ask here", next_step)
    try:
        began = trio.current_time()
        answer = (await ask({"approval": question(True)})).get("approval")
        # With its approvals turned off, Codex declines any form that has a field, and decides a plain one
        # by the access that the user gave it.
        if caller.is_codex and action_of(answer) == "decline" and trio.current_time() < began + _UNSEEN:
            answer = (await ask({"plain": question(False)})).get("plain")
    except RpcError:
        raise NotAllowed(f"{needs}, and this client cannot ask", next_step) from None
    except Failure as failure:
        raise NotAllowed(f"{needs}, and {failure.cause}", next_step) from None
    if extent := extent_of(answer):
        return extent
    if action_of(answer) == "cancel":
        cause = f"{needs}, and the question was dismissed or nobody was there to see it, so it did not run"
        raise NotAllowed(cause, next_step)
    raise NotAllowed(f"the user did not approve this call of {what}, so it did not run", next_step)
