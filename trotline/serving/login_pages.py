"""The two pages of a person's login to a child: one sends them to the issuer, and one takes its answer.

A browser has no token, so these pages cannot tell who is there, and they keep nothing. The last one shows a
code, and the login is kept only when that code comes back from the owner's own client.
"""

import secrets
from html import escape
from urllib.parse import parse_qsl, urlsplit

from trotline.failures import Failure, NotAllowed
from trotline.gateway.oauth.grants import CONSENT_SECONDS, request_consent
from trotline.gateway.pending_logins import Attempt, Pending, PendingLogins, matches
from trotline.tools.logins import CALLBACK_PATH, LOGIN_PATH
from trotline_transports.server.access import is_loopback
from trotline_transports.server.options import Page, PageRequest

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}
_AGAIN = "Ask your agent to try again, and open the new link."


class LoginPages:
    def __init__(self, logins: PendingLogins, public_url: str) -> None:
        self._logins, self._public_url = logins, public_url

    async def show(self, path: str, request: PageRequest) -> Page:
        fields = dict(parse_qsl(request.query, keep_blank_values=True))
        methods = ("GET", "POST") if path == LOGIN_PATH else ("GET",)
        if request.method not in methods:
            return Page(405, _HEADERS | {"allow": ", ".join(methods)})
        if path == LOGIN_PATH:
            pending = self._logins.find(lambda each: matches(fields.get("id", ""), each.link))
        else:
            state = fields.get("state", "")
            pending = self._logins.find(lambda each: each.attempt and matches(state, each.attempt.state))
        if not pending:
            return _gone()
        try:
            if path == CALLBACK_PATH:
                return await self._take_answer(pending, request, fields)
            # A GET uses nothing up, since chat programs fetch a link to show a preview of it.
            return _invitation(pending) if request.method == "GET" else await self._send_on(pending, request)
        except Failure as failure:
            pending.end(failure)
            return _page(400, "The login failed", f"The cause: {failure.cause}.", _AGAIN)

    async def _send_on(self, pending: Pending, request: PageRequest) -> Page:
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return _invitation(pending)  # Another site must not press the button for the person.
        pending.link, state, cookie = "", secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        redirect_uri, public = self._public_url + CALLBACK_PATH, urlsplit(self._public_url)
        on_web = not is_loopback(public.hostname or "")
        consent = await request_consent(pending.child.account(), redirect_uri, state, on_web=on_web)
        if pending.is_over():
            return _gone()
        pending.attempt = Attempt(consent, state, cookie)
        flags = f"Path={public.path}{CALLBACK_PATH}; Max-Age={CONSENT_SECONDS}; HttpOnly; SameSite=Lax"
        flags += "; Secure" * (public.scheme == "https")
        sent_on = {"location": consent.address, "set-cookie": f"{_cookie_name(state)}={cookie}; {flags}"}
        return Page(303, _HEADERS | sent_on)

    async def _take_answer(self, pending: Pending, request: PageRequest, answer: dict[str, str]) -> Page:
        attempt, pending.attempt = pending.attempt, None
        assert attempt
        wanted = f"{_cookie_name(attempt.state)}={attempt.cookie}"
        if not any(matches(each.strip(), wanted) for each in request.headers.get("cookie", "").split(";")):
            raise NotAllowed(
                f"the login to {pending.child.name} was begun in another browser, or cookies are off",
                "Try again, and finish it in one browser",
            )
        login = await attempt.consent.redeem(answer)
        if pending.is_over():
            return _gone()
        return _page(
            200,
            f"Your code is {pending.hold(login)}",
            "To finish, type it where your MCP client asks for it, or tell it to your own agent.",
            f"Give it to nobody else. It lets {_owner(pending)} act as you on {pending.child.name}. "
            "If somebody sent you here, close this page, and they get nothing.",
        )


def _invitation(pending: Pending) -> Page:
    return _page(
        200,
        f"Log in to {pending.child.name}",
        f"This lets {_owner(pending)} act as you on {pending.child.name}.",
        "Go on only if your own MCP client or agent has just given you this link.",
        button="Continue",
    )


def _owner(pending: Pending) -> str:
    return f"the Trotline user {pending.child.entry.owner!r}"  # This spells out marks that hide text.


def _cookie_name(state: str) -> str:
    """One browser may log in to several servers at once."""
    return f"trotline-{state[:8]}"


def _gone() -> Page:
    return _page(404, "This link has been used, or has expired", _AGAIN)


def _page(status: int, heading: str, *paragraphs: str, button: str = "") -> Page:
    parts = [
        '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">',
        f"<title>Trotline</title><h1>{escape(heading)}</h1>",
        *(f"<p>{escape(text)}</p>" for text in paragraphs),
        f'<form method="post"><button>{escape(button)}</button></form>' if button else "",
    ]
    return Page(status, _HEADERS, "\n".join(parts))
