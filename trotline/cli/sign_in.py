"""`trotline login` and `trotline logout`, for a site."""

import getpass
import io
import os
import re
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import trio
from msgspec.structs import replace

from trotline.app import App
from trotline.browser.find import find_browser
from trotline.browser.signing_in import sign_in_by_hand
from trotline.browsing import downloads
from trotline.cli.output import print_note, print_text
from trotline.data.wording import counted
from trotline.failures import InvalidArgument, NeedsBrowser, NotFound
from trotline.fetch.cookie_file import read_cookies
from trotline.fetch.cookies import MOST_COOKIES, is_sendable
from trotline.fetch.host import SharedState
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.sign_ins import SignIns
from trotline.fetch.urls import Origin, Url, parse_url
from trotline.gateway.owners import Gateways
from trotline.local.allowed import AllowedFolders
from trotline.tools.sites import LaterSites
from trotline_actors.tasks import time_limit

_SECONDS = 600
_LARGEST_FILE = 16 << 20
_LONGEST_LINE = 1 << 16
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OF_THE_WIRE = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")
_OTHER_WAYS = "Pass --cookies FILE with a cookies.txt from your own browser, or --header NAME with a token"


def names_a_site(app: App, options: Namespace) -> bool:
    """A server's name may have a dot in it too."""
    gateway, name = app[Gateways].of(options.owner), options.server
    is_server = name in gateway.problems or any(child.name == name for child in gateway.servers)
    return not is_server and (name == "localhost" or bool(re.search("[.:]", name)))


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


async def log_in(app: App, options: Namespace) -> None:
    url, sign_ins = parse_url(options.server), app[SignIns]
    if options.cookies or options.header:
        cookies = (
            await trio.to_thread.run_sync(_in_file, options.cookies, url.origin) if options.cookies else ()
        )
        sign_in = SignIn("", url.origin, cookies)
        for name in options.header:
            sign_in = _with_header(sign_in, name, await _value_of(name))
    else:
        sign_in = await _by_hand(app, url)
    earlier, in_keyring = await sign_ins.keep(options.owner, sign_in)
    place = "the keyring" if in_keyring else sign_ins.store(options.owner, sign_in.origin).path
    print_note(f"The sign-in is kept in {place}.")
    print_text(f"Signed in to {_address(sign_in.origin)} with {_contents(sign_in)}.")
    sites = await app[LaterSites].get()
    for site in await sites.remove_signed(earlier) if earlier else ():
        print_text(f"Removed the index of {site}, which was read with the earlier sign-in.")
    for site in await sites.read_signed_out(options.owner):
        print_text(f"{site} was indexed signed out. Its next search, or `trotline index`, reads it again.")


async def log_out(app: App, options: Namespace) -> None:
    origin, sign_ins = parse_url(options.server).origin, app[SignIns]
    if not (ticket := await sign_ins.forget(options.owner, origin)):
        above = await sign_ins.ticket(options.owner, origin)
        other = f" It is read with the one to {_address(above.origin)}." if above else ""
        print_text(f"There was no sign-in to {_address(origin)}.{other}")
        return
    print_text(
        f"Forgot the sign-in to {_address(ticket.origin)}. No page that was read with it is given again."
    )
    for site in await (await app[LaterSites].get()).remove_signed(ticket):
        print_text(f"Removed the index of {site}")
    folder = app[AllowedFolders].downloads_of(options.owner)
    for name in await trio.to_thread.run_sync(downloads.remove_signed, folder, ticket.id):
        print_text(f"Removed the download {name}")
    print_note("The site was not told. To end the session there too, use your account.")


async def list_sign_ins(app: App, owner: str) -> None:
    sign_ins, lines = app[SignIns], []
    for ticket in await sign_ins.listed(owner):
        if sign_in := await sign_ins.store(owner, ticket.origin).load():
            lines.append(f"{_address(ticket.origin)}: {_contents(sign_in) or 'expired'}")
    print_text("\n".join(lines) or "No site is signed in to.")


async def _by_hand(app: App, url: Url) -> SignIn:
    if not has_display():
        raise NeedsBrowser("there is no display to show a browser on", _OTHER_WAYS)
    try:
        program = await trio.to_thread.run_sync(find_browser, app.settings.browser_path)
    except NeedsBrowser as failure:
        raise NeedsBrowser(failure.cause, f"{failure.next_step}. Or: {_OTHER_WAYS}") from None
    proxies = await app[SharedState].proxies()
    with time_limit(_SECONDS, "waiting for you to sign in", "Run the command again"):
        sign_in = await sign_in_by_hand(url, program, proxies, app.settings.browser_memory_bytes, _enter)
    if not (sign_in.cookies or sign_in.storage):
        raise NotFound(
            f"{url.origin} left no cookie or storage in the browser, so nothing is kept", _OTHER_WAYS
        )
    return sign_in


async def _enter() -> None:
    print_note("Sign in, in the window that has opened. Then press Enter here, or close the window.")
    with suppress(OSError):
        # Unbuffered: a thread that is left waiting on `sys.stdin` holds a lock that Python needs to exit.
        stdin = io.FileIO(0, closefd=False)
        if await trio.to_thread.run_sync(stdin.readline, _LONGEST_LINE, abandon_on_cancel=True):
            return
    await trio.sleep_forever()  # Nobody can press it.


def _in_file(name: str, origin: Origin) -> tuple[Cookie, ...]:
    try:
        with Path(name).expanduser().open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise NotFound(f"cannot read {name} ({error.strerror})", "Check the path") from None
    if len(data) > _LARGEST_FILE:
        raise InvalidArgument(f"{name} is too large for a cookies.txt", "Export only the site's cookies")
    own = [*filter(SignIn("", origin).takes, read_cookies(data))]
    if not (live := tuple(each for each in own if each.is_live)):
        cause = (
            f"the file's cookies for {origin} have expired" if own else f"the file has no cookie for {origin}"
        )
        raise NotFound(cause, "Sign in to that site in your browser, and export its cookies again")
    if not all(is_sendable(each.name, each.value) for each in live):
        cause = f"one of the file's cookies for {origin} is too long, or has characters that HTTP forbids"
        raise InvalidArgument(cause, "Export them again")
    if len(live) > MOST_COOKIES:
        cause = f"the file has more than {MOST_COOKIES} cookies for {origin} and its subdomains"
        raise InvalidArgument(cause, "Export only those of the site itself")
    return live


async def _value_of(name: str) -> str:
    if not _HEADER_NAME.fullmatch(name) or name.lower() in _OF_THE_WIRE:
        step = "Give only a name, such as Authorization. Its value comes from standard input"
        raise InvalidArgument("--header is not valid", step)
    await trio.lowlevel.checkpoint()
    if sys.stdin and sys.stdin.isatty():
        # Nothing else runs yet, and a thread that Ctrl-C left behind would leave the terminal without echo.
        with suppress(EOFError):
            return _unechoed(f"The value of {name}: ")
        return ""
    line = await trio.to_thread.run_sync(sys.stdin.buffer.readline, _LONGEST_LINE) if sys.stdin else b""
    return line.decode("utf-8-sig", "replace")


def _unechoed(prompt: str) -> str:
    """Trio holds Ctrl-C back until a checkpoint, which this wait does not have."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return getpass.getpass(prompt)
    finally:
        signal.signal(signal.SIGINT, earlier)


def _with_header(sign_in: SignIn, name: str, value: str) -> SignIn:
    """A browser's tools copy a header with its name. A `Cookie` becomes cookies, so that they are renewed."""
    value = re.sub(rf"(?i)^{re.escape(name)}:", "", value.strip()).strip()
    if not (value and value.isascii() and value.isprintable()):
        cause = f"the value of {name} is empty, or has characters that HTTP forbids"
        raise InvalidArgument(cause, "Give it as one line of standard input")
    if name.lower() != "cookie":
        return replace(sign_in, headers=sign_in.headers | {name: value})
    pairs = [part.strip().partition("=") for part in value.split(";") if part.strip()]
    if not (pairs and all(equals and is_sendable(key, text) for key, equals, text in pairs)):
        raise InvalidArgument("the value of Cookie is not valid", "Give it as NAME=VALUE; NAME=VALUE")
    cookies = (Cookie(key, text, sign_in.origin.host) for key, _, text in pairs)
    return replace(sign_in, cookies=(*sign_in.cookies, *cookies))


def _contents(sign_in: SignIn) -> str:
    live, stored = sum(each.is_live for each in sign_in.cookies), len(sign_in.storage)
    parts = [counted(live, "cookie")] * bool(live) + [f"the header {name}" for name in sign_in.headers]
    return ", ".join(parts + [f"{counted(stored, 'item')} of storage"] * bool(stored))


def _address(origin: Origin) -> str:
    return f"{origin.scheme}://{origin}"
