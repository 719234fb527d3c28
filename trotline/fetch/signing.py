"""What a sign-in adds to one request, and what must be done with the response."""

import trio
from msgspec.structs import replace

from trotline.fetch import cookies
from trotline.fetch.messages import Response
from trotline.fetch.sign_in import SignIn
from trotline.fetch.sign_ins import Held
from trotline.fetch.urls import Url

_SMALL = 1 << 16
_WITH_ADDRESSES = ("location", "link", "refresh")


def headers_for(sign_in: SignIn, url: Url) -> tuple[tuple[str, str], ...]:
    own = sign_in.headers.items() if url.origin == sign_in.origin else ()
    cookie = cookies.header_for(sign_in.cookies, url)
    return (*own, *[("Cookie", cookie)] * bool(cookie))


async def take_up(held: Held, url: Url, response: Response) -> None:
    if "set-cookie" in response.headers:
        await held.renew(cookies.after_response(held.sign_in.cookies, url, response.headers["set-cookie"]))


async def concealed(response: Response, *sign_ins: SignIn) -> Response:
    """Gives it as private, and without the secrets, before any worker or cache has seen it."""

    def masked(text: str) -> str:
        for each in sign_ins:
            text = each.masked(text, response.url)
        return text

    def bare(one: Response) -> Response:
        headers = {name: masked(one.headers[name]) for name in _WITH_ADDRESSES if name in one.headers}
        headers |= {"set-cookie": ""} if "set-cookie" in one.headers else {}
        return replace(one, url=masked(one.url), headers=one.headers | headers)

    def work() -> Response:
        body = response.body
        if body.startswith((b"\xff\xfe", b"\xfe\xff")) and not len(body) % 2:
            body = masked(body.decode("utf-16", "surrogatepass")).encode("utf-16", "surrogatepass")
        elif b"\0" not in body[:1024] and b"%PDF-" not in body[:1024]:  # Another length would damage these.
            body = masked(body.decode("latin-1")).encode("latin-1")
        return replace(bare(response), body=body, earlier=tuple(map(bare, response.earlier)), is_signed=True)

    is_small = len(response.body) <= _SMALL and len(response.earlier) < 10
    return work() if is_small else await trio.to_thread.run_sync(work, abandon_on_cancel=True)
