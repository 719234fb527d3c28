"""The accept loop. Whatever goes wrong on a connection ends that connection and nothing else."""

import errno
import logging
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from trotline_actors.tasks import first_error, open_plain_nursery
from trotline_protocol.server import Server
from trotline_transports.server.application import Application
from trotline_transports.server.options import NetworkOptions
from trotline_transports.server.stream import ClientStream

log = logging.getLogger(__name__)

_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS)
_ACCEPTS_PER_TICK = 16
_FLUSH_SECONDS = 0.2


@asynccontextmanager
async def open_network_server(
    server: Server, options: NetworkOptions
) -> AsyncIterator[tuple[Application, int]]:
    """Gives the application and its port. On leaving, requests in flight get `options.grace` seconds."""
    allow_many_descriptors()
    listeners = await trio.open_tcp_listeners(options.port, host=options.host)
    async with open_plain_nursery() as nursery:
        application = Application(server, nursery, options)
        streams = application.connection_limit.streams
        try:
            async with open_plain_nursery() as accepting:
                for listener in listeners:
                    accepting.start_soon(_accept, listener, application, options, nursery)
                yield application, listeners[0].socket.getsockname()[1]
                accepting.cancel_scope.cancel()
            await _drain(application, streams, options.grace)
        finally:
            nursery.cancel_scope.cancel()
            for stream in streams:  # hypercorn shields its writes, so only closing their sockets ends them
                stream.socket.close()


async def _drain(application: Application, streams: set[ClientStream], grace: float) -> None:
    application.draining = True
    with trio.move_on_after(grace):
        quiet_looks = 0  # polled, since an event is not worth its cost on every request's path
        while quiet_looks < 2:  # one look could fall between a reply and its write
            await trio.sleep(0.02)
            busy = application.server.admission.in_flight or any(stream.writing for stream in streams)
            quiet_looks = 0 if busy else quiet_looks + 1
    application.abort_all()
    await trio.sleep(_FLUSH_SECONDS)


async def _accept(
    listener: trio.SocketListener, application: Application, options: NetworkOptions, nursery: trio.Nursery
) -> None:
    def admit(accepted: trio.SocketStream) -> None:
        secured = options.tls and trio.SSLStream(
            accepted, options.tls, server_side=True, https_compatible=True
        )
        stream = ClientStream(secured or accepted, accepted.socket, options.client_timeout)
        if application.connection_limit.add(stream):
            nursery.start_soon(_serve, stream, application)
        else:
            accepted.socket.close()

    async with listener:
        with socket.fromfd(listener.socket.fileno(), listener.socket.family, socket.SOCK_STREAM) as backlog:
            backlog.setblocking(False)
            while True:
                try:
                    admit(await listener.accept())
                except OSError as error:
                    if error.errno not in _OUT_OF_RESOURCES:
                        raise
                    log.warning("cannot accept a connection: %s", error.strerror)
                    await trio.sleep(0.1)
                # Trio accepts one in each turn of its scheduler. With no more than that, a flooded server
                # takes 17 s instead of 0.6 s to refuse a call, and 4 s instead of 0.3 s to recover.
                with suppress(OSError):
                    for _ in range(_ACCEPTS_PER_TICK):
                        admit(trio.SocketStream(trio.socket.from_stdlib_socket(backlog.accept()[0])))


async def _serve(stream: ClientStream, application: Application) -> None:
    try:
        await application.serve(stream)
        await stream.linger()
    except Exception as error:
        log.info("a connection ended with %s", type(first_error(error)).__name__)
        log.debug("it was raised here", exc_info=error)
    finally:
        application.connection_limit.remove(stream)
        stream.socket.close()


def allow_many_descriptors() -> None:
    """The usual limit is 256 or 1,024, and each connection takes one."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = 65_536 if sys.platform == "linux" else 10_240
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (max(soft, wanted if hard < 0 else min(hard, wanted)), hard)
            )
