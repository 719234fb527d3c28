"""The browser's process: started with no network and no keys, and gone without a trace afterwards."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from typing import Any

import trio

from trotline.browser.pipe import Disconnected, Pipe
from trotline.browser.preferences import write_preferences
from trotline.failures import Unavailable
from trotline.workers.lookup import safe_search
from trotline.workers.process import DETACHED
from trotline_actors.tasks import open_plain_nursery
from trotline_transports.stdio import ThreadedStream

_START_SECONDS = 30

PROXY_HOST = "trotline-proxy.invalid"

# Each context has our proxy. The browser's own requests, and whatever takes no proxy, find no way out.
_NO_NETWORK = (
    f"--host-resolver-rules=MAP {PROXY_HOST} 127.0.0.1, MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_FEATURES_OFF = (
    "WebRtcHideLocalIpsWithMdns",
    "MediaRouter",
    "DialMediaRouteProvider",
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    "OptimizationHints",
    "Translate",
    "AutofillServerCommunication",
    "BackForwardCache",
    "Prerender2",
    # Each of these starts processes for every context, to no purpose without a window.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
)
_HEADLESS = ("--headless", "--disable-gpu", "--mute-audio", "--window-size=1280,2000")
_CONTROLLED = (
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    "--disable-breakpad",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-smooth-scrolling",
    "--enable-features=EnablePortBoundCookies",  # A sign-in to one local server must not reach another.
    f"--disable-features={','.join(_FEATURES_OFF)}",
)
_INHERITED = frozenset(
    {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "XDG_RUNTIME_DIR"}
    | {"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "USERPROFILE", "LOCALAPPDATA", "APPDATA", "PROGRAMDATA"}
)
_OF_A_DESKTOP = frozenset(
    {"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_SESSION_TYPE", "DBUS_SESSION_BUS_ADDRESS"}
)
# Without these, Chrome in an administrator's shell, or Edge, restarts itself and loses the pipes.
_NO_RESTART = ("--do-not-de-elevate", "--edge-skip-compat-layer-relaunch")
# The browser reads descriptor 3 and writes descriptor 4, which only a shell can arrange safely among threads.
# It ends when the first closes, as it does if we are killed. The shell is then there to remove the profile.
_SHELL = '"$@" 3<&0 4>&1 </dev/null >&2; exec <&- >&- 2>&-; sleep 1; rm -rf -- "$0"'


@asynccontextmanager
async def launch(program: str, page_bytes: int, *, visible: bool = False) -> AsyncIterator[Pipe]:
    """Yields the browser's pipes, once it has answered on them."""
    try:
        folder = tempfile.mkdtemp(prefix="trotline-")
    except OSError as error:
        raise _cannot_start(f"no temporary folder: {error.strerror}") from None
    cleanup = AsyncExitStack()
    cleanup.push_async_callback(_remove, folder)
    try:
        try:
            await trio.to_thread.run_sync(write_preferences, os.path.join(folder, "profile"))
            arguments = command(program, folder, page_bytes, visible=visible)
            process, pipe = await _start(
                arguments, folder, _INHERITED | (_OF_A_DESKTOP if visible else set()), cleanup
            )
        except OSError as error:
            raise _cannot_start(str(error.strerror)) from None
        cleanup.push_async_callback(_kill, process)
        assert process.stderr
        await _greet(pipe, process.stderr)
        async with open_plain_nursery() as nursery:
            nursery.start_soon(_keep_end, process.stderr, bytearray())
            yield pipe
            nursery.cancel_scope.cancel()
    finally:
        with trio.move_on_after(5, shield=True):
            await cleanup.aclose()


def command(
    program: str, folder: str, page_bytes: int, platform: str = sys.platform, *, visible: bool = False
) -> list[str]:
    arguments = [program, *_NO_NETWORK, *_CONTROLLED, *(() if visible else _HEADLESS)]
    arguments += [
        f"--js-flags=--max-old-space-size={page_bytes >> 21}",
        f"--user-data-dir={os.path.join(folder, 'profile')}",
    ]
    if platform == "win32":
        return [*arguments, *_NO_RESTART]
    if sys.platform != "win32" and os.geteuid() == 0:  # it will not start as root otherwise
        arguments.append("--no-sandbox")
    # Linux applies this to each process, and so to what a page keeps outside its scripts' heap too.
    limit = f"ulimit -d {page_bytes >> 10} 2>/dev/null; " if platform == "linux" and not visible else ""
    return ["/bin/sh", "-c", limit + _SHELL, folder, *arguments]


async def _start(
    arguments: list[str], folder: str, inherited: frozenset[str], cleanup: AsyncExitStack
) -> tuple[trio.Process, Pipe]:
    environment = {name: value for name, value in os.environ.items() if name.upper() in inherited}
    environment |= safe_search(environment)
    environment |= dict.fromkeys(("TMPDIR", "TEMP", "TMP", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), folder)
    options: dict[str, Any] = {"stderr": subprocess.PIPE, "env": environment, **DETACHED}
    if sys.platform == "win32":
        import msvcrt

        # Windows has no descriptors 3 and 4, so the browser inherits two handles and is told their numbers.
        with ExitStack() as theirs:
            their_input, commands = os.pipe()
            theirs.callback(os.close, their_input)
            cleanup.push_async_callback(_close, commands)
            replies, their_output = os.pipe()
            theirs.callback(os.close, their_output)
            cleanup.push_async_callback(_close, replies)
            handles = [msvcrt.get_osfhandle(end) for end in (their_input, their_output)]
            for handle in handles:
                os.set_handle_inheritable(handle, True)
            process = await trio.lowlevel.open_process(
                [*arguments, f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
                **options,
            )
        return process, Pipe(ThreadedStream(commands), ThreadedStream(replies))
    process = await trio.lowlevel.open_process(
        arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    )
    assert process.stdin and process.stdout
    return process, Pipe(process.stdin, process.stdout)


async def _greet(pipe: Pipe, log: trio.abc.ReceiveStream) -> None:
    said = bytearray()
    with trio.move_on_after(_START_SECONDS) as waiting:
        async with open_plain_nursery() as nursery:
            nursery.start_soon(_keep_end, log, said)
            with suppress(Disconnected):
                await pipe.send(b'{"id": 0, "method": "Browser.getVersion"}')
                await pipe.receive()
                nursery.cancel_scope.cancel()
                return
            waiting.deadline = trio.current_time() + 2  # Its last words may still be on their way.
    lines = said.decode(errors="replace").strip().splitlines() or ["it said nothing"]
    raise _cannot_start(next((line for line in lines if "FATAL" in line), lines[-1])[:300])


async def _keep_end(log: trio.abc.ReceiveStream, said: bytearray) -> None:
    async for chunk in log:
        said[:] = said[-8192:] + chunk


async def _kill(process: trio.Process) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a dead group
            os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            await pipe.aclose()


async def _close(descriptor: int) -> None:
    """On Windows, closing waits for any thread that is still blocked on the descriptor."""
    await trio.to_thread.run_sync(os.close, descriptor, abandon_on_cancel=True)


async def _remove(folder: str) -> None:
    """The browser's children may hold or write files for a moment after it has gone."""
    for _ in range(20):
        await trio.to_thread.run_sync(shutil.rmtree, folder, True)
        if not await trio.Path(folder).exists():
            return
        await trio.sleep(0.1)


def _cannot_start(reason: str) -> Unavailable:
    return Unavailable(
        f"the browser did not start ({reason})",
        "Set TROTLINE_BROWSER_PATH to a working Chromium, Chrome or Edge",
    )
