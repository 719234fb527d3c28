"""Has a person log in to a child from their own client, when a call needs it or `mcp_login` asks."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, TypeVar

import trio
from msgspec import Meta

from trotline.access.rules import Rules
from trotline.dispatch.call import Caller
from trotline.failures import NeedsKey, NotAllowed, NotFound
from trotline.gateway.child import Child
from trotline.gateway.gateway import Gateway
from trotline.gateway.oauth.needs_login import NeedsLogin
from trotline.gateway.owners import Gateways
from trotline.tools.declaring import tool
from trotline_actors.tasks import start_detached
from trotline_protocol.arguments import Arguments
from trotline_protocol.changes import Changes
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import text_block

if TYPE_CHECKING:  # OAuth needs httpx, which is slow to import
    from trotline.gateway.pending_logins import PendingLogins

Result = TypeVar("Result")

LOGIN_PATH, CALLBACK_PATH = "/login", "/login/callback"
_MOST_STEP_UPS = 2


class Logins:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.public_url: str | None = None
        """A network server sets it. It is empty if that server does not know its own address."""
        self.nursery: trio.Nursery | None = None
        """A server on stdio sets it, and its logins listen on loopback there."""

    @cached_property
    def pending(self) -> "PendingLogins":
        from trotline.gateway.pending_logins import PendingLogins

        return PendingLogins(self._changes)

    async def recover(
        self, caller: Caller, gateway: Gateway, refusal: NeedsLogin, again: Callable[[], Awaitable[Result]]
    ) -> Result:
        """Log in and do the work again, but only if the server cannot have acted on it."""
        for _ in range(1 + _MOST_STEP_UPS):
            child = _known(gateway, refusal.server)
            if refusal.may_have_run or not child:
                break
            await self.log_in(caller, child, refusal)
            try:
                return await again()
            except NeedsLogin as later:
                refusal = later
                if not refusal.wants_scope:  # The same login again would do no better.
                    break
        raise refusal

    async def log_in(self, caller: Caller, child: Child, refusal: NeedsKey) -> None:
        """It raises `refusal` if the login is not this caller's to make, or not in this way."""
        from trotline.tools.login_dialogue import Dialogue, shows_urls

        # An instance with no owner is shared, or is that of the user at this machine.
        if self.public_url and child.entry.owner:
            dialogue = Dialogue(caller, self.pending.begin(child), refusal.cause)
            await dialogue.on_web(self.pending, self.public_url + LOGIN_PATH)
        elif child.entry.owner:
            command = child.entry.terminal_command("login")
            raise NeedsKey(refusal.cause, f"Ask Trotline's operator to set public_url, or to run `{command}`")
        elif self.nursery and shows_urls(caller):
            if not (pending := self.pending.of(child)):
                start_detached(self.nursery, self.pending.on_loopback, pending := self.pending.begin(child))
            await Dialogue(caller, pending, refusal.cause).on_loopback(refusal)
        else:
            raise refusal


def _known(gateway: Gateway, server: str) -> Child | None:
    return next((child for child in gateway.known if child.name == server), None)


class LoginArguments(Arguments, frozen=True):
    server: Annotated[str, Meta(max_length=200)]
    code: Annotated[str, Meta(max_length=100, description="From the last page of the login")] = ""


@tool(LoginArguments)
async def mcp_login(
    arguments: LoginArguments, caller: Caller, logins: Logins, gateways: Gateways, rules: Rules
) -> Json:
    """Have the user log in to a server. It is never listed, and whoever may use that server may call it."""
    gateway = gateways.of(caller.owner, rules.of(caller.owner, caller.roles))
    if not (child := _known(gateway, name := arguments.server)):
        raise NotFound(f"there is no server {name!r}", "Name one that mcp_discover gives for $.servers")
    account = child.account()
    if account.options.unattended:
        raise NotAllowed(f"{name} gets its tokens without a person", "Call its tools")
    if arguments.code and child.entry.owner:
        await logins.pending.confirm(child, arguments.code)
    else:
        with child, suppress(NeedsKey):  # Its refusal says where its issuer is.
            await child.refresh()
        refusal = NeedsKey(f"{name} needs a login", f"To get one, {account.how_to_log_in}")
        await logins.log_in(caller, child, refusal)
    return {"content": [text_block(f"Logged in to {name}.")]}
