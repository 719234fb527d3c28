"""Opens an address in a session, signed in if its owner is."""

from collections.abc import Iterator
from contextlib import contextmanager

import trio
from msgspec.structs import replace

from trotline.browser import paused as pausing
from trotline.browser.devtools import Fields, Target
from trotline.browser.errors import ABORTED
from trotline.browser.tab import Tab
from trotline.browsing.state import Progress, Record, Using
from trotline.browsing.waiting import settle
from trotline.browsing.window import Window
from trotline.failures import Blocked, Failure, NotFound
from trotline.fetch.login_walls import command, expired, explaining_logins, leads_to_login
from trotline.fetch.sign_in import SignedIn
from trotline.fetch.urls import Url, parse_url
from trotline.reader.parsing import is_challenge

_VETTING_SECONDS = 15


async def open_address(
    using: Using, record: Record, window: Window, url: Url, progress: Progress, *, has_steps: bool
) -> None:
    await using.network.cooldowns.wait_for(url.origin)
    window.answer_dialog(accept=False)
    tab = window.tab or await window.context.new_tab()
    record.is_open = True
    signed = await using.sign_ins.find(record.owner, url.origin)
    if signed and signed.sign_in.origin not in window.context.signed_in:
        await window.context.sign_in(signed, tab)
        record.tickets.append(signed.ticket)
    before, downloads = tab.loaded.id, {*window.downloads}
    with explaining_logins(record.owner, url.origin, signed.ticket if signed else None), uncached(tab):
        await _navigate(window, tab, url, progress)
    if window.dialog:
        return
    if tab.loaded.id == before and (has_steps or not window.downloads.keys() - downloads):
        cause = "is a download" if window.downloads.keys() - downloads else "answered with no page"
        progress.has_opened = False
        raise NotFound(f"that address {cause}, so the tab is where it was", "Pass no url to go on from there")
    _check_login(record, window, tab, url, signed)


async def share_sign_ins(using: Using, record: Record, window: Window) -> None:
    """The site may have replaced a cookie for this session, or for another reader."""
    await window.context.renew_sign_ins(None)
    for ticket in record.tickets:
        if (stored := await using.sign_ins.find(ticket.owner, ticket.origin)) and stored.ticket == ticket:
            await window.context.take_up(stored)


@contextmanager
def uncached(tab: Tab) -> Iterator[None]:
    """Whoever opens or reloads a page wants what the site has now, such as a script that was just edited."""
    tab.top.tell("Network.setCacheDisabled", cacheDisabled=True)
    try:
        yield
    finally:
        tab.top.tell("Network.setCacheDisabled", cacheDisabled=False)


async def vet(using: Using, window: Window, tab: Tab, target: Target, paused: Fields) -> None:
    """No challenge gets to run its scripts."""
    response, limit = pausing.head_of(paused), using.network.settings.max_download_bytes
    try:
        using.network.cooldowns.note(origin := parse_url(response.url).origin, response)
        with trio.move_on_after(_VETTING_SECONDS):
            response = replace(response, body=await pausing.take_body(target, paused, limit, limit))
            if await using.workers.run(is_challenge, response):
                raise Blocked(f"{origin} asks for proof of a person", "Try another source")
            await pausing.give(target, paused, response)
            return
    except Failure as failure:
        window.failures[tab] = failure
    pausing.refuse(target, paused)


async def _navigate(window: Window, tab: Tab, url: Url, progress: Progress) -> None:
    window.failures.pop(tab, None)
    before = tab.loaded
    with window.until_dialog():
        error = await tab.navigate(url)
        if error and (error != ABORTED or tab in window.failures):
            await settle(window, progress.began)
            raise window.failures.pop(tab, None) or window.context.failure_of(str(url), error)
        # For an address that differs only in its fragment, the browser asks the site nothing.
        if url.fragment and before.url.partition("#")[0] == str(url) and before.method != "POST":
            tab.traffic.expect("navigation", 1)
            await tab.top.call("Page.reload")
    progress.has_opened = True
    with window.until_dialog():
        await settle(window, progress.began)
    if failure := window.failures.pop(tab, None):
        raise failure


def _check_login(record: Record, window: Window, tab: Tab, url: Url, signed: SignedIn | None) -> None:
    is_refused = tab.loaded.status == 401
    if signed and (is_refused or leads_to_login(str(url), tab.loaded.url)):
        cause = f"{url.origin} asks for a login, so the sign-in has probably expired"
        raise expired(signed.ticket, url.origin, cause)
    if is_refused:
        window.journal.add(f"The user can sign in with `{command('login', record.owner, url.origin)}`.")
