"""A visible browser in which a person signs in to a site."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

import trio
from msgspec.structs import replace

from trotline.browser import cookies
from trotline.browser.chromium import open_chromium
from trotline.browser.context import Context, Watcher
from trotline.browser.devtools import Fields, Rejected, Target
from trotline.browser.errors import ABORTED, origin_of
from trotline.browser.gate import Gate
from trotline.browser.tab import Tab
from trotline.failures import Unavailable
from trotline.fetch.sign_in import Cookie, SignIn, Ticket, is_within, site_name
from trotline.fetch.urls import Origin, Url
from trotline_actors.tasks import open_plain_nursery

_LOOK_EVERY = 0.5
"""A browser may end with its last window, and take what it holds with it."""


class _Person(Watcher):
    most_tabs = 20

    def __init__(self, origin: Origin) -> None:
        self.sign_in = SignIn("", origin)
        self.has_begun = False
        self.is_done = trio.Event()
        self._site = Ticket("", origin, "")
        self._tabs = 0
        self._registered = ""
        self._visited: set[str] = set()

    def opened(self, tab: Tab | None) -> None:
        self._tabs += bool(tab)

    def closed(self, tab: Tab) -> None:
        self._tabs -= 1
        if not self._tabs:
            self.is_done.set()

    def hear(self, tab: Tab, target: Target, event: str, fields: Fields) -> None:
        if event == "Network.requestWillBeSent":
            is_visit = (fields.get("type"), fields.get("frameId")) == ("Document", tab.top.id)
            if is_visit and (origin := origin_of(fields["request"]["url"])):
                self._visited.add(origin.host)
        elif event == "Page.frameNavigated" and (origin := self._own_origin(tab)):
            self._registered = tab.loaded.domain
            if origin != self.sign_in.origin:  # It has moved to https, or to its twin.
                self.sign_in = replace(self.sign_in, origin=origin, storage={})

    async def look(self, context: Context) -> None:
        jar = await cookies.of(context.devtools, context.name)
        self.sign_in = replace(self.sign_in, cookies=tuple(filter(self._keeps, jar)))
        for tab in [each for each in context.tabs if self._own_origin(each) == self.sign_in.origin][:1]:
            with suppress(Rejected), trio.move_on_after(2):  # An open dialog stops the page's scripts.
                loaded, storage = tab.loaded.id, await cookies.storage_of(tab.top)
                if tab.loaded.id == loaded:
                    self.sign_in = replace(self.sign_in, storage=storage)

    def _own_origin(self, tab: Tab) -> Origin | None:
        origin = None if tab.loaded.is_error else origin_of(tab.loaded.url)
        is_own = origin and site_name(origin.host) == site_name(self._site.origin.host)
        return origin if origin and is_own and self._site.may_go_to(origin) else None

    def _keeps(self, cookie: Cookie) -> bool:
        """Another host of the domain may be the site's API. One that was visited is an identity provider."""
        host = cookie.domain.removeprefix(".")
        is_sibling = (
            bool(self._registered)
            and cookie.port in (0, self.sign_in.origin.port)
            and is_within(host, self._registered)
        )
        is_own = SignIn("", self.sign_in.origin).takes(cookie)
        return is_own or (is_sibling and not any(map(cookie.goes_to, self._visited)))


async def sign_in_by_hand(
    url: Url, program: str, proxies: Mapping[str, str], page_bytes: int, until: Callable[[], Awaitable[None]]
) -> SignIn:
    """It ends when `until` does, or with the last window. A person drives it, so no address is refused."""
    person = _Person(url.origin)

    async def wait() -> None:
        await until()
        person.is_done.set()

    try:
        async with (
            open_chromium(program, proxies, page_bytes, visible=True) as chromium,
            chromium.context(Gate(None), person) as context,
            open_plain_nursery() as nursery,
        ):
            error = await (await context.new_tab()).navigate(url)
            if error not in ("", ABORTED):
                raise context.failure_of(str(url), error)
            person.has_begun = True
            nursery.start_soon(wait)
            while not person.is_done.is_set():
                await person.look(context)
                with trio.move_on_after(_LOOK_EVERY):
                    await person.is_done.wait()
            await person.look(context)
            nursery.cancel_scope.cancel()
    except Unavailable:
        if not person.has_begun:
            raise
    return person.sign_in
