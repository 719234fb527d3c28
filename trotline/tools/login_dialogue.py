"""What one call asks of a person, or tells their agent, while they log in to a child."""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio
from msgspec.structs import replace

from trotline.dispatch.call import Caller
from trotline.dispatch.question import action_of
from trotline.failures import Failure, NeedsKey, NotAllowed, Timeout
from trotline.gateway.oauth.needs_login import LOGIN_TOOL
from trotline.gateway.pending_logins import Pending, PendingLogins, WrongCode
from trotline_protocol.client.callers import MAY_ASK
from trotline_protocol.jsonrpc import Json, RpcError, encode_notification
from trotline_protocol.revisions import MODERN

_TURN_SECONDS = 30
"""The call that has the turn may belong to a client that has left, so the next one then asks as well."""
_BEFORE_DEADLINE = 0.25
"""The dispatcher would say that the call may have taken effect, so our own failure comes first."""
_CODE_FORM = {
    "type": "object",
    "properties": {"code": {"type": "string", "title": "Code"}},
    "required": ["code"],
}


def shows_urls(caller: Caller) -> bool:
    modes = caller.request and caller.request.request.capabilities.get("elicitation")
    return _may_ask(caller) and isinstance(modes, dict) and "url" in modes


def _may_ask(caller: Caller) -> bool:
    return bool(caller.ask and caller.request and caller.request.request.method in MAY_ASK)


class Dialogue:
    def __init__(self, caller: Caller, pending: Pending, cause: str) -> None:
        self._caller, self._pending, self._cause = caller, pending, cause
        self._name = pending.child.name
        self._id = os.urandom(16).hex()
        self._was_sent = False
        """Whether the person has agreed to open the address."""

    async def on_web(self, logins: PendingLogins, page: str) -> None:
        """Where the client cannot ask, the failure tells the agent how to take the person through it."""
        pending, takes_code = self._pending, _may_ask(self._caller) and self._caller.shows_forms
        with suppress(RpcError):  # The client cannot ask after all.
            if shows_urls(self._caller) or (pending.code and takes_code):
                async with self._turn():
                    if not (pending.is_over() or pending.held):
                        await self._open(f"{page}?id={pending.page_id()}")
                    if takes_code:
                        await self._take_code(logins)
        await pending.until(lambda: True)
        if not pending.is_over():
            raise NeedsKey(self._cause, self._by_hand(page))

    async def on_loopback(self, refusal: NeedsKey) -> None:
        pending = self._pending
        try:
            async with self._turn():
                try:
                    await pending.until(lambda: pending.link)
                except Failure as failure:
                    cause = f"{refusal.cause}, and {failure.cause}"
                    raise NeedsKey(cause, failure.next_step or refusal.next_step) from None
                if not pending.is_over():
                    await self._open(pending.link)
                    await pending.until(lambda: False)
                    self._report_done()
        except RpcError:  # The client cannot ask after all.
            pending.end(refusal)
            raise refusal from None

    def _by_hand(self, page: str) -> str:
        arguments = json.dumps({"server": self._name, "code": "THE CODE"})
        finish = f"call {LOGIN_TOOL} with {arguments}, by mcp_call, and try again"
        if self._was_sent:
            return f"Ask the user for the code that their login ends with. Then {finish}"
        address = f"{page}?id={self._pending.page_id()}"
        if self._pending.code:
            return f"Ask the user for the code that they got, or to start again at {address} . Then {finish}"
        return f"Ask the user to open {address} themselves, and for the code that it ends with. Then {finish}"

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        has_turn = False
        try:
            with trio.move_on_at(self._caller.deadline - _BEFORE_DEADLINE) as waiting:
                with trio.move_on_after(_TURN_SECONDS):
                    await self._pending.turn.acquire()
                    has_turn = True
                yield
        finally:
            if has_turn:
                self._pending.turn.release()
        if waiting.cancelled_caught:
            raise Timeout(
                f"the login to {self._name} took longer than this client waits for a call, which did not run",
                "The login is still open, so try again once the user has been through its pages",
            )

    async def _open(self, address: str) -> None:
        params = {"mode": "url", "url": address, "message": f"{self._cause}. Open this address to log in."}
        await self._ask(params if self._is_modern else params | {"elicitationId": self._id})
        self._was_sent = True

    async def _take_code(self, logins: PendingLogins) -> None:
        pending = self._pending
        await pending.until(lambda: pending.code)
        self._report_done()
        message = f"Type the code that your browser shows, to finish your login to {self._name}."
        while pending.code:
            content = (await self._ask({"message": message, "requestedSchema": _CODE_FORM})).get("content")
            if pending.code:  # Another call may have given it meanwhile.
                try:
                    typed = content.get("code", "") if isinstance(content, dict) else ""
                    await logins.confirm(pending.child, str(typed))
                except WrongCode:
                    message = f"That is not the code of your login to {self._name}. Type it again."
        await pending.until(lambda: False)

    async def _ask(self, params: Json) -> Json:
        call, ask = self._caller.request, self._caller.ask
        assert call and ask
        own_params = call.request.params
        answer: Json = (await ask({"login": {"method": "elicitation/create", "params": params}}))["login"]
        # The retry that brought the answer has replaced any answers that were meant for the child.
        call.request = replace(call.request, params=own_params)
        if action_of(answer) != "accept":
            did = "declined" if action_of(answer) == "decline" else "dismissed"
            cause = f"the user {did} the login to {self._name}, so the call did not run"
            self._pending.end(NotAllowed(cause, "Ask them before you try again"))
            await self._pending.until(lambda: True)
        return answer

    def _report_done(self) -> None:
        if self._was_sent and not self._is_modern and (call := self._caller.request) and not call.answered:
            notice = encode_notification("notifications/elicitation/complete", {"elicitationId": self._id})
            call.outlet.offer(notice)

    @property
    def _is_modern(self) -> bool:
        return bool(self._caller.request and self._caller.request.request.revision == MODERN)
