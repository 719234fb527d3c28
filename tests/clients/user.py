"""Someone who has a client and has just installed Trotline, with a home folder of their own."""

import json
import os
import subprocess
from pathlib import Path

from tests.clients.agent import Agent
from tests.clients.real_clients import CLIENTS, PROGRAMS
from tests.support.model import with_model
from tests.support.node import node


class User:
    def __init__(self, client, trotline, web, folder):
        self.client, self._trotline, self._web = client, trotline, web
        self._home = folder.resolve() / "user"
        self.project = self._home / "project"
        self.project.mkdir(parents=True)
        self._variables = {
            "HOME": str(self._home),
            "PATH": os.pathsep.join([str(PROGRAMS), str(Path(node()).parent), os.defpath]),
            "NO_PROXY": "127.0.0.1",
            **web.as_proxy,
        }
        self._settings = self._home / "trotline.toml"
        self._settings.write_text(_offline_settings(web))
        self.has_servers({})

    def has_servers(self, servers):
        """Writes the client's own settings, with these commands as its MCP servers."""
        self._setup = CLIENTS[self.client](f"{self._web.base}/model", servers)
        file = self._home / self._setup.file
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(self._setup.settings)

    def configures(self, action):
        self._runs_config(action, "--config", self._settings)

    def connects_to(self, url, token):
        self._runs_config("--write", "--url", url)
        self._variables["TROTLINE_TOKEN"] = token

    def _runs_config(self, *flags):
        command = [self._trotline, "config", self.client, *flags]
        subprocess.run(command, cwd=self.project, env=self._variables, stdin=subprocess.DEVNULL, check=True)

    def starts_client(self, *options):
        agent = Agent(self._setup.api, self._home / "client.log")
        variables = self._variables | self._setup.variables
        return agent.running(self._web, [*self._setup.command, *options], cwd=self.project, env=variables)


def _offline_settings(web):
    """These put `web` in the internet's place, and name the models on disk. All else is at its default."""
    settings = {name.removeprefix("TROTLINE_").lower(): value for name, value in with_model().items()}
    settings |= {
        "model_download": False,
        "searxng_url": web.base,
        "allow_host": [f"127.0.0.1:{web.server_port}"],
    }
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
