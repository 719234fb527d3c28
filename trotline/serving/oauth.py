"""An OAuth resource server: its metadata, and the check of an access token."""

import time
import warnings
from base64 import urlsafe_b64decode
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
from joserfc import jws
from joserfc.errors import JoseError, SecurityWarning

from trotline.access.rules import GROUP, SCOPE, Rules
from trotline.failures import InvalidArgument
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.urls import parse_url
from trotline.serving.issuer import IssuerKeys, is_secure
from trotline.settings.model import SettingsError
from trotline_protocol.jsonrpc import Json
from trotline_transports.server.options import Identity, InsufficientScope, InvalidToken, TokenVerifier

LEEWAY = 30
"""Seconds by which the issuer's clock may differ from ours."""

_WELL_KNOWN = "/.well-known/oauth-protected-resource"
_ALGORITHMS = (
    *(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
    "Ed25519",
)

# Issuers still use this older name, and the warning would break a log of JSON lines.
warnings.filterwarnings("ignore", "EdDSA", SecurityWarning)


class _Registry(jws.JWSRegistry):
    max_header_length = 16_384  # some issuers put a chain of certificates there


class _Header(msgspec.Struct):
    alg: str
    kid: str | None = None
    crit: None = None
    """We know no extensions."""


class _Claims(msgspec.Struct):
    iss: str
    aud: str | list[str]
    sub: Annotated[str, msgspec.Meta(min_length=1, max_length=255)]
    exp: float
    nbf: float = 0


class ResourceServer:
    def __init__(self, issuer: str, audience: str, fetcher: Fetcher, rules: Rules, groups_claim: str) -> None:
        _check_url("oauth_issuer", issuer)
        _check_url("oauth_audience", audience)
        if not is_secure(issuer):
            raise SettingsError("oauth_issuer must be https, unless it is on this machine's loopback.")
        self.keys = IssuerKeys(issuer, fetcher)
        self.prefix = f"{issuer}#"
        """Of each subject's principal. Another issuer may give the same `sub` to somebody else."""
        self._rules, self._groups_claim = rules, groups_claim
        self._issuer = issuer
        self._audience = audience
        self._address = urlsplit(audience.rstrip("/"))
        self._registry = _Registry(algorithms=_ALGORITHMS, strict_check_header=False)

    @property
    def host_name(self) -> str:
        return self._address.netloc

    def documents(self) -> dict[str, bytes]:
        """The metadata of RFC 9728, at each path where a client may look."""
        metadata = {
            "resource": self._audience,
            "authorization_servers": [self._issuer],
            "bearer_methods_supported": ["header"],
            "resource_name": "Trotline",
        } | ({"scopes_supported": self._rules.scopes} if self._rules.scopes else {})
        paths = (_WELL_KNOWN + path for path in ("", "/mcp", self._address.path))
        return dict.fromkeys(paths, msgspec.json.encode(metadata))

    def verifier(self) -> TokenVerifier:
        url = self._address._replace(path=_WELL_KNOWN + self._address.path).geturl()
        scope = f', scope="{" ".join(self._rules.scopes)}"' if self._rules.scopes else ""
        return TokenVerifier(self.verify, f'resource_metadata="{url}"{scope}')

    async def verify(self, token: str) -> Identity:
        header, claims, all_claims = _parse(token)
        if header.alg not in _ALGORITHMS:
            raise InvalidToken("The token must be signed with an RSA, ECDSA or Ed25519 key")
        self._check(claims)  # first, since these refusals need nothing from the issuer
        if not self._is_signed(token, header):
            if header.kid is None or not self.keys.known(header.kid):  # the issuer may have a new key
                await self.keys.refresh()
            if not self._is_signed(token, header):
                raise InvalidToken("The token's signature is not from a key of oauth_issuer")
        owner, roles = self.prefix + claims.sub, self._roles(all_claims)
        if self._rules.scopes and not self._rules.matching(owner, roles):
            raise InsufficientScope("No access rule matches the token's subject, scopes or groups")
        return Identity(owner, claims.exp + LEEWAY, roles)

    def _roles(self, claims: Json) -> frozenset[str]:
        """RFC 9068 has `scope` as one text. Some issuers call it `scp`, or make it a list."""
        scopes = (
            word for name in ("scope", "scp") for text in _texts(claims.get(name)) for word in text.split()
        )
        groups = _texts(claims.get(self._groups_claim))
        return frozenset([*(SCOPE + each for each in scopes), *(GROUP + each for each in groups)])

    def _check(self, claims: _Claims) -> None:
        audiences = [claims.aud] if isinstance(claims.aud, str) else claims.aud
        if claims.iss != self._issuer:
            raise InvalidToken("The token's issuer is not oauth_issuer")
        # Clients differ on whether a server's address ends in a slash.
        if self._audience.removesuffix("/") not in (each.removesuffix("/") for each in audiences):
            raise InvalidToken("The token's audience is not oauth_audience")
        if time.time() >= claims.exp + LEEWAY:
            raise InvalidToken("The token has expired")
        if time.time() < claims.nbf - LEEWAY:
            raise InvalidToken("The token is not valid yet")

    def _is_signed(self, token: str, header: _Header) -> bool:
        for key in self.keys.known(header.kid):
            with suppress(JoseError, ValueError):
                jws.deserialize_compact(token, key, registry=self._registry)
                return True
        return False


def _texts(claim: object) -> list[str]:
    return [each for each in (claim if isinstance(claim, list) else [claim]) if isinstance(each, str)]


def _parse(token: str) -> tuple[_Header, _Claims, Json]:
    """Nothing that this gives is proven yet."""
    try:
        header, claims, _ = (urlsafe_b64decode(f"{part}==") for part in token.split("."))
        decode = msgspec.json.decode
        return decode(header, type=_Header), decode(claims, type=_Claims), decode(claims, type=Json)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise InvalidToken("The token is neither a known one nor a JWT with iss, aud, sub and exp") from None


def _check_url(setting: str, url: str) -> None:
    with suppress(InvalidArgument, ValueError):
        parse_url(url)
        if urlsplit(url).username is None and url.isascii() and not set(url) & set('"\\'):
            return
    raise SettingsError(f"{setting} is not valid. Valid values: an ASCII URL with no user name.")
