"""Sends a request through its host's actor, and follows redirects from host to host."""

from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import quote, urljoin

from msgspec.structs import replace

from trotline.failures import HttpError, InvalidArgument, NotAllowed, RefusedAddress
from trotline.fetch import signing
from trotline.fetch.actions import by_address
from trotline.fetch.freshness import NO_CACHE, is_private, may_store
from trotline.fetch.host import REDIRECTS, Exchange, Host, SharedState
from trotline.fetch.login_walls import leads_to_login
from trotline.fetch.messages import Request, Response
from trotline.fetch.sign_in import SignIn, Ticket
from trotline.fetch.sign_ins import Held, SignIns
from trotline.fetch.urls import Origin, Url, parse_url
from trotline_actors.baggage import Carried
from trotline_actors.family import Family

fetch_observer = Carried[Callable[[Origin, str, Callable[[], Awaitable[Response]]], Awaitable[Response]]]()
"""It gets the origin and the method of each hop, and the function that makes the request."""

_SAFE_TO_FORWARD = frozenset(
    {"accept", "accept-language", "user-agent", "cache-control", "if-none-match", "if-modified-since"}
)
_ASCII = "".join(map(chr, range(33, 127)))


class Fetcher:
    def __init__(self, hosts: Family[Host], shared: SharedState, sign_ins: SignIns) -> None:
        self.sign_ins = sign_ins
        self.guard = shared.guard
        self.max_redirects = shared.settings.max_redirects
        self._hosts = hosts

    async def fetch(self, request: Request, *, obey_retry_after: bool = True) -> Response:
        """Any status is a response. Routes turn `obey_retry_after` off, since they have cooldowns."""
        url = parse_url(request.url)
        trusted_host = url.origin.host if request.trusted else None
        ticket = request.sign_in if request.sign_in and request.sign_in.covers(url.origin) else None
        cookies, redirects, used = None, list[Response](), list[SignIn]()
        for _ in range(self.max_redirects + 1):
            held = await self._held_for(ticket, url)
            headers = (*request.headers, *(signing.headers_for(held.sign_in, url) if held else ()))
            headers = _with_cookies(headers, cookies.header_for(str(url)) if cookies else "")
            hop = replace(request, url=str(url), headers=headers, sign_in=ticket)
            host = Host(url.origin, trusted=url.origin.host == trusted_host)
            send, observe = partial(self._exchange, host, hop, obey_retry_after), fetch_observer.get()
            response = await (observe(url.origin, hop.method, send) if observe else send())
            if held:
                await signing.take_up(held, url, response)
                used.append(held.sign_in)
            if not (request.follow_redirects and _goes_on(request, response, ticket)):
                response = replace(response, earlier=tuple(redirects))
                return await signing.concealed(response, *used) if ticket else response
            redirects.append(response)
            if "set-cookie" in response.headers and not held:
                from trotline.fetch.connection import RedirectCookies

                cookies = cookies or RedirectCookies()
                cookies.collect(response)
            target = _target(url, response.headers["location"])
            request = _redirected(request, response.status, same_origin=target.origin == url.origin)
            url = target
        raise too_many_redirects(url.origin, self.max_redirects)

    async def _held_for(self, ticket: Ticket | None, url: Url) -> Held | None:
        if not (ticket and ticket.may_go_to(url.origin)):
            return None
        if ticket.only_pages and by_address(str(url)):
            cause = f"an address on {url.origin} seems to sign out or to change something, so it was left"
            raise NotAllowed(cause, "If it is only a page, read it by itself with read_url")
        return await self.sign_ins.redeem(ticket)

    async def _exchange(self, host: Host, request: Request, obey_retry_after: bool) -> Response:
        """Identical requests share one exchange, unless its response turns out to be for one user only."""
        is_alone = NO_CACHE in request.headers or bool(request.sign_in)
        answer = await self._hosts.ask(host, Exchange(request, obey_retry_after, is_alone))
        response = answer.response
        if answer.is_taken and request.safe_to_repeat and (is_private(response) or not may_store(response)):
            answer = await self._hosts.ask(host, Exchange(request, obey_retry_after, alone=True))
        answer.is_taken = True
        return answer.response


def too_many_redirects(origin: Origin, most: int) -> HttpError:
    cause = f"{origin} redirected more than {most} times, probably in a loop"
    return HttpError(cause, "Try another source, or raise max_redirects")


def redirect_target(response: Response) -> str | None:
    if response.status in REDIRECTS and "location" in response.headers:
        return str(_target(parse_url(response.url), response.headers["location"]))
    return None


def _goes_on(request: Request, response: Response, ticket: Ticket | None) -> bool:
    """Nothing of a sign-in would go to another site's login, which could only fail in some other way."""
    if not (target := redirect_target(response)):
        return False
    return not (
        ticket and not ticket.covers(parse_url(target).origin) and leads_to_login(request.url, target)
    )


def _with_cookies(headers: tuple[tuple[str, str], ...], cookies: str) -> tuple[tuple[str, str], ...]:
    if not cookies:
        return headers
    own = [value for name, value in headers if name.lower() == "cookie"]
    return (*headers, ("Cookie", "; ".join([*own, cookies])))


def _target(url: Url, location: str) -> Url:
    try:
        base = str(url)
        joined = urljoin(base, location.encode("latin-1").decode(errors="surrogateescape"))
        head, _, tail = joined.partition("://")
        host, slash, path = tail.partition("/")
        return parse_url(
            f"{head}://{host}{slash}{quote(path, _ASCII, errors='surrogateescape')}" if tail else joined
        )
    except (InvalidArgument, ValueError):
        raise RefusedAddress(
            f"{url.origin} redirected to something that is not a web address", "Try another source"
        ) from None


def _redirected(request: Request, status: int, *, same_origin: bool) -> Request:
    headers = request.headers
    if not same_origin:  # keys stay with the origin that they were meant for
        headers = tuple(header for header in headers if header[0].lower() in _SAFE_TO_FORWARD)
    if status in (307, 308) and same_origin:
        return request
    headers = tuple(header for header in headers if header[0].lower() != "content-type")
    return replace(request, method="GET", body=b"", headers=headers)
