"""Who may come in: `Host`, `Origin`, tokens and rate limits."""

import hashlib
import hmac
import math
import re
import time
from collections import OrderedDict
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from trotline_actors.failure import Failure
from trotline_transports.server.options import Identity, InsufficientScope, InvalidToken, NetworkOptions

_ANONYMOUS = Identity("")
_MAX_VERDICTS = 10_000
_VERDICT_SECONDS = 60


class Refusal(Exception):
    """A request that ends with an HTTP error."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or {}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Access:
    def __init__(self, options: NetworkOptions) -> None:
        self.needs_token = False
        self.configure(options)

    def configure(self, options: NetworkOptions) -> None:
        self._options = options
        self._digests = {name: _digest(secret.encode()) for name, secret in options.tokens.items()}
        self._verdicts: OrderedDict[bytes, tuple[Identity, float]] = OrderedDict()
        """By the token's digest, oldest first, each with the time until which it holds."""
        # A server whose last token is removed admits nobody.
        self.needs_token |= bool(options.tokens or options.verifier)
        self._names = {_host_in(name) for name in options.host_names} | {options.host.lower(), "localhost"}
        self._names.discard("")
        self._origins = {origin.lower().rstrip("/") for origin in options.origins}
        self._local = is_loopback(options.host)
        # Rebinding a name gets a web page past a firewall, but not past a token.
        self._any_name = "*" in options.host_names or (
            self.needs_token and not self._local and not options.host_names
        )

    def check_source(self, headers: Mapping[str, str]) -> None:
        """Keeps out web pages, which can make a visitor's browser send requests here."""
        host = _host_in(headers.get("host", ""))
        if not (self._any_name or host in self._names or _is_address(host, only_loopback=self._local)):
            raise Refusal(403, "This Host is not allowed. Add it to the server's host_names")
        if self._options.via and self._options.via in headers.get("via", ""):
            raise Refusal(508, "This server is asking itself")
        origin = headers.get("origin")
        if origin is None or self.is_listed(origin):
            return
        authority = origin.partition("://")[2].lower()
        if authority != headers.get("host", "?").lower() and not (
            is_loopback(host) and is_loopback(_host_in(authority))
        ):
            raise Refusal(403, "This Origin is not allowed. Add it to the server's origins")

    def is_listed(self, origin: str) -> bool:
        return origin.lower() in self._origins

    def _recognise(self, headers: Mapping[str, str]) -> Identity | None:
        """Who this is, if that is known without asking the verifier."""
        if not self.needs_token:
            return _ANONYMOUS
        offered = [_bearer(headers), headers.get("x-api-key", "").encode("latin-1").strip()]
        digests = [_digest(secret) for secret in offered if secret]
        # Digests have one length, and every token is compared, so the time taken says nothing.
        names = [
            name
            for given in digests
            for name, known in self._digests.items()
            if hmac.compare_digest(given, known)
        ]
        if names:
            return Identity(names[0])
        verdict = self._verdicts.get(digests[0]) if offered[0] else None
        return verdict[0] if verdict and time.time() < verdict[1] else None

    async def identify(self, headers: Mapping[str, str]) -> Identity:
        if identity := self._recognise(headers):
            return identity
        verifier, token = self._options.verifier, _bearer(headers)
        if not (verifier and token):
            challenge = f"Bearer {verifier.challenge}" if verifier else "Bearer"
            message = "Send a valid token, as Authorization: Bearer or X-API-Key"
            raise Refusal(401, message, {"www-authenticate": challenge})
        try:
            identity = await verifier.verify(token.decode("latin-1"))
        except InvalidToken as error:
            lacks_scope = isinstance(error, InsufficientScope)
            status, code = (403, "insufficient_scope") if lacks_scope else (401, "invalid_token")
            challenge = f'Bearer error="{code}", error_description="{error}", {verifier.challenge}'
            raise Refusal(status, str(error), {"www-authenticate": challenge}) from None
        except Failure as failure:  # a 401 would make the client throw away a token that may be good
            raise Refusal(503, str(failure), {"retry-after": "5"}) from None
        self._verdicts[key := _digest(token)] = (
            identity,
            min(identity.expires, time.time() + _VERDICT_SECONDS),
        )
        self._verdicts.move_to_end(key)
        if len(self._verdicts) > _MAX_VERDICTS:
            self._verdicts.popitem(last=False)
        return identity

    @property
    def limits_rate(self) -> bool:
        return self._options.rate_limit is not None

    async def charge(self, principal: str) -> None:
        if self._options.rate_limit and (wait := await self._options.rate_limit(principal)):
            seconds = str(math.ceil(wait))
            raise Refusal(
                429, f"Too many requests (rate_limit). Try again in {seconds} s", {"retry-after": seconds}
            )


def _bearer(headers: Mapping[str, str]) -> bytes:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.encode("latin-1").strip() if scheme.lower() == "bearer" else b""


def _digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def _host_in(authority: str) -> str:
    try:
        return "" if re.search(r"[@/?#,\s]", authority) else urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _is_address(host: str, *, only_loopback: bool) -> bool:
    try:
        return ip_address(host).is_loopback or not only_loopback
    except ValueError:
        return False
