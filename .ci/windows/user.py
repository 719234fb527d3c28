"""A Windows user, with a profile of their own, who runs `trotline.exe` and talks to it as a client does."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

TROTLINE = str(Path(sys.executable).with_name("trotline.exe"))
CHILD = [sys.executable, str(Path(__file__).with_name("child.py"))]
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "check", "version": "1"}}
WORDS = "Gezeiten für Zoë, 潮汐 🌊"
"""The ANSI code page has only some of these."""
SECONDS = 90

_SYSTEM = ("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATH", "PATHEXT", "TEMP", "TMP", "PROCESSOR_ARCHITECTURE")


def eventually(condition, seconds=SECONDS):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return met


def running():
    """Gives the name of each process by its id, except for Wine's own services."""
    table = subprocess.check_output(["wmic", "process", "get", "name,processid"]).decode("utf-16")
    rows = re.findall(r"(?m)^(python|trotline|monty|cmd)\.exe +(\d+)", table)
    return {int(pid): name for name, pid in rows}


def text_of(result):
    return "\n".join(block.get("text", "") for block in result["content"])


class User:
    def __init__(self, home):
        self.home = home
        self.env = {name: os.environ[name] for name in _SYSTEM} | {
            "USERPROFILE": str(home),
            "APPDATA": str(home / "AppData/Roaming"),
            "LOCALAPPDATA": str(home / "AppData/Local"),
            # Without this, platformdirs asks the system, and every job would get the same folder.
            "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(home / "AppData/Local"),
            "TROTLINE_ALLOW_HOST": "127.0.0.1",
            "TROTLINE_MODEL_DOWNLOAD": "false",
            "TROTLINE_BROWSER_PATH": "none",
            # A first import is slow under Wine, and speed is not the question here.
            "TROTLINE_PARSE_TIMEOUT": "60",
            "TROTLINE_READ_TIMEOUT": "80",
        }
        home.mkdir()

    def write(self, name, content):
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def server_file(self, command, **entry):
        entry |= {"command": command[0], "args": command[1:]}
        return self.write("servers.json", json.dumps({"mcpServers": {"kid": entry}}, ensure_ascii=False))

    def run(self, *arguments, stdin="", status=0):
        """Gives standard output and then standard error, which must both be UTF-8."""
        done = subprocess.run(
            [TROTLINE, *arguments],
            input=stdin.encode(),
            capture_output=True,
            env=self.env,
            cwd=self.home,
            timeout=SECONDS,
        )
        assert done.returncode == status, done.stderr.decode(errors="replace")
        return (done.stdout + done.stderr).decode()

    @contextmanager
    def start(self, command, **streams):
        process = subprocess.Popen(command, env=self.env, cwd=self.home, **streams)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    @contextmanager
    def serve(self, *arguments, command=(TROTLINE, "serve")):
        with self.start([*command, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield Client(process)


class Client:
    def __init__(self, process):
        self.process, self._lines, self._last_id = process, queue.Queue(), 0
        threading.Thread(target=self._read, daemon=True).start()
        self.hello = self.request("initialize", HELLO)
        self._send({"method": "notifications/initialized"})

    def request(self, method, params):
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        while line := self._lines.get(timeout=SECONDS):
            if (reply := json.loads(line)).get("id") == self._last_id:
                assert "result" in reply, reply
                return reply["result"]
        raise AssertionError("the server has ended")

    def call(self, tool, /, *, fails=False, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert result.get("isError", False) == fails, result
        return text_of(result)

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(SECONDS) == 0

    def _send(self, message):
        line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False)
        self.process.stdin.write(f"{line}\r\n".encode())
        self.process.stdin.flush()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(b"")
