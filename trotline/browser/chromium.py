"""A running browser, with its proxy and its contexts."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING

import trio

from trotline import __version__
from trotline.browser.context import Context, Watcher
from trotline.browser.devtools import DevTools, Fields, open_devtools
from trotline.browser.gate import Gate
from trotline.browser.process import PROXY_HOST, launch
from trotline.failures import Unavailable
from trotline_actors.tasks import open_plain_nursery

if TYPE_CHECKING:
    from trotline.browser.proxy import Proxy

_ANSWER_SECONDS = 20


class Chromium:
    def __init__(self, devtools: DevTools, proxy: "Proxy", version: Fields) -> None:
        self.product = str(version["product"])
        self.is_stuck = trio.Event()
        self._devtools, self._proxy = devtools, proxy
        self._user_agent = f"{version['userAgent']} Trotline/{__version__}"
        self._contexts: dict[str, Context] = {}
        devtools.listeners[""] = self._hear

    @asynccontextmanager
    async def context(self, gate: Gate, watcher: Watcher) -> AsyncIterator[Context]:
        """Raises `Unavailable` through the body if one of its tabs crashes."""
        devtools, name = self._devtools, await self._create()
        context = self._contexts[name] = Context(devtools, name, gate, self._user_agent, watcher)
        try:
            devtools.tell("Browser.setDownloadBehavior", behavior="deny", browserContextId=name)
            with self._proxy.admitting(gate):
                async with open_plain_nursery() as nursery:
                    nursery.start_soon(_fail_on_crash, context)
                    yield context
                    nursery.cancel_scope.cancel()
        finally:
            self._contexts.pop(name).forget()
            devtools.tell("Target.disposeBrowserContext", browserContextId=name)

    async def _create(self) -> str:
        # Shielded, because a context whose name we never heard could not be closed.
        with trio.move_on_after(_ANSWER_SECONDS, shield=True):
            made = await self._devtools.call(
                "Target.createBrowserContext",
                proxyServer=f"http://{PROXY_HOST}:{self._proxy.port}",
                proxyBypassList="<-loopback>",
            )
            return str(made["browserContextId"])
        self.is_stuck.set()
        raise Unavailable("the browser does not answer", "Try again")

    def _hear(self, event: str, fields: Fields) -> None:
        if event == "Target.attachedToTarget":
            if context := self._contexts.get(fields["targetInfo"].get("browserContextId", "")):
                context.supervise(context.adopt, fields)
            return
        for context in [*self._contexts.values()]:
            if event == "Target.detachedFromTarget":
                context.supervise(context.drop, fields["sessionId"])
            elif event.startswith("Browser.download"):
                context.supervise(context.watcher.hear_download, fields)


async def _fail_on_crash(context: Context) -> None:
    await context.crashed.wait()
    raise Unavailable(
        "the page crashed in the browser, or ran out of memory", "Try again, or try another source"
    )


@asynccontextmanager
async def open_chromium(
    program: str, proxies: Mapping[str, str], page_bytes: int, *, visible: bool = False
) -> AsyncIterator[Chromium]:
    """`proxies` are the user's own. A page may take about `page_bytes` of memory."""
    await trio.to_thread.run_sync(import_module, "trotline.browser.proxy")
    from trotline.browser.proxy import open_proxy

    async with (
        open_proxy(proxies) as proxy,
        launch(program, page_bytes, visible=visible) as pipe,
        open_devtools(pipe) as devtools,
    ):
        chromium = Chromium(devtools, proxy, await devtools.call("Browser.getVersion"))
        attaching = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
        await devtools.call("Target.setAutoAttach", **attaching, filter=[{"type": "page"}])
        yield chromium
