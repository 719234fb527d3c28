"""`trotline serve`"""

import signal
import sys
from argparse import Namespace
from collections.abc import AsyncIterator

import trio

from trotline.app import App
from trotline.cli.output import print_note
from trotline.dispatch.grants import Grants
from trotline.gateway.gateway import Gateway
from trotline_protocol.connection import serve_connection
from trotline_transports.stdio import claim_standard_streams, open_stdio


async def run(app: App, options: Namespace) -> None:
    if app.settings.confirm == "writes":
        for child in app[Gateway].servers:
            await app[Grants].mark_strict(child.name, child.entry.identity)
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        if app.settings.http:
            from trotline.serving.http import open_http

            async with open_http(app):
                await anext(signals)
        else:
            await _over_stdio(app, signals)


async def _over_stdio(app: App, signals: AsyncIterator[int]) -> None:
    settings, stop = app.settings, trio.Event()

    async def stop_on_signal() -> None:
        await anext(signals)
        stop.set()

    if sys.stdin.isatty():
        print_note("Trotline is waiting for an MCP client on standard input. See `trotline config --help`.")
    async with (
        open_stdio(*claim_standard_streams(), settings.max_message_bytes) as connection,
        trio.open_nursery() as nursery,
    ):
        nursery.start_soon(stop_on_signal)
        await serve_connection(
            app.make_server(has_one_client=True), connection, grace=settings.shutdown_grace, stop=stop
        )
        nursery.cancel_scope.cancel()
