"""Runs other people's programs so that neither they nor their descendants outlive us."""

import itertools
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

import trio

from trotline.failures import Unavailable
from trotline.workers import reaper
from trotline.workers.lookup import find_program, safe_search
from trotline.workers.process import DETACHED

_INHERITED = frozenset(
    {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "LC_ALL", "TZ", "TMPDIR"}
    | {"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE", "TEMP", "TMP"}
    | {"USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES"}
    | {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"}
    | {"DO_NOT_TRACK", "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"}
)
_USUAL_FOLDERS = ("~/.local/bin", "~/.cargo/bin", "/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin")
_CMD_SYNTAX = frozenset('&|<>^%"\r\n')
_GRACE = 0.5


def minimal_environment(ours: Mapping[str, str]) -> dict[str, str]:
    """What any program needs, and no key. Desktop clients give us a bare PATH, so it is filled out."""
    environment = {name: value for name, value in ours.items() if name.upper() in _INHERITED}
    if sys.platform != "win32":
        folders = [*environment.get("PATH", "").split(os.pathsep), *map(os.path.expanduser, _USUAL_FOLDERS)]
        environment["PATH"] = os.pathsep.join(dict.fromkeys(folders))
    return environment | safe_search(environment)


def locate(command: Sequence[str], path: str, cwd: str) -> list[str]:
    """The command with its program's full path. On Windows, `npx` is found as `npx.cmd`."""
    if cwd and not os.path.isdir(cwd):
        raise Unavailable(f"its folder {cwd} does not exist", "Correct cwd")
    wanted = os.path.join(cwd, command[0]) if os.path.dirname(command[0]) else command[0]
    found = find_program(wanted, path)
    if found is None:
        raise Unavailable(f"the program {command[0]} was not found", "Install it, or give its full path")
    if found.lower().endswith((".cmd", ".bat")) and not _CMD_SYNTAX.isdisjoint("".join(command[1:])):
        cause = f"{command[0]} is a batch file, so Windows would run part of its arguments as a command"
        raise Unavailable(cause, 'Pass values that hold & | < > ^ % or " in env, or name an .exe')
    return [found, *command[1:]]


class Programs:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = minimal_environment(environment)
        self._mark = f"{os.urandom(8).hex()}."
        self._numbers = itertools.count()
        self._reaper: trio.Process | None = None
        self._telling = trio.Lock()

    @asynccontextmanager
    async def run(
        self, command: Sequence[str], env: Mapping[str, str] | None = None, cwd: str = ""
    ) -> AsyncIterator[trio.Process]:
        """The process has three pipes. On leaving, it and all of its descendants are ended."""
        mark = f"{self._mark}{next(self._numbers)}."
        own = {name.upper() if sys.platform == "win32" else name: text for name, text in (env or {}).items()}
        environment = self.environment | own | {reaper.MARK: mark}
        environment |= safe_search(environment)
        located = await trio.to_thread.run_sync(locate, command, environment["PATH"], cwd)
        if sys.platform == "win32":
            running = _in_job(located, environment, cwd)
        else:
            running = self._under_reaper(located, environment, cwd)
        async with running as process:
            yield process

    async def aclose(self) -> None:
        if self._reaper and self._reaper.stdin:
            with trio.move_on_after(2, shield=True):
                await self._reaper.stdin.aclose()
                await self._reaper.wait()

    @asynccontextmanager
    async def _under_reaper(
        self, command: list[str], environment: dict[str, str], cwd: str
    ) -> AsyncIterator[trio.Process]:
        await self._tell_reaper(None)
        process = await _spawn(command, environment, cwd, subprocess.PIPE)
        try:
            await self._tell_reaper(process.pid)
            yield process
        finally:
            with trio.move_on_after(5, shield=True):
                await _stop(process, partial(reaper.end, [process.pid], environment[reaper.MARK]))
                await self._tell_reaper(-process.pid)

    async def _tell_reaper(self, pid: int | None) -> None:
        async with self._telling:
            if self._reaper is None or self._reaper.returncode is not None:
                command = [sys.executable, "-I", "-S", reaper.__file__, self._mark]
                self._reaper = await _spawn(command, self.environment, "", subprocess.DEVNULL)
            if pid and self._reaper.stdin:
                with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                    await self._reaper.stdin.send_all(b"%d\n" % pid)


if sys.platform == "win32":

    @asynccontextmanager
    async def _in_job(
        command: list[str], environment: dict[str, str], cwd: str
    ) -> AsyncIterator[trio.Process]:
        from trotline.workers.job_objects import SUSPENDED, job_of

        options = {"creationflags": DETACHED["creationflags"] | SUSPENDED}
        process = await _spawn(command, environment, cwd, subprocess.PIPE, options)
        with ExitStack() as job:
            try:
                try:
                    await trio.to_thread.run_sync(job.enter_context, job_of(process.pid))
                except OSError as error:
                    cause = f"Windows refused a job object for {command[0]} ({error.strerror})"
                    raise Unavailable(cause, "Try again, and please report it") from None
                yield process
            finally:
                with trio.move_on_after(5, shield=True):
                    await _stop(process, job.close)


async def _spawn(
    command: list[str],
    environment: dict[str, str],
    cwd: str,
    output: int,
    options: Mapping[str, Any] = DETACHED,
) -> trio.Process:
    try:
        process: trio.Process = await trio.lowlevel.open_process(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=environment,
            cwd=cwd or None,
            **options,
        )
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise Unavailable(f"{command[0]} did not start ({reason})", "Check the command") from None
    return process


async def _stop(process: trio.Process, end_family: Callable[[], None]) -> None:
    """Close its input, ask, insist."""
    assert process.stdin and process.stdout and process.stderr
    await process.stdin.aclose()
    with trio.move_on_after(_GRACE):
        await process.wait()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a dead group
            os.killpg(process.pid, signal.SIGTERM)
        with trio.move_on_after(_GRACE):
            await process.wait()
    await trio.to_thread.run_sync(end_family, limiter=trio.CapacityLimiter(1))
    process.kill()  # It may never have joined its job.
    await process.wait()
    await process.stdout.aclose()
    await process.stderr.aclose()
