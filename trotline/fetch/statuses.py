"""What an HTTP error status means to somebody who wanted the page."""

from http import HTTPStatus

from trotline.failures import Blocked, Failure, Forbidden, HttpError, LoginWall, NotFound, Unavailable
from trotline.fetch.messages import Response
from trotline.fetch.proxies import CHECK_PROXY
from trotline.fetch.urls import parse_url

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def status_failure(response: Response) -> Failure:
    status = response.status
    answer = f"{parse_url(response.url).origin} answered HTTP {status} {_PHRASES.get(status, '')}".rstrip()
    if status in (404, 410):
        return NotFound(answer, "Check the URL, or search for the page")
    if status == 407:
        return Unavailable("the proxy wants a user name and password (HTTP 407)", CHECK_PROXY)
    if status == 429:
        wait = response.retry_after()
        return Blocked(answer, "Try again later" if wait is None else f"Try again in {wait:.0f} s")
    if status in (401, 402, 403, 451, 999):
        kind = {401: LoginWall, 403: Forbidden}.get(status, Blocked)
        return kind(answer, "The site wants a login or refuses automated readers; try another source")
    return HttpError(answer, "Try again later" if status >= 500 else "Check the URL")
