"""What a read does for a source that has a sign-in."""

from trotline.browser.render import Check, Opening
from trotline.failures import LoginWall
from trotline.fetch.login_walls import leads_to_login
from trotline.fetch.messages import Response
from trotline.fetch.sign_ins import SignIns
from trotline.fetch.urls import parse_url
from trotline.reader.source import Source


async def opening_of(source: Source, sign_ins: SignIns, check: Check | None, *, fresh: bool) -> Opening:
    signed = await sign_ins.redeem(source.sign_in) if source.sign_in else None
    return Opening(parse_url(source.url), source.trusted, source.wait_for_selector, check, fresh, signed)


def check_signed_in(source: Source, reached: str, response: Response) -> None:
    if source.sign_in and leads_to_login(source.url, reached, response.body):
        raise LoginWall("the site leads to a login")
