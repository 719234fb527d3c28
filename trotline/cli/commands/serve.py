"""`trotline serve`"""

import os
import signal
import sys
from argparse import Namespace
from functools import partial

import trio

from trotline.app import App
from trotline.cli.output import print_note
from trotline.gateway.owners import Gateways
from trotline.serving.edits import Edits
from trotline.serving.reloading import Reloader
from trotline.settings.sources import FIELDS, load_settings
from trotline.tools.logins import Logins
from trotline.tools.monitor import Monitor
from trotline_actors.tasks import open_plain_nursery
from trotline_protocol.connection import serve_connection
from trotline_transports.stdio import claim_standard_streams, open_stdio

_RELOAD_SIGNALS = [each for each in signal.Signals if each.name == "SIGHUP"]
"""Windows has none."""
_SERVERS_CHECK = 0.5


async def run(app: App, options: Namespace) -> None:
    flags = {name: value for name, value in vars(options).items() if name in FIELDS}
    reloader = Reloader(app, Edits(app.settings, partial(load_settings, flags, os.environ), os.environ))
    preparing, stop = trio.CancelScope(), trio.Event()

    async def follow_signals() -> None:
        async for number in signals:
            if number in _RELOAD_SIGNALS:
                reloader.ask_for_reload()
            else:
                preparing.cancel()
                stop.set()

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, *_RELOAD_SIGNALS) as signals:
        async with open_plain_nursery() as nursery:
            nursery.start_soon(follow_signals)
            with preparing:
                await reloader.prepare()
            if stop.is_set():
                nursery.cancel_scope.cancel()
                return
            nursery.start_soon(_report_servers, app)
            if app.settings.http:
                from trotline.serving.http import open_http

                async with open_http(app) as reloader.on_settings:
                    nursery.start_soon(reloader.run, options.started_at)
                    await stop.wait()
            else:
                nursery.start_soon(reloader.run, options.started_at)
                app[Logins].nursery = nursery
                await _over_stdio(app, stop)
            nursery.cancel_scope.cancel()


async def _report_servers(app: App) -> None:
    """Until there is a server, or a failed edit of their file, nothing is imported or written."""
    gateways, edit_problems = app[Gateways], app[Monitor].edit_problems
    while not (gateways.has_servers or gateways.servers.problems or edit_problems.get("servers")):  # noqa: ASYNC110
        await trio.sleep(_SERVERS_CHECK)
    from trotline.serving.reporter import Reporter

    await Reporter(app).run()


async def _over_stdio(app: App, stop: trio.Event) -> None:
    settings = app.settings
    if sys.stdin.isatty():
        print_note("Trotline is waiting for an MCP client on standard input. See `trotline config --help`.")
    async with open_stdio(*claim_standard_streams(), settings.max_message_bytes) as connection:
        await serve_connection(
            app.make_server(has_one_client=True), connection, grace=settings.shutdown_grace, stop=stop
        )
