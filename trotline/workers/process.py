"""One worker process, seen from the server."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import msgspec
import trio

from trotline.failures import LayoutChanged, TooLarge, Unavailable
from trotline.workers.allowance import time_factor
from trotline.workers.wire import JOB_HEADER, OUT_OF_MEMORY, REPLY_HEADER, PackedFailure, pack_job

_INHERITED = re.compile(
    r"""PYTHON[A-Z0-9]* | PYTHON_(CPU_COUNT|GIL|JIT) | LANG | LC_\w+ | TZ | HOME | TEMP | TMP | TMPDIR
    # These lead to programs and to shared libraries.
    | PATH | (LD|DYLD)_\w+ | NIX_LD(_LIBRARY_PATH)? | CONDA_(PREFIX|DLL_SEARCH_MODIFICATION_ENABLE)
    | MONTY_BIN
    # On Windows, APPDATA leads to the packages of `pip install --user`.
    | (LOCAL)?APPDATA | USERPROFILE | HOME(DRIVE|PATH) | SYSTEM(ROOT|DRIVE) | WINDIR | COMSPEC | PATHEXT
    | PROCESSOR_ARCHITE(CTURE|W6432) | NUMBER_OF_PROCESSORS
    # These are the user's limits and opt-outs.
    | (OMP|OPENBLAS|MKL)_NUM_THREADS | DO_NOT_TRACK | (\w+_)?DISABLE_TELEMETRY | OTEL_SDK_DISABLED""",
    re.IGNORECASE | re.VERBOSE,
)
"""The variables that Python and our libraries need. No key is among them."""
DETACHED: dict[str, Any] = (
    {"creationflags": 0x08000000} if sys.platform == "win32" else {"start_new_session": True}
)
"""Starts a process with no console window on Windows, and in a process group of its own elsewhere."""


def inherited_environment(also: re.Pattern[str] = _INHERITED) -> dict[str, str]:
    """The environment for another Python process of ours."""
    kept = {k: v for k, v in os.environ.items() if _INHERITED.fullmatch(k) or also.fullmatch(k)}
    folders = filter(None, [kept.get("PYTHONPATH"), *_package_folders()])
    return kept | {"PYTHONPATH": os.pathsep.join(folders)}


def _package_folders() -> list[str]:
    """Where this process finds packages, since a launcher or a host program may have added to `sys.path`.

    The working folder and the script's may hold anything, so they count only if Trotline is installed there.
    """
    casual = {os.path.dirname(os.path.realpath(getattr(sys.modules["__main__"], "__file__", None) or os.sep))}
    with suppress(FileNotFoundError):
        casual.add(os.getcwd())
    casual.discard(str(Path(__file__).parents[2]))
    folders = (each for each in map(str, sys.path) if os.path.isabs(each) and os.pathsep not in each)
    return [each for each in folders if each not in casual]


def result_type(function: object, returns: object) -> object:
    return returns or getattr(function, "__annotations__", {}).get("return", Any)


class WorkerProcess:
    def __init__(self, process: trio.Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._jobs = process.stdin
        self._replies = process.stdout
        self.ready = False
        self.is_mid_job = False
        """A job's reply has not been read to its end. A worker left so is fit only to be killed."""

    @classmethod
    async def start(cls, memory_limit: int, time_limit: float, preload: Sequence[str] = ()) -> Self:
        # -P keeps the working folder, which may hold anything, off the import path.
        command = [
            sys.executable,
            "-P",
            "-m",
            "trotline.workers.child",
            str(memory_limit),
            str(time_limit),
            *preload,
        ]
        try:
            process = await trio.lowlevel.open_process(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=inherited_environment()
            )
        except OSError as error:
            raise Unavailable(
                f"cannot start a worker process ({error.strerror})", "Try again shortly"
            ) from None
        return cls(process)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    async def wait_until_ready(self) -> None:
        if not self.ready:
            await self._receive(None)
            self.ready = True

    async def run(self, function: object, arguments: tuple[Any, ...], returns: object = None) -> Any:
        """Return the result, read as `returns` or else as the function's annotation says."""
        return await self.run_packed(pack_job((function, arguments)), result_type(function, returns))

    async def run_packed(self, job: list[memoryview], returns: object) -> Any:
        self.is_mid_job = True
        header = JOB_HEADER.pack(sum(map(len, job)), time_factor(*job))
        try:
            for piece in (memoryview(header + job[0]), *job[1:]):
                await self._jobs.send_all(piece)
        except trio.BrokenResourceError:
            raise await self._death() from None
        return await self._receive(returns)

    async def kill(self) -> None:
        self._process.kill()
        with trio.move_on_after(2, shield=True):
            await self._jobs.aclose()
            await self._replies.aclose()
            await self._process.wait()

    async def _receive(self, kind: Any) -> Any:
        data, start = bytearray(), REPLY_HEADER.size
        while len(data) < start or len(data) < start + REPLY_HEADER.unpack_from(data)[0]:
            if not (chunk := await self._replies.receive_some(1 << 18)):
                raise await self._death()
            data += chunk
        payload, failed = memoryview(data)[start:], REPLY_HEADER.unpack_from(data)[1]
        try:
            outcome = msgspec.msgpack.decode(payload, type=PackedFailure if failed else kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise LayoutChanged("the parser's result was not of its type", "Try another source") from None
        self.is_mid_job = False
        if failed:
            raise outcome.unpacked()
        return outcome

    async def _death(self) -> TooLarge | Unavailable:
        status = await self._process.wait()
        if status == OUT_OF_MEMORY:
            return TooLarge(
                "parsing the content needs more memory than the limit allows",
                "Try another source, or raise parse_memory_bytes",
            )
        return Unavailable(f"the worker process died (status {status})", "Try again, or try another source")
