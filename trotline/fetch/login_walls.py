"""Knows when a site asks for a login, and says what the user must run."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from trotline.failures import Blocked, Forbidden, LoginWall, NeedsKey, NotFound
from trotline.fetch.messages import Response
from trotline.fetch.sign_in import Ticket, is_within, site_name
from trotline.fetch.urls import Origin

_LOGIN = r"(?:log|sign)[_-]?[io]n|sso|saml2?|sessions?/new|authori[sz]e|authenticate|openid-connect/auth"
_LOGIN_PAGE = re.compile(rf"(?i)(?:^|[/:_-])(?:user|service)?(?:{_LOGIN})(?:\.\w+)?/?$")
_LOGIN_HOST = re.compile(rf"(?:{_LOGIN})\.")
_WAY_BACK = re.compile(r"(?i)(?:^|&)[\w.]*(?:next|return|redirect|continue|dest|back|service|callback|saml)")
_PASSWORD_FIELD = re.compile(rb"""(?i)type=["']?password""")
_SIGN_OUT = re.compile(rb"""(?i)(?:href|action)=["']?[^"'<>\s]{0,200}(?:log|sign)[_-]?(?:out|off)""")


def command(verb: str, owner: str, origin: Origin) -> str:
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["trotline", verb, f"{origin.scheme}://{origin}", *["--owner", owner] * bool(owner)])


def leads_to_login(asked: str, reached: str, body: bytes = b"") -> bool:
    """A manual may redirect to its page about logins, so a deep address needs a second sign."""
    start, end = urlsplit(asked), urlsplit(reached)
    is_elsewhere = site_name(start.hostname or "") != site_name(end.hostname or "")
    route, _, route_query = end.fragment.partition("?")
    path = route if route.startswith(("/", "!")) else end.path
    if _LOGIN_PAGE.search(start.path) or _LOGIN_PAGE.search(start.fragment) or offers_sign_out(body):
        return False
    if is_elsewhere and _LOGIN_HOST.match(end.hostname or ""):
        return True
    is_short = re.fullmatch(rf"(?i)/(?:(?:users?|accounts?|auth)/)?(?:{_LOGIN})(?:\.\w+)?/?", path)
    has_sign = is_short or _WAY_BACK.search(end.query or route_query) or _PASSWORD_FIELD.search(body)
    return bool(_LOGIN_PAGE.search(path) and has_sign)


def offers_sign_out(body: bytes) -> bool:
    """The person is then signed in, though the page may ask for a password in order to change it."""
    return bool(_SIGN_OUT.search(body, 0, 1 << 18))


def was_refused_data(rendered: Response, ticket: Ticket) -> bool:
    """An application may renew its token after a 401 and ask again, so only the last answer counts."""
    last = {each.url: each.status for each in rendered.earlier}
    hosts = (urlsplit(url).hostname or "" for url, status in last.items() if status == 401)
    return any(is_within(host, site_name(ticket.origin.host)) for host in hosts)


def expired(ticket: Ticket, origin: Origin, cause: str) -> NeedsKey:
    """A subdomain may have a login of its own, so the command names the site that was asked for."""
    site = ticket.origin if site_name(origin.host) == site_name(ticket.origin.host) else origin
    login, logout = command("login", ticket.owner, site), command("logout", ticket.owner, ticket.origin)
    return NeedsKey(cause, f"Ask the user to run `{login}`, or `{logout}` to read the site signed out")


def of_ended_sign_in() -> NotFound:
    return NotFound(
        "the cursor continues what was read with a sign-in that has ended", "Make the first call again"
    )


@contextmanager
def explaining_logins(owner: str, origin: Origin, ticket: Ticket | None) -> Iterator[None]:
    try:
        yield
    except (LoginWall, Forbidden) as refusal:
        cause, run = refusal.cause.rstrip("."), f"run `{command('login', owner, origin)}`"
        if ticket and isinstance(refusal, LoginWall):
            raise expired(ticket, origin, f"{cause}, so the sign-in has probably expired") from None
        if ticket:
            step = f"The account may have no access. If its sign-in has expired, the user can {run}"
        elif isinstance(refusal, LoginWall):
            step = f"Try another source, or ask the user to {run}"
        else:
            step = f"{refusal.next_step}. If the user has an account there, they can {run}"
        raise Blocked(refusal.cause, step) from None
