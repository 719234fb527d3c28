"""A tab's mouse and keyboard. Their events are the browser's own, so a page acts on them as usual."""

from collections.abc import Callable, Iterable
from math import copysign

from trotline.browser.devtools import Fields, Target
from trotline.browsing import scripts
from trotline.browsing.elements import Point
from trotline.browsing.keys import Chord

_MOUSE, _KEYBOARD, _DRAG = (f"Input.dispatch{kind}Event" for kind in ("Mouse", "Key", "Drag"))
_MOST_KEYS = 200
"""A longer text goes in at once, up to its last few keys."""
_DRAG_MOVES = 8


class Hands:
    def __init__(self, tab: Target) -> None:
        self.have_acted = False
        self._tab = tab

    async def move(self, point: Point) -> None:
        await self._send(_MOUSE, [_at(point, "mouseMoved")])

    async def click(self, point: Point, button: str = "left", times: int = 1) -> None:
        presses = (
            _at(point, kind, button=button, clickCount=count)
            for count in range(1, times + 1)
            for kind in ("mousePressed", "mouseReleased")
        )
        await self._send(_MOUSE, [_at(point, "mouseMoved"), *presses])

    async def wheel(self, point: Point, across: float, down: float) -> None:
        await self._send(
            _MOUSE, [_at(point, "mouseMoved"), _at(point, "mouseWheel", deltaX=across, deltaY=down)]
        )

    async def press(self, chord: Chord) -> None:
        await self._send(_KEYBOARD, chord.events())

    async def type(self, text: str) -> None:
        """A line break goes in as text, since the Enter key may send a form."""
        pasted = len(text) - 1 if len(text) > _MOST_KEYS else 0
        for part in filter(None, [text[:pasted], *text[pasted:]]):
            if len(part) == 1 and part.isprintable() and ord(part) < 0x10000:
                await self.press(Chord(part))
            else:
                await self._send("Input.insertText", [{"text": part}])

    async def drag(self, start: Point, end: Point, dragged: Callable[[], Fields | None]) -> None:
        """`dragged` gives the data of a drag that the browser has taken over from the mouse."""
        # A list that can be sorted moves an item only once it is past the middle of another.
        is_upright = abs(end.y - start.y) > abs(end.x - start.x)
        past = copysign(
            (end.height if is_upright else end.width) / 4, end.y - start.y if is_upright else end.x - start.x
        )
        end = Point(end.x + past * (not is_upright), end.y + past * is_upright)
        await self._tab.call("Input.setInterceptDrags", enabled=True)
        at, has_entered, is_done = start, False, False
        try:
            await self._send(
                _MOUSE, [_at(at, "mouseMoved"), _at(at, "mousePressed", button="left", clickCount=1)]
            )
            for share in [*(n / _DRAG_MOVES for n in range(1, _DRAG_MOVES + 1)), 1, 1]:
                at = Point(start.x + (end.x - start.x) * share, start.y + (end.y - start.y) * share)
                if data := dragged():
                    kinds = ["dragOver"] if has_entered else ["dragEnter", "dragOver"]
                    await self._send(_DRAG, [_at(at, kind, data=data) for kind in kinds])
                    has_entered = True
                else:
                    await self._send(_MOUSE, [_at(at, "mouseMoved", button="left", buttons=1)])
                await self._tab.run(scripts.FRAMES_PASS)
            if data := dragged():
                await self._send(_DRAG, [_at(at, "drop", data=data)])
            is_done = True
        finally:
            if not is_done:
                self._tab.tell("Input.cancelDragging")
            self._tab.tell(
                _MOUSE, **_at(at if is_done else start, "mouseReleased", button="left", clickCount=1)
            )
            self._tab.tell("Input.setInterceptDrags", enabled=False)

    async def _send(self, method: str, events: Iterable[Fields]) -> None:
        """They are all sent before any is waited for, so that cancelling leaves no button held down."""
        self.have_acted = True
        *earlier, last = events
        for event in earlier:
            self._tab.tell(method, **event)
        await self._tab.call(method, **last)


def _at(point: Point, kind: str, **more: object) -> Fields:
    return {"type": kind, "x": point.x, "y": point.y, **more}
