"""A tab's mouse and keyboard. Their events are the browser's own, so a page acts on them as usual."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from math import copysign

from trotline.browser.devtools import Fields, Target
from trotline.browsing import scripts
from trotline.browsing.elements import Point
from trotline.browsing.keys import Chord

_MOUSE, _KEYBOARD, _DRAG = (f"Input.dispatch{kind}Event" for kind in ("Mouse", "Key", "Drag"))
_MOST_KEYS = 200
"""A longer text goes in at once, up to its last few keys."""
_DRAG_MOVES = 8
_ALIKE = 3
"""A box with more than this many times the area of an item is a place to drop it in."""
_NUDGES = (3, 6)
"""A drag begins only once the mouse has gone a few pixels."""


class Hands:
    def __init__(self, tab: Target) -> None:
        self.have_acted = False
        self._tab = tab

    async def move(self, point: Point) -> None:
        await self._send(_MOUSE, [_at(point, "mouseMoved")])

    async def approach(self, point: Point) -> None:
        """It does not count as acting, so that a step that fails next is known to have pressed nothing."""
        await self._tab.call(_MOUSE, **_at(point, "mouseMoved"))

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

    async def drag(
        self, start: Point, goal: Callable[[], Awaitable[Point]], dragged: Callable[[], Fields | None]
    ) -> None:
        """`goal` is asked once the drag has begun, and so may scroll.

        `dragged` gives the data of a drag that the browser has taken over from the mouse.
        """
        at, has_entered, is_done = start, False, False

        async def go(to: Point) -> None:
            nonlocal at, has_entered
            at = to
            if data := dragged():
                kinds = ["dragOver"] if has_entered else ["dragEnter", "dragOver"]
                await self._send(_DRAG, [_at(at, kind, data=data) for kind in kinds])
                has_entered = True
            else:
                await self._send(_MOUSE, [_at(at, "mouseMoved", button="left", buttons=1)])
            await self._tab.run(scripts.FRAMES_PASS)

        await self._tab.call("Input.setInterceptDrags", enabled=True)
        try:
            await self._send(
                _MOUSE, [_at(at, "mouseMoved"), _at(at, "mousePressed", button="left", clickCount=1)]
            )
            for nudge in _NUDGES:
                await go(Point(start.x + nudge, start.y))
            for point in _path(start, await goal()):
                await go(point)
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


def drop_point(item: Point, goal: Point) -> Point:
    """A list that can be sorted moves an item only once it is past the middle of another like it."""
    across, down = goal.x - item.x, goal.y - item.y
    if goal.width * goal.height > _ALIKE * item.width * item.height:
        return goal
    if abs(down) > goal.height / 2:
        return Point(goal.x, goal.y + copysign(goal.height / 4, down))
    return Point(goal.x + copysign(goal.width / 4, across), goal.y)


def _path(start: Point, end: Point) -> Iterator[Point]:
    """It goes across first, since a grid tells before from after by the way that the mouse last went."""
    shares = [n / _DRAG_MOVES for n in range(1, _DRAG_MOVES + 1)]
    if abs(end.x - start.x) >= 1:
        yield from (Point(start.x + (end.x - start.x) * share, start.y) for share in shares)
    if abs(end.y - start.y) >= 1:
        yield from (Point(end.x, start.y + (end.y - start.y) * share) for share in shares)
    yield from (end, end)


def _at(point: Point, kind: str, **more: object) -> Fields:
    return {"type": kind, "x": point.x, "y": point.y, **more}
