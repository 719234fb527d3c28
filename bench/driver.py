"""Drives any MCP server over stdio. It blocks, and does little, so that the server is what gets measured."""

import compileall
import itertools
import os
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import msgspec
import psutil

from tests.support.isolation import ROOT

_HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "0"},
}


def compile_sources() -> None:
    """Ours and the peers', as an installer would. Or a start would be timed with its compilation."""
    ours = [ROOT / package for package in ("trotline", "actors", "protocol", "transports")]
    for folder in (*ours, sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)


def bare_environment(home: str) -> dict[str, str]:
    return {"HOME": home, "PATH": os.defpath}


class Driver:
    def __init__(self, process: subprocess.Popen) -> None:
        self.process = process
        self._ids = itertools.count()

    def send(self, method: str, params: Mapping, *, notification: bool = False) -> None:
        identity = {} if notification else {"id": next(self._ids)}
        message = {"jsonrpc": "2.0", **identity, "method": method, "params": params}
        self.process.stdin.write(msgspec.json.encode(message) + b"\n")
        self.process.stdin.flush()

    def receive(self) -> dict:
        """The next result. A protocol error ends the benchmark."""
        while "id" not in (message := msgspec.json.decode(self.process.stdout.readline())):
            pass
        if "result" not in message:
            raise RuntimeError(f"the server answered {message}")
        return message["result"]

    def request(self, method: str, params: Mapping) -> dict:
        self.send(method, params)
        return self.receive()

    def call(self, tool: str, /, **arguments: object) -> dict:
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def rate(self, tool: str, arguments: Iterable[Mapping], in_flight: int) -> float:
        """Successful calls a second, keeping `in_flight` of them going."""
        started, pending, succeeded = time.perf_counter(), 0, 0
        for each in arguments:
            if pending == in_flight:
                succeeded += not self.receive().get("isError")
            else:
                pending += 1
            self.send("tools/call", {"name": tool, "arguments": each})
        succeeded += sum(not self.receive().get("isError") for _ in range(pending))
        return succeeded / (time.perf_counter() - started)

    def megabytes(self) -> float:
        """Resident memory, children included."""
        process = psutil.Process(self.process.pid)
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6


@contextmanager
def drive(
    command: Sequence[str], env: Mapping[str, str] | None = None, *, is_stranger: bool = False
) -> Iterator[Driver]:
    """Start a server with a state folder of its own, and shake hands. A stranger runs in that folder."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=is_stranger) as home:
        usual = bare_environment(home) if is_stranger else {**os.environ, "TROTLINE_HOME": home}
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**usual, **(env or {})},
            cwd=home if is_stranger else None,
        ) as process:
            try:
                driver = Driver(process)
                driver.request("initialize", _HELLO)
                driver.send("notifications/initialized", {}, notification=True)
                yield driver
            finally:
                process.terminate()
