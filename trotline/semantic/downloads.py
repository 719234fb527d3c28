"""This actor has a model downloaded, whoever asked first and whether or not they stay."""

import re
import subprocess
import sys

import trio

from trotline.failures import Unavailable
from trotline.semantic.files import Kind, ModelSettings, download_folder
from trotline.semantic.hub import ANSWERED, SILENT
from trotline.workers.process import DETACHED, inherited_environment
from trotline_actors.actor import BackgroundActor, Message, handles

_NETWORK = re.compile(
    r"HF_\w+|TRANSFORMERS_OFFLINE|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|XDG_CACHE_HOME", re.IGNORECASE
)
_LONGEST_PROBLEM = 500
_FIRST_COOLDOWN = 60
_LONGEST_COOLDOWN = 3600


class Download(Message[bool], frozen=True):
    """The reply is whether the hub is silent. Nobody waits for a silent hub, though the download goes on.

    It raises the last failure during the cooldown that follows it.
    """

    wait: bool = False


class Downloads(BackgroundActor):
    def __init__(self, kind: Kind, settings: ModelSettings) -> None:
        self._kind = kind
        self._settings = settings
        self._running = self._silent = False
        self._changed = trio.Event()
        self._problem = ""
        self._cooldown = _FIRST_COOLDOWN
        self._cooldown_until = -float("inf")

    @handles(Download)
    async def download(self, message: Download) -> bool:
        if not self._running and trio.current_time() >= self._cooldown_until:
            self._running, self._problem = True, ""
            self.start_task(self._watch)
        while message.wait and self._running and not self._silent:
            await self._changed.wait()
        if self._problem:
            raise Unavailable(
                f"the {self._kind.noun} could not be downloaded ({self._problem})",
                f"Check the connection to Hugging Face, or set {self._kind.setting} to a folder or to none",
            )
        return self._silent

    async def _watch(self) -> None:
        try:
            self._problem = await self._run()
        except OSError as error:
            self._problem = error.strerror or type(error).__name__
        self._cooldown_until = trio.current_time() + self._cooldown
        self._cooldown = min(self._cooldown * 2, _LONGEST_COOLDOWN)
        self._running = False
        self._announce(silent=False)

    def _announce(self, *, silent: bool) -> None:
        self._silent = silent
        self._changed.set()
        self._changed = trio.Event()

    async def _run(self) -> str:
        """If we stop first, the process is left to finish. It has a time limit of its own."""
        kind, settings = self._kind, self._settings
        arguments = [settings.name_of(kind), str(download_folder(settings)), kind.setting]
        with trio.CancelScope(shield=True):
            process = await trio.lowlevel.open_process(
                [sys.executable, "-P", "-m", "trotline.semantic.download", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=inherited_environment(_NETWORK),
                **DETACHED,
            )
        assert process.stdout
        said = b""
        async with process.stdout:
            async for chunk in process.stdout:
                if SILENT in chunk or ANSWERED in chunk:
                    self._announce(silent=chunk.rfind(SILENT) > chunk.rfind(ANSWERED))
                said = (said + chunk.translate(None, SILENT + ANSWERED))[:_LONGEST_PROBLEM]
        return (said.decode(errors="replace").strip() or "it was cut short") if await process.wait() else ""
