"""Puts a sign-in into a browser context, and reads one out."""

from contextlib import suppress

from trotline.browser.devtools import DevTools, Fields, Rejected, Target
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.urls import Origin

_STORAGE = """most => Object.fromEntries(
  Object.entries(localStorage).filter(([key, value]) => key.length + value.length <= most).slice(0, 200))"""
_LONGEST_STORED = 16_384
"""A longer value is an application's cache, and no token."""


async def put(devtools: DevTools, context: str, sign_in: SignIn) -> None:
    for cookie in sign_in.cookies:
        with suppress(Rejected):  # A cookies.txt may hold one that no browser takes.
            fields = _fields(cookie, sign_in.origin)
            await devtools.call("Storage.setCookies", cookies=[fields], browserContextId=context)


async def of(devtools: DevTools, context: str) -> list[Cookie]:
    return [
        Cookie(
            **{key: each[key] for key in ("name", "value", "domain", "path")},
            expires=max(each["expires"], 0),
            secure=each["secure"],
            http_only=each["httpOnly"],
            same_site=each.get("sameSite", ""),
        )
        for each in (await devtools.call("Storage.getCookies", browserContextId=context))["cookies"]
        if "partitionKey" not in each
    ]


async def storage_of(tab: Target) -> dict[str, str]:
    return dict(await tab.run(_STORAGE, _LONGEST_STORED))


def _fields(cookie: Cookie, origin: Origin) -> Fields:
    """A cookie that has an address and no domain goes to that host alone, and to its port."""
    host = cookie.domain.removeprefix(".")
    place = str(origin) if host == origin.host else host
    fields: Fields = {"name": cookie.name, "value": cookie.value, "path": cookie.path}
    fields |= {"url": f"{origin.scheme}://{place}/", "secure": cookie.secure, "httpOnly": cookie.http_only}
    optional = {
        "domain": cookie.domain * (host != cookie.domain),
        "expires": cookie.expires,
        "sameSite": cookie.same_site,
    }
    return fields | {name: value for name, value in optional.items() if value}
