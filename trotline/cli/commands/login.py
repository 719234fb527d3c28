"""`trotline login`"""

import io
import os
import webbrowser
from argparse import Namespace
from contextlib import suppress

import trio

from trotline.app import App
from trotline.cli import sign_in
from trotline.cli.output import print_note, print_text
from trotline.failures import Failure, InvalidArgument
from trotline.gateway.oauth.callback import Callback
from trotline.gateway.oauth.login import log_in
from trotline.gateway.owners import Gateways

_MAX_LINE = 1 << 16


async def run(app: App, options: Namespace) -> int:
    if options.list:
        await sign_in.list_sign_ins(app, options.owner)
    elif not options.server:
        raise InvalidArgument("no URL was given", "Give a site's address, a server's name, or --list")
    elif sign_in.names_a_site(app, options):
        await sign_in.log_in(app, options)
    elif options.cookies or options.header:
        raise InvalidArgument("--cookies and --header are for a site", "Give its URL, with https://")
    else:
        await _log_in_to_server(app, options)
    return 0


async def _log_in_to_server(app: App, options: Namespace) -> None:
    child = app[Gateways].of(options.owner).named(options.server)
    account = child.account()
    with suppress(Failure):  # its refusal says where to log in, and for which scopes
        await child.refresh()
    in_keyring = await log_in(account, _visit)
    print_note(f"The login is kept in {'the keyring' if in_keyring else account.store.path}.")
    await child.refresh(always=True)
    assert child.listing
    count = len(child.listing.tools)
    print_text(f"Logged in to {child.name}, which has {count} tool{'' if count == 1 else 's'}.")


async def _visit(address: str, callback: Callback) -> None:
    # With no display, the standard library would start a text browser in this terminal.
    has_browser = sign_in.has_display() or os.environ.get("BROWSER")
    lead = (
        "Log in with your browser. If none opens, go to" if has_browser else "Open this address in a browser"
    )
    print_note(f"{lead}:\n\n{address}\n")
    print_note("If the browser ends on a page that it cannot load, paste that page's address here.")
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_take_pasted, callback)
        if has_browser:
            await trio.to_thread.run_sync(webbrowser.open, address, abandon_on_cancel=True)


async def _take_pasted(callback: Callback) -> None:
    with suppress(OSError):
        # Unbuffered: a thread that is left waiting on `sys.stdin` holds a lock that Python needs to exit.
        stdin = io.FileIO(0, closefd=False)
        while line := await trio.to_thread.run_sync(stdin.readline, _MAX_LINE, abandon_on_cancel=True):
            if line.strip() and not callback.offer(line.decode(errors="replace")):
                print_note(
                    f"That does not answer this login. Paste the whole address, from {callback.uri} on."
                )
