"""The three ways to a token: a person's consent, our own credentials, and a refresh token."""

import base64
import hashlib
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from trotline.failures import NeedsKey, NotAllowed, Unavailable
from trotline.gateway.oauth.account import Account
from trotline.gateway.oauth.callback import Callback, open_callback
from trotline.gateway.oauth.challenge import Challenge, union
from trotline.gateway.oauth.discovery import Discovered, discover
from trotline.gateway.oauth.endpoints import quoted
from trotline.gateway.oauth.records import Issuer, Login
from trotline.gateway.oauth.registration import prior_registration, register
from trotline.gateway.oauth.tokens import request_tokens
from trotline_actors.tasks import open_plain_nursery, time_limit

Visit = Callable[[str, Callback], Awaitable[None]]
"""Takes the person to an address. It is cancelled once the answer has come."""

CONSENT_SECONDS = 600
_OFFLINE = "offline_access"


@dataclass(frozen=True, repr=False)
class Consent:
    """A request for a person's consent, with what it takes to redeem the answer."""

    address: str
    account: Account
    login: Login
    redirect_uri: str
    verifier: str

    async def redeem(self, answer: Mapping[str, str]) -> Login:
        grant = {
            "grant_type": "authorization_code",
            "code": _code(self.account.name, self.login.issuer, answer),
            "redirect_uri": self.redirect_uri,
            "code_verifier": self.verifier,
        }
        return await request_tokens(self.account.endpoints, self.account.options, self.login, grant)


async def by_consent(account: Account, visit: Visit) -> Login:
    async with open_callback(account.options.redirect_uri) as callback:
        consent = await request_consent(account, callback.uri, callback.state)
        with time_limit(CONSENT_SECONDS, f"the login to {account.name}"):
            async with open_plain_nursery() as nursery:
                nursery.start_soon(visit, consent.address, callback)
                answer = await callback.answer()
                nursery.cancel_scope.cancel()
    return await consent.redeem(answer)


async def request_consent(
    account: Account, redirect_uri: str, state: str, *, on_web: bool = False
) -> Consent:
    """`on_web` says that the redirect goes to a server, and not to the person's own machine."""
    name, options, endpoints = account.name, account.options, account.endpoints
    found, scopes, last = await _prepare(account)
    issuer = found.issuer
    if not issuer.authorization_endpoint or "S256" not in (issuer.code_challenge_methods_supported or ()):
        raise NotAllowed(
            f"the issuer of {name} does not declare a browser login with PKCE (S256)",
            "Put a token in its headers, or give authorizationUrl and tokenUrl in its oauth",
        )
    page = endpoints.checked(issuer.authorization_endpoint)
    # Alone, it would take the place of the issuer's default scopes.
    if scopes and _OFFLINE in (issuer.scopes_supported or ()):
        scopes = union(scopes, [_OFFLINE])
    verifier = secrets.token_urlsafe(48)
    digest = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
    if options.client_id:
        client = prior_registration(name, options, issuer, last)
    else:
        client = await register(endpoints, options, issuer, redirect_uri, scopes, on_web=on_web)
    query = {
        "response_type": "code",
        "client_id": client.client_id,
        "redirect_uri": redirect_uri,
        "state": state,
        "code_challenge": digest.decode().rstrip("="),
        "code_challenge_method": "S256",
        "resource": found.resource,
    }
    query |= {"scope": " ".join(scopes)} if scopes else {}
    query |= {"prompt": "consent"} if _OFFLINE in scopes else {}  # or OpenID Connect ignores that scope
    address = f"{page}{'&' if page.query else '?'}{urlencode(query, quote_via=quote)}"
    return Consent(address, account, Login(issuer, found.resource, client, scopes), redirect_uri, verifier)


async def by_credentials(account: Account) -> Login:
    found, scopes, last = await _prepare(account)
    client = prior_registration(account.name, account.options, found.issuer, last)
    grant = {"grant_type": "client_credentials", "scope": " ".join(scopes) or None}
    login = Login(found.issuer, found.resource, client, scopes)
    return await request_tokens(account.endpoints, account.options, login, grant)


async def by_refresh(account: Account, login: Login) -> Login:
    grant = {"grant_type": "refresh_token", "refresh_token": login.refresh_token}
    return await request_tokens(account.endpoints, account.options, login, grant)


async def _prepare(account: Account) -> tuple[Discovered, tuple[str, ...], Login | None]:
    """The issuer, the scopes to ask it for, and the login that the new one replaces."""
    challenge, last = await account.store.challenge(), None
    with suppress(NeedsKey):  # a keyring that has lost it
        last = await account.store.load()
    found = await discover(account.endpoints, account.url, account.options, challenge)
    challenge = challenge or Challenge()
    earlier = last.scopes if last and last.issuer.issuer == found.issuer.issuer else ()
    usual = account.options.scopes or union(earlier, challenge.scopes or found.scopes)
    return found, union(usual, challenge.more_scopes), last


def _code(name: str, issuer: Issuer, answer: Mapping[str, str]) -> str:
    """RFC 9207: nothing is believed of an answer that may be another issuer's, not even its error."""
    expected = "iss" in answer or issuer.authorization_response_iss_parameter_supported
    if expected and answer.get("iss") != issuer.issuer:
        raise NotAllowed(
            f"the answer to the login does not name the issuer of {name}, {quoted(issuer.issuer)}",
            "Tell the server's owner",
        )
    if error := answer.get("error"):
        why = quoted(": ".join(filter(None, (error, answer.get("error_description")))))
        raise NotAllowed(f"the login to {name} was refused ({why})", "Try again, or check its entry's oauth")
    if not (code := answer.get("code")):
        raise Unavailable(f"the answer to the login to {name} holds no code", "Try again")
    return code
