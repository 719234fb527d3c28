"""A network server whose settings file and server file a test can edit."""

import json
import os
from contextlib import contextmanager, suppress

import psutil
import tomlkit
import trio

from tests.support.client import TROTLINE, eventually
from tests.support.network import connect, http_client, listening


class Team:
    def __init__(self, folder, servers, settings):
        self.config, self.server_file = folder / "team.toml", folder / "servers.json"
        self.servers, self.settings = servers, settings
        self.arguments = ["serve", "--http", "127.0.0.1:0", "--config", str(self.config)]
        self.arguments += ["--servers", str(self.server_file)]
        self.command = [*TROTLINE, *self.arguments]
        self.write()

    def write(self):
        self.save(self.config, tomlkit.dumps(self.settings))
        self.save(self.server_file, json.dumps({"mcpServers": self.servers}))

    def save(self, path, text):
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            (draft := path.with_suffix(".draft")).write_text(text, encoding="utf-8")
            os.replace(draft, path)

    def connect(self, token, transport="http", **options):
        return connect(self.server.url, transport, token=token, **options)

    async def get(self, path, token=None):
        async with http_client(self.server.url, token) as http:
            return await http.get(path)

    async def until_health(self, *problems):
        with trio.fail_after(60):
            while (await self.get("/healthz")).json().get("problems", []) != [*problems]:  # noqa: ASYNC110
                await trio.sleep(0.05)

    async def until_logged(self, text):
        await eventually(lambda: text in self.server.stderr(), 60)


def commands_under(server):
    commands = []
    for process in psutil.Process(server.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            commands.append(process.cmdline())
    return commands


def tokens(*names):
    """Each one's secret is its name."""
    return {name: name for name in names}


@contextmanager
def team(folder, servers, env=None, **settings):
    files = Team(folder, servers, settings)
    with listening(files.command, env) as files.server:
        yield files
