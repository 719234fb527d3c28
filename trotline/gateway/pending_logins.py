"""Logins that a running server has begun for a person, and that they have not finished yet."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import NamedTuple

import trio

from trotline.failures import Busy, Failure, NeedsKey, NotAllowed, Timeout, Unavailable
from trotline.gateway.child import Child
from trotline.gateway.oauth.callback import Callback
from trotline.gateway.oauth.grants import CONSENT_SECONDS, Consent, by_consent
from trotline.gateway.oauth.records import Login
from trotline_protocol.changes import Changes

_MOST = 1000
_MOST_FOR_AN_OWNER = 20
_TRIES = 3
_CODE_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789"
_CODE_LENGTH = 8


class Attempt(NamedTuple):
    """One browser's trip to the issuer."""

    consent: Consent
    state: str
    cookie: str


class Pending:
    """One owner's login to one server. It outlives the call that began it, as a person may take longer."""

    def __init__(self, child: Child) -> None:
        self.child = child
        self.link = ""
        """It is what the person opens: a page's id, or the issuer's address. It is empty once it is used."""
        self.attempt: Attempt | None = None
        self.held: Login | None = None
        """These tokens are neither stored nor used until the owner gives the `code`."""
        self.code = ""
        self.wrong_codes = 0
        self.turn = trio.Lock()
        """Calls take turns, so that the person is asked once for all of them."""
        self.expires = trio.current_time() + CONSENT_SECONDS
        self._ended = False
        self._failure: Failure | None = None
        self._changed = trio.lowlevel.ParkingLot()

    def is_over(self) -> bool:
        name = self.child.name
        if self.child.is_retired:  # Its entry has changed, or its owner's token is gone.
            self.end(Unavailable(f"{name} was changed or removed during the login", "Try again"))
        elif trio.current_time() >= self.expires:
            cause = f"the login to {name} was not finished within {CONSENT_SECONDS // 60} minutes"
            self.end(Timeout(cause, "Ask the user whether to try again"))
        return self._ended

    def end(self, failure: Failure | None = None) -> None:
        if not self._ended:
            self._ended, self._failure = True, failure
            self.link, self.attempt, self.held, self.code = "", None, None, ""
            self._changed.unpark_all()

    async def until(self, is_ready: Callable[[], object]) -> None:
        """It also returns once the login is kept, and raises if the login has failed."""
        while not (self.is_over() or is_ready()):
            with trio.move_on_at(self.expires):
                await self._changed.park()
        if self._failure:
            raise copy(self._failure)

    def offer(self, link: str) -> None:
        self.link = link
        self._changed.unpark_all()

    def page_id(self) -> str:
        """A new one leaves a browser that is already at the issuer alone, until it is used."""
        if not self.held:
            self.expires = trio.current_time() + CONSENT_SECONDS
        self.link = self.link or secrets.token_urlsafe(18)
        return self.link

    def hold(self, login: Login) -> str:
        """Give the code that releases it, which only the browser that logged in may see."""
        self.held, self.wrong_codes = login, 0
        self.code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
        self._changed.unpark_all()
        return f"{self.code[: _CODE_LENGTH // 2]}-{self.code[_CODE_LENGTH // 2 :]}"


class WrongCode(NeedsKey):
    """The login goes on, so the person may give the code again."""


class PendingLogins:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._all: list[Pending] = []

    def find(self, fits: Callable[[Pending], object]) -> Pending | None:
        self._all = [each for each in self._all if not each.is_over()]
        return next(filter(fits, self._all), None)

    def of(self, child: Child) -> Pending | None:
        return self.find(lambda each: each.child is child)

    def begin(self, child: Child) -> Pending:
        if pending := self.of(child):
            return pending
        own = sum(each.child.entry.owner == child.entry.owner for each in self._all)
        if own >= _MOST_FOR_AN_OWNER or len(self._all) >= _MOST:
            raise Busy("too many logins are unfinished", "Finish some, or try again in ten minutes")
        self._all.append(pending := Pending(child))
        return pending

    async def confirm(self, child: Child, typed: str) -> None:
        """`child` is the instance of the owner who gives the code, so this proves who was at the browser."""
        code, name = "".join(filter(str.isalnum, typed)).upper(), child.name
        again = "Try the call again for a new link"
        if pending := self.find(lambda each: matches(code, each.code)):
            if pending.child.entry.owner != child.entry.owner:
                pending.end(NotAllowed(f"somebody else used this link to {name}, so it is void", again))
                raise NotAllowed(
                    "that code is from a link that was made for somebody else, so the login was thrown away",
                    "Tell the user to open only the links that their own client gives them",
                )
            if pending.child is child and (login := pending.held):
                pending.code = ""
                await self._keep(pending, login)
                return
        if not ((pending := self.of(child)) and pending.code):
            raise NeedsKey(f"no login to {name} is waiting for a code", again)
        pending.wrong_codes += 1
        if pending.wrong_codes < _TRIES:
            raise WrongCode(f"that is not the code of the login to {name}", "Ask the user for it again")
        pending.end(failure := NeedsKey(f"the code was wrong {_TRIES} times, so the login is void", again))
        raise copy(failure)

    async def on_loopback(self, pending: Pending) -> None:
        """It needs no code, since only a browser on this machine can reach the callback."""

        async def visit(address: str, callback: Callback) -> None:
            if not callback.listens:
                raise NeedsKey("its redirectUri does not lead to this machine")
            pending.offer(address)
            await pending.until(lambda: False)

        try:
            await self._keep(pending, await by_consent(pending.child.account(), visit))
        except Failure as failure:
            pending.end(failure)

    async def _keep(self, pending: Pending, login: Login) -> None:
        child, store = pending.child, pending.child.account().store
        try:
            with trio.CancelScope(shield=True):  # The code is spent. The lock has its own deadline.
                async with store.locked():
                    await pending.until(lambda: True)
                    await store.save(login)
                    pending.end()
        except Failure as failure:
            pending.end(failure)
            raise
        try:
            with suppress(Failure):  # The next call meets it again, and reports it.
                await child.refresh(always=True)
        finally:
            self._changes.list_changed("tools", child.entry.owner)


def matches(given: str, secret: str) -> bool:
    return bool(secret) and given.isascii() and secrets.compare_digest(given, secret)
