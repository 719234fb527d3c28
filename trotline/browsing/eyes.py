"""Looks at the tab that is in front, and keeps its refs."""

from contextlib import suppress

import trio

from trotline.browser.context import Context
from trotline.browser.devtools import Rejected, Target
from trotline.browser.tab import Tab
from trotline.browsing import scripts
from trotline.browsing.controls import Refs
from trotline.browsing.looking import Seen, look
from trotline.browsing.nodes import STYLES, Capture
from trotline.workers.pool import Workers
from trotline_actors.tasks import open_plain_nursery

_FRAME_SECONDS = 3
"""A frame that is stuck must not hold up the page around it."""


class Eyes:
    def __init__(self, context: Context, workers: Workers, next_ref: int) -> None:
        self.next_ref = next_ref
        self._context, self._workers = context, workers
        self._seen: dict[Tab, Seen] = {}

    def last_seen(self, tab: Tab) -> Seen | None:
        return self._seen.get(tab)

    async def look(self, tab: Tab, wanted: str = "") -> Seen:
        """`wanted` is some words to look for."""
        seen = await self._look(tab, wanted)
        for frame in seen.lazy_frames:
            with suppress(Rejected), trio.move_on_after(_FRAME_SECONDS):
                if target := tab.targets.get(seen.frames[frame].session):
                    await target.run(scripts.LAY_OUT, executionContextId=await target.world(frame))
        return await self._look(tab, wanted) if seen.lazy_frames else seen

    async def _look(self, tab: Tab, wanted: str) -> Seen:
        while True:
            top, captures = tab.loaded.id, dict[str, Capture]()
            documents = {frame: each.id for frame, each in tab.documents.items()}
            async with open_plain_nursery() as nursery:
                for target in (each for each in tab.targets.values() if each.kind == "iframe"):
                    nursery.start_soon(_capture_frame, target, captures)
                with suppress(Rejected):
                    captures[tab.top.session] = Capture(tab.top.session, await _snapshot(tab.top))
            if tab not in self._context.tabs:
                raise Rejected("the tab has closed", "Look at the page again")
            if top == tab.loaded.id and tab.top.session in captures:
                break
            await trio.sleep(0.02)
        last = self._seen.get(tab)
        refs = Refs(dict(last.refs), last.passwords, self.next_ref) if last else Refs(next=self.next_ref)
        in_order = [captures[session] for session in tab.targets if session in captures]
        sign_ins = [each.sign_in for each in self._context.signed_in.values()]
        seen = await self._workers.run(look, in_order, documents, refs, tab.loaded.url, sign_ins, wanted)
        self._seen = {each: self._seen[each] for each in self._context.tabs if each in self._seen} | {
            tab: seen
        }
        self.next_ref = seen.next_ref
        return seen


async def _capture_frame(target: Target, captures: dict[str, Capture]) -> None:
    assert target.parent
    with suppress(Rejected), trio.move_on_after(_FRAME_SECONDS):
        owner = (await target.parent.call("DOM.getFrameOwner", frameId=target.id))["backendNodeId"]
        captures[target.session] = Capture(
            target.session, await _snapshot(target), target.parent.session, owner
        )


async def _snapshot(target: Target) -> bytearray:
    return await target.call_raw("DOMSnapshot.captureSnapshot", computedStyles=STYLES, includeDOMRects=True)
