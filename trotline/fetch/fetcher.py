"""Sends a request through its host's actor, and follows redirects from host to host."""

from urllib.parse import quote, urljoin

from msgspec.structs import replace

from trotline.failures import HttpError, InvalidArgument, RefusedAddress
from trotline.fetch.freshness import NO_CACHE, is_private, may_store
from trotline.fetch.host import REDIRECTS, Exchange, Host, SharedState
from trotline.fetch.messages import Request, Response
from trotline.fetch.urls import Origin, Url, parse_url
from trotline_actors.family import Family

_SAFE_TO_FORWARD = frozenset(
    {"accept", "accept-language", "user-agent", "cache-control", "if-none-match", "if-modified-since"}
)
_ASCII = "".join(map(chr, range(33, 127)))


class Fetcher:
    def __init__(self, hosts: Family[Host], shared: SharedState) -> None:
        self.guard = shared.guard
        self.max_redirects = shared.settings.max_redirects
        self._hosts = hosts

    async def fetch(self, request: Request, *, obey_retry_after: bool = True) -> Response:
        """Any status is a response. Routes turn `obey_retry_after` off, since they have cooldowns."""
        url = parse_url(request.url)
        trusted_host = url.origin.host if request.trusted else None
        cookies, redirects = None, list[Response]()
        for _ in range(self.max_redirects + 1):
            headers = _with_cookies(request, cookies.header_for(str(url)) if cookies else "")
            hop = replace(request, url=str(url), headers=headers)
            host = Host(url.origin, trusted=url.origin.host == trusted_host)
            response = await self._exchange(host, hop, obey_retry_after)
            if not (
                request.follow_redirects and response.status in REDIRECTS and "location" in response.headers
            ):
                return replace(response, earlier=tuple(redirects))
            redirects.append(response)
            if "set-cookie" in response.headers:
                from trotline.fetch.connection import RedirectCookies

                cookies = cookies or RedirectCookies()
                cookies.collect(response)
            target = _target(url, response.headers["location"])
            request = _redirected(request, response.status, same_origin=target.origin == url.origin)
            url = target
        raise too_many_redirects(url.origin, self.max_redirects)

    async def _exchange(self, host: Host, request: Request, obey_retry_after: bool) -> Response:
        """Identical requests share one exchange, unless its response turns out to be for one user only."""
        answer = await self._hosts.ask(host, Exchange(request, obey_retry_after, NO_CACHE in request.headers))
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


def _with_cookies(request: Request, cookies: str) -> tuple[tuple[str, str], ...]:
    if not cookies:
        return request.headers
    own = [value for name, value in request.headers if name.lower() == "cookie"]
    return (*request.headers, ("Cookie", "; ".join([*own, cookies])))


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
