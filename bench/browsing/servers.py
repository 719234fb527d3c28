"""Starts the two servers so that neither browser can leave loopback, and counts an agent's tokens."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NoReturn

from bench import token_samples
from bench.driver import Driver, drive
from bench.peers.install import PEERS
from tests.support.web import Web
from trotline.browser.find import find_browser
from trotline.browsing.window import HEIGHT, WIDTH
from trotline.failures import Failure

_PLAYWRIGHT = "@playwright/mcp@0.0.86"
_NO_WAY_OUT = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def absent(name: str) -> NoReturn:
    print(f"{name} is not installed")
    sys.exit()


def node_packages(name: str, packages: Sequence[str]) -> Path:
    """Gives the `node_modules` that has them. It is kept for later runs."""
    folder, wanted = PEERS / name, " ".join(packages)
    if not ((mark := folder / "installed").exists() and mark.read_text() == wanted):
        npm = [shutil.which("npm") or absent("npm"), "install", "--silent", "--ignore-scripts"]
        if subprocess.run([*npm, "--prefix", folder, *packages]).returncode:
            absent(wanted)
        mark.write_text(wanted)
    return folder / "node_modules"


@cache
def _tokenizer():
    try:
        token_samples.install()
    except (OSError, TypeError, subprocess.CalledProcessError):
        absent("The o200k tokenizer, which needs npm and uv,")
    return token_samples.o200k()


def tokens(text: str) -> int:
    return len(_tokenizer().encode_ordinary(text))


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


class Meter:
    """It calls a server's tools, and keeps all that passed."""

    def __init__(self, server: Driver) -> None:
        self.server = server
        self.calls: list[tuple[str, str]] = []

    def __call__(self, tool: str, /, **arguments: object) -> str:
        result = self.server.call(tool, **arguments)
        text = "\n".join(each["text"] for each in result["content"])
        self.calls.append((f"{tool}{compact(arguments)}", text))
        if result.get("isError"):
            raise RuntimeError(f"{self.calls[-1][0]} failed: {text}")
        return text

    @property
    def tokens(self) -> int:
        return sum(tokens(call) + tokens(answer) for call, answer in self.calls)


def chromium() -> str:
    try:
        return find_browser("")
    except Failure:
        absent("Chromium")


def our_environment(web: Web) -> dict[str, str]:
    """Whatever a page might ask of another host would go to our own server."""
    return web.as_proxy | {"NO_PROXY": "127.0.0.1"}


@contextmanager
def trotline(web: Web, *ports: int) -> Iterator[Driver]:
    hosts = [f"--allow-host=127.0.0.1:{port}" for port in (web.server_port, *ports)]
    with drive([sys.executable, "-m", "trotline", "serve", *hosts], our_environment(web)) as server:
        yield server


@contextmanager
def playwright(folder: Path, *options: str) -> Iterator[Driver]:
    node = shutil.which("node") or absent("Node.js")
    script = node_packages("playwright", [_PLAYWRIGHT]) / "@playwright/mcp/cli.js"
    (config := folder / "playwright.json").write_text(
        compact({"browser": {"launchOptions": {"args": _NO_WAY_OUT}}})
    )
    command = [
        *(node, str(script), "--headless", "--isolated", "--no-sandbox", "--executable-path", chromium()),
        *("--config", str(config), "--viewport-size", f"{WIDTH}x{HEIGHT}", *options),
    ]
    with drive(command, is_stranger=True) as server:
        try:
            yield server
        finally:
            server.call("browser_close")
