"""Puts a token on each request to one server, and renews it. It never asks a person for anything."""

import math
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress

import trio
from msgspec.structs import replace

from trotline.failures import NeedsKey, Timeout, Unavailable
from trotline.fetch.connection import Incoming
from trotline.fetch.streams import Connector
from trotline.gateway.oauth.account import Account
from trotline.gateway.oauth.challenge import Challenge, read_challenge
from trotline.gateway.oauth.grants import by_credentials, by_refresh
from trotline.gateway.oauth.masking import masked
from trotline.gateway.oauth.needs_login import NeedsLogin
from trotline.gateway.oauth.records import Login
from trotline.gateway.oauth.tokens import GrantRefused
from trotline_protocol import jsonrpc

_ATTEMPTS = 3
_REREAD_SECONDS = 5
"""How soon a logout or a new login in another process is noticed, if the server refuses nothing."""
_REST_SECONDS = 20
"""After a renewal that did not help."""


class Authorizer:
    def __init__(self, account: Account) -> None:
        self.account = account
        self._login: Login | None = None
        self._due = -math.inf
        self._resting_until = -math.inf
        self._lock = trio.Lock()

    @asynccontextmanager
    async def exchange(
        self, connector: Connector, method: str, url: str, headers: Mapping[str, str], body: bytes
    ) -> AsyncIterator[Incoming]:
        """A server does not act on a request that it challenges, so sending it again is safe."""
        token, renewed = await self.token(), False
        for _ in range(_ATTEMPTS):
            sent = {**headers, "authorization": f"Bearer {token}"} if token else headers
            async with connector.exchange(method, url, sent, body) as response:
                status = response.status
                header = response.headers.get("www-authenticate", "")
                challenge = read_challenge(status, header) if status in (401, 403) else None
                if challenge is None:
                    yield Incoming(status, response.headers, masked(response.chunks, token))
                    return
            async with self._lock:
                await self._load()
                if self._token == token:  # or another call or process has already seen to it
                    with suppress(Unavailable):  # a folder that cannot be written must not hide the cause
                        async with self.account.store.locked():
                            await self.account.store.note(challenge)
                    if renewed:
                        self._resting_until = trio.current_time() + _REST_SECONDS
                    elif renewed := self._may_help(status, challenge):
                        await self._renew()
                if self._token in (token, ""):
                    break
                token = self._token
        assert challenge
        raise self._refusal(status, challenge, _follows_up(headers, body))

    async def token(self) -> str:
        """Empty if there is none. Many servers offer part of themselves without one."""
        if trio.current_time() >= self._due or self._is_stale():
            async with self._lock:
                if trio.current_time() >= self._due:
                    with suppress(Unavailable):  # it matters only once the server wants a token
                        await self._load()
                    self._due = trio.current_time() + _REREAD_SECONDS
                if self._is_stale():
                    await self._renew_early()
        return self._token

    @property
    def _token(self) -> str:
        return self._login.access_token if self._login else ""

    @property
    def _is_renewable(self) -> bool:
        return self.account.options.unattended or bool(self._login and self._login.refresh_token)

    def _is_stale(self) -> bool:
        if not (self._login and self._is_renewable):
            return False
        resting = trio.current_time() < self._resting_until
        return time.time() >= (self._login.expires_at if resting else self._login.renew_at)

    def _may_help(self, status: int, challenge: Challenge) -> bool:
        if status == 403 or challenge.more_scopes:
            return self.account.options.unattended and bool(self._unasked(challenge))
        return self._is_renewable and trio.current_time() >= self._resting_until

    def _unasked(self, challenge: Challenge) -> set[str]:
        return set(challenge.more_scopes) - set(self._login.scopes if self._login else ())

    async def _load(self) -> None:
        self._login = await self.account.store.load()

    async def _renew_early(self) -> None:
        try:
            await self._renew()
        except (Unavailable, Timeout):
            if not self._login or time.time() >= self._login.expires_at:
                raise
            self._resting_until = trio.current_time() + _REST_SECONDS

    async def _renew(self) -> None:
        account, stale = self.account, self._token
        async with account.store.locked():
            await self._load()
            if self._token != stale or not self._is_renewable:
                return
            # The issuer may void the old refresh token as it answers. Each wait in here has its deadline.
            with trio.CancelScope(shield=not account.options.unattended):
                if self._login and not account.options.unattended:
                    try:
                        login = await by_refresh(account, self._login)
                    except GrantRefused:
                        login = replace(self._login, access_token="", refresh_token="")
                else:
                    login = await by_credentials(account)
                await account.store.save(login)
                self._login = login

    def _refusal(self, status: int, challenge: Challenge, may_have_run: bool) -> NeedsKey:
        name, scopes = self.account.name, " ".join(challenge.more_scopes)[:300]
        if self.account.options.unattended:
            wanted = f", and wants the scope {scopes}" if scopes else ""
            return NeedsKey(
                f"{name} refuses its client's token (HTTP {status}){wanted}", "Check that client's rights"
            )
        how = self.account.how_to_log_in
        then = "check whether the call took effect before you repeat it" if may_have_run else "try again"
        step = f"{how[0].upper()}{how[1:]}, and then {then}"
        if wants_scope := bool(self._token and (status == 403 or scopes)):
            if not self._unasked(challenge):
                return NeedsKey(
                    f"{name} wants more scope than it granted at the login "
                    f"({scopes or 'it does not say which'})",
                    f"Get that right for the account, or list scopes in the entry's oauth. Then {how}",
                )
            cause = f"{name} needs a login with more scope for this: {scopes}"
        elif self._login:
            cause = f"the login to {name} has expired or is no longer accepted"
        else:
            cause = f"{name} needs a login (HTTP {status})"
            if not challenge.metadata_url:
                step = f"Put a valid token in its headers or, if it has OAuth, {how}"
        refusal = NeedsLogin(cause, step)
        refusal.server, refusal.wants_scope, refusal.may_have_run = name, wants_scope, may_have_run
        return refusal


def _follows_up(headers: Mapping[str, str], body: bytes) -> bool:
    """Whether a request only asks how an earlier one went, by resuming its stream or polling its task."""
    message = jsonrpc.decode(body)
    is_poll = isinstance(message, jsonrpc.Envelope) and (message.method or "").startswith("tasks/")
    return is_poll or "last-event-id" in headers
