"""Real servers that outlive a test, so that the next test with the same settings need not start one.

async def test_a_page(shared, web):
    async with shared("--allow-private", children={"a": plain()}) as client:
        await client.text("read_url", url=web.serve("/", article()))

Each test gets a session of its own, and no two `Web`s have the same port, so no test meets another's cached
pages. Everything else is common. Use `serve` for a test that needs `home` or `internet`, asks a search or
social route, stores something, changes or stops a child, or looks at the process, its log or the call log.
"""

import json
import os
import sys
import tempfile
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from unittest import mock

from tests.support.gateway import servers
from tests.support.network import connect, serve_http


class SharedServers:
    def __init__(self, folder):
        self._folder = folder
        # A server must not inherit what the first test to want it has put in the environment.
        self._environment = dict(os.environ)
        self._running = {}

    @asynccontextmanager
    async def connect(self, *flags, env=None, children=None):
        """A client of the server with these flags and variables, and these entries behind its gateway."""
        key = json.dumps([flags, env, children], sort_keys=True)
        if key not in self._running:
            self._running[key] = self._start(flags, env, children)
        server, _ = self._running[key]
        logged_before = len(server.stderr())
        try:
            async with connect(server.url) as client:
                yield client
        except BaseException:
            # A test that failed may have left the server in any state, so the next one gets a new one.
            self._stop(key)
            raise
        sys.stderr.write(server.stderr()[logged_before:])

    def close(self):
        with ExitStack() as stopping:
            for key in self._running:
                stopping.callback(self._stop, key)

    def _start(self, flags, env, children):
        if children:
            flags += servers(Path(tempfile.mkdtemp(dir=self._folder)), **children)
        lifetime = ExitStack()
        with mock.patch.dict(os.environ, self._environment, clear=True):
            return lifetime.enter_context(serve_http(*flags, env=env)), lifetime

    def _stop(self, key):
        if key in self._running:
            _, lifetime = self._running.pop(key)
            lifetime.close()
