"""Puts a sign-in into a browser context, and reads one out."""

from contextlib import suppress

import trio

from trotline.browser.devtools import DevTools, Fields, Rejected, Target
from trotline.failures import NotAllowed
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.urls import Origin

_STORAGE = """most => Object.fromEntries(
  Object.entries(localStorage).filter(([key, value]) => key.length + value.length <= most).slice(0, 200))"""
_SHOWN = """() => {
  const all = (page, selector) => [...page.querySelectorAll(selector)];
  const shown = page => !page ? [] : [
    ...[...page.children].map(each => each.innerText),
    ...all(page, "*").flatMap(each => shown(each.shadowRoot)),
    ...all(page, "textarea, input:not([type=hidden], [type=password])").map(each => each.value),
    ...all(page, "iframe, frame").flatMap(each => shown(each.contentDocument))];
  return [[location, ...document.links].map(each => each.href).join(" "), shown(document).join(" ")];
}"""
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
            port=max(each.get("sourcePort", 0), 0),
        )
        for each in (await devtools.call("Storage.getCookies", browserContextId=context))["cookies"]
        if "partitionKey" not in each
    ]


async def storage_of(tab: Target) -> dict[str, str]:
    return dict(await tab.run(_STORAGE, _LONGEST_STORED))


async def check_shown(tab: Target, sign_in: SignIn) -> None:
    """Nothing can be masked in a picture."""
    address, text = await tab.run(_SHOWN)
    if await trio.to_thread.run_sync(sign_in.masked, text, address) != text:
        raise NotAllowed("the page shows a secret of the sign-in, so it gets no picture", "Read it as text")


def _fields(cookie: Cookie, origin: Origin) -> Fields:
    """A cookie that has an address and no domain goes to that host alone."""
    host = cookie.domain.removeprefix(".")
    place = str(origin) if host == origin.host else host
    fields: Fields = {"name": cookie.name, "value": cookie.value, "path": cookie.path}
    fields |= {"url": f"{origin.scheme}://{place}/", "httpOnly": cookie.http_only}
    fields["secure"] = cookie.secure or origin.scheme == "https"  # What was made over TLS never goes without.
    optional = {
        "domain": cookie.domain * (host != cookie.domain),
        "expires": cookie.expires,
        "sameSite": cookie.same_site,
        "sourcePort": cookie.port or origin.port,  # The browser does not take it from the address.
    }
    return fields | {name: value for name, value in optional.items() if value}
