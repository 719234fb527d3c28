"""A control in the live page: what it is now, and where a pointer can reach it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trotline.browser.devtools import Fields, Rejected, Target
from trotline.browser.tab import Loaded, Tab
from trotline.browsing import scripts
from trotline.browsing.choosing import LOOK_AGAIN
from trotline.browsing.controls import Control, Place, quoted
from trotline.browsing.journal import whole_words
from trotline.browsing.looking import Holder
from trotline.failures import Failure, InvalidArgument, NotFound

GROUP = "step"
"""The page keeps what we have a handle on alive, until this group of handles is released."""
_PROBLEMS = {
    "disabled": ("is disabled", "Do what the page needs first"),
    "hidden": ("is hidden now", "Open what holds it first"),
    "outside": ("is outside the window, where scrolling does not reach", "Open what holds it first"),
    "option": ("has that option, but it is disabled", "Choose another"),
}


class Point(NamedTuple):
    x: float
    y: float
    width: float = 0
    height: float = 0
    """This much of the element is in view."""
    ends: Sequence[Sequence[float]] = ()
    """Its first line begins, and its last line ends, so far across and down from the point."""

    def is_near(self, other: "Point") -> bool:
        return abs(self.x - other.x) + abs(self.y - other.y) < 1


@dataclass(frozen=True)
class Element:
    tab: Tab
    frames: dict[str, Holder]
    control: Control

    async def ask(self, script: str, argument: object = None, place: Place | None = None) -> Fields:
        """Runs one of our scripts on it, and raises the problem that the script names."""
        target, handle = await self.handle(place)
        answer: Fields = await target.run(script, argument, objectId=handle)
        if problem := answer.get("problem"):
            raise self.failure(problem, answer.get("cover"))
        return answer

    async def handle(self, place: Place | None = None, *, in_our_world: bool = True) -> tuple[Target, str]:
        place = place or self.control.place
        target = self.tab.targets.get(self.frames[place.frame].session)
        if not target or self.tab.documents.get(place.frame, Loaded()).id != place.document:
            raise self.failure("gone")
        try:
            world = {"executionContextId": await target.world(place.frame)} if in_our_world else {}
            found = await target.call("DOM.resolveNode", backendNodeId=place.node, objectGroup=GROUP, **world)
        except Rejected:
            raise self.failure("gone") from None
        return target, found["object"]["objectId"]

    async def point(self, *, must_work: bool = True, may_scroll: bool = True, as_item: bool = False) -> Point:
        """It is in the tab's window, to which the element is scrolled if need be."""
        place = self.control.place
        aim = Place(place.frame, place.document, self.control.aim or place.node)
        how = {"mustWork": must_work, "asItem": as_item}
        found = await self.ask(scripts.AIM, how | {"mayScroll": may_scroll}, aim)
        point, holder = found, self.frames[place.frame].place
        if holder or found["moved"]:  # Other processes hear of a scroll a moment later.
            await self.tab.top.run(scripts.FRAMES_PASS)
            point = found = await self.ask(scripts.AIM, how | {"mayScroll": False}, aim)
        while holder:
            lifted = {"x": point["x"], "y": point["y"], "mayScroll": may_scroll}
            point, holder = await self.ask(scripts.LIFT, lifted, holder), self.frames[holder.frame].place
        return Point(point["x"], point["y"], found["width"], found["height"], found["ends"])

    def failure(self, problem: str, cover: list[str] | None = None) -> Failure:
        if problem == "gone":
            return NotFound(f"{self.control} has gone from the page", LOOK_AGAIN)
        if cover:
            name, words = (whole_words(each, 80) for each in cover)
            what = quoted(name) + f", which says {quoted(words)}" * bool(words)
            return InvalidArgument(f"{self.control} is covered by {what}", "Close or answer that first")
        cause, step = _PROBLEMS[problem]
        return InvalidArgument(f"{self.control} {cause}", step)
