"""Runs hypercorn on a connection that we accepted. No other module uses hypercorn's private parts.

Each use is here because a test in `tests/transports` fails without it:

- `TCPServer`, in place of `hypercorn.trio.serve`. That owns the accept loop, so one odd request ends the
  whole process (`test_odd_requests_and_headers`), and a deaf client is never cut off
  (`test_clients_that_stop_reading_are_cut_off`).
- `_check_protocol`, since HTTP/2 has no switch (`test_odd_requests_and_headers`). Its streams and flow
  control would get around our cap on connections and our deadline on writes.
- `_read_data`, since a connection whose client has left would keep its place until its idle time ran out
  (`test_clients_that_vanish_in_mid_stream`).
"""

import logging
import sys
from collections.abc import Awaitable, Callable
from typing import Any, cast

from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext

from trotline_transports.server.stream import ClientStream

_CONFIG = Config.from_mapping(
    errorlog=logging.getLogger(__name__),
    include_server_header=False,
    include_date_header=False,
    keep_alive_max_requests=sys.maxsize,
    # This is longer than load balancers keep an idle connection, so they never reuse one that we are closing.
    keep_alive_timeout=75,
)


async def serve_http(app: Callable[[Any, Any, Any], Awaitable[None]], stream: ClientStream) -> None:
    """`app` is an ASGI application. It finds the stream in its scope's `state`."""
    await _Http1Server(ASGIWrapper(app), _CONFIG, WorkerContext(None), {"stream": stream}, cast(Any, stream))


class _Http1Server(TCPServer):
    async def _read_data(self) -> None:
        """This runs once for a connection, after its protocol has been made, until its input ends."""
        cast(Any, self.protocol.protocol)._check_protocol = _stay_with_http1
        await super()._read_data()
        await self.context.terminated.set()  # which ends the idle timer


async def _stay_with_http1(request: object) -> None:
    pass
