"""Takes the server's traces and metrics over OTLP, and only counts the exports."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web


class Collector(NamedTuple):
    port: int
    exports: Counter[str]
    """They are counted by signal, such as `traces`."""


@asynccontextmanager
async def open_collector() -> AsyncIterator[Collector]:
    async def receive(request: web.Request) -> web.Response:
        exports[request.match_info["signal"]] += bool(await request.read())
        return web.Response(content_type="application/x-protobuf")

    application, exports = web.Application(client_max_size=64 << 20), Counter[str]()
    application.router.add_post("/v1/{signal}", receive)
    await (runner := web.AppRunner(application, access_log=None)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield Collector(runner.addresses[0][1], exports)
    finally:
        await runner.cleanup()
