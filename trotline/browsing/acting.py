"""Takes one step in a tab."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

import trio

from trotline.browser.devtools import Fields, Rejected
from trotline.browser.tab import Tab
from trotline.browsing import scripts
from trotline.browsing.choosing import LISTS, by_ref, choose, listed, named, options_of, ref_in
from trotline.browsing.controls import quoted
from trotline.browsing.elements import GROUP, Element, Point
from trotline.browsing.eyes import Eyes
from trotline.browsing.hands import Hands, drop_point
from trotline.browsing.journal import whole_words
from trotline.browsing.keys import Chord, chord_of
from trotline.browsing.looking import comparable
from trotline.browsing.roles import CHECKED
from trotline.browsing.steps import Step
from trotline.browsing.waiting import Moment, settle
from trotline.browsing.window import HEIGHT, WIDTH, Window
from trotline.failures import InvalidArgument, NotFound, Timeout

_TYPED = ("textbox", "combobox", "slider")
_PICKED = {
    "date": "2027-03-15", "time": "14:30", "datetime-local": "2027-03-15T14:30", "month": "2027-03",
    "week": "2027-W11", "color": "#ff8800", "range": "a number within its range, on one of its steps",
}  # fmt: skip
_NOT_TYPED = ("checkbox", "radio", "file", "submit", "button", "reset", "image")
_WAIT_SECONDS = 15
_MOST_AIMS = 3
_LONGEST_LISTING = 4000
_SCREEN = 0.85
"""A scroll goes this much of a screen, so that two screens overlap."""


class Action:
    def __init__(
        self, window: Window, eyes: Eyes, tab: Tab, step: Step, file_at: Callable[[str], Awaitable[str]]
    ) -> None:
        self.hands = Hands(tab.top)
        self.element: Element | None = None
        self.began = Moment.now()
        self._window, self._eyes, self._tab, self._step, self._file_at = window, eyes, tab, step, file_at

    async def take(self) -> None:
        step, hands = self._step, self.hands
        match step.do:
            case "click" | "double_click" | "right_click":
                point = await self._reach(await self._find(step.target))
                await hands.click(
                    point, "right" if step.do == "right_click" else "left", 1 + (step.do == "double_click")
                )
            case "hover":
                await hands.move(await (await self._find(step.target)).point(must_work=False))
            case "check" | "uncheck":
                await self._check(await self._find(step.target, CHECKED), step.do == "check")
            case "type":
                await self._type(await self._find(step.target, _TYPED), step.words)
            case "select":
                await self._select(await self._find(step.target, LISTS), step.words)
            case "press":
                await self._press(step.target, chord_of(step.words))
            case "drag":
                await self._drag(step.target, step.words)
            case "upload":
                await self._upload(await self._find(step.target, ["file"]), await self._file_at(step.words))
            case "scroll":
                await self._scroll(step.target, step.words.lower() or "down")
            case "wait":
                await self._wait(step.words)
            case "back":
                await self._back()
            case "reload":
                await self._reload()

    def release(self) -> None:
        for target in self._tab.targets.values():
            target.tell("Runtime.releaseObjectGroup", objectGroup=GROUP)

    async def _find(self, on: str, roles: Collection[str] = ()) -> Element:
        seen = self._eyes.last_seen(self._tab)
        if not (seen and ref_in(on) and by_ref(seen, ref_in(on))):
            seen = await self._eyes.look(self._tab)
        self.element = Element(self._tab, seen.frames, choose(seen, on, roles))
        self.began = Moment.now()
        return self.element

    async def _reach(self, element: Element) -> Point:
        """The mouse's own arrival may move the element, or close a menu above it, so it aims again."""
        point = await element.point()
        for _ in range(_MOST_AIMS):
            await self.hands.approach(point)
            try:
                again = await element.point()
            except InvalidArgument:  # The picture that it shows under the mouse may be loading.
                await settle(self._window, self.began, element)
                again = await element.point()
            if again.is_near(point):
                break
            point = again
        return point

    async def _working(self, element: Element) -> Fields:
        if (about := await element.ask(scripts.ABOUT))["disabled"]:
            raise element.failure("disabled")
        return about

    async def _check(self, element: Element, is_wanted: bool) -> None:
        if (state := (await element.ask(scripts.ABOUT))["checked"]) is None:
            raise InvalidArgument(f"{element.control} cannot be checked", "Click it")
        if state == is_wanted:
            return
        if element.control.role == "radio" and not is_wanted:
            raise InvalidArgument(f"{element.control} cannot be unchecked", "Check another of its group")
        for _ in range(2):  # A box with three states may pass through the third.
            await self.hands.click(await self._reach(element))
            await settle(self._window, self.began, element)
            try:
                before, state = state, (await element.ask(scripts.ABOUT))["checked"]
            except NotFound:  # The page has replaced it.
                return
            if state == is_wanted:
                return
            if state == before:
                break
        raise InvalidArgument(
            f"{element.control} was clicked, but is not {'checked' if is_wanted else 'unchecked'}",
            "See what the page says",
        )

    async def _type(self, element: Element, text: str) -> None:
        about, control = await self._working(element), element.control
        is_field = about["editable"] or (
            about["tag"] in ("input", "textarea") and about["type"] not in _NOT_TYPED
        )
        if about["tag"] == "select" or not (is_field or control.role in ("combobox", "textbox")):
            other = {"file": "upload", "slider": "press, with ArrowRight or ArrowLeft"}.get(
                control.role, "click"
            )
            raise InvalidArgument(
                f"{control} takes no text", f"Use {'select' if about['tag'] == 'select' else other}"
            )
        if about["readonly"]:
            raise InvalidArgument(
                f"{control} is read-only", "Click it, in case it opens something to choose from"
            )
        if 0 <= about["longest"] < len(text.encode("utf-16-le", "surrogatepass")) // 2:
            raise InvalidArgument(f"{control} takes at most {about['longest']} characters", "Give fewer")
        point = await self._reach(element)
        if about["type"] in _PICKED:
            if not (await element.ask(scripts.SET_VALUE, text))["fits"]:
                raise InvalidArgument(
                    f"{control} does not take {quoted(text[:60])}", f"Give {_PICKED[about['type']]}"
                )
            self.hands.have_acted = True
            return
        await self.hands.click(point)
        if not is_field:  # Such a list opens a field to search in.
            await settle(self._window, self.began, element)
            await self.hands.press(chord_of("Control+A"))
        elif not (await element.ask(scripts.FOCUS, True))["focused"]:
            raise InvalidArgument(
                f"{control} was clicked, but did not take the keyboard", "See what the page says"
            )
        await (self.hands.type(text) if text else self.hands.press(Chord("Backspace")))

    async def _select(self, element: Element, label: str) -> None:
        about = await self._working(element)
        if about["tag"] == "select":
            await element.point()
            if (labels := (await element.ask(scripts.SELECT, label)).get("options")) is not None:
                raise _no_option(element, label, labels)
            self.hands.have_acted = True
            return
        seen = before = await self._eyes.look(self._tab)
        if not (about["expanded"] or element.control.role == "listbox"):
            await self.hands.click(await self._reach(element))
            await settle(self._window, self.began, element)
            seen = await self._eyes.look(self._tab)
        options = options_of(element.control, seen.controls, before.controls)
        if not named(options, label) and about["tag"] == "input" and not about["readonly"]:
            await element.ask(scripts.FOCUS, True)
            await self.hands.type(label)
            await settle(self._window, self.began, element)
            seen = await self._eyes.look(self._tab)
            options = options_of(element.control, seen.controls, before.controls)
        if len(found := named(options, label)) > 1:
            raise InvalidArgument(f"{quoted(label)} fits {len(found)} options: {listed(found)}", "Click one")
        if not found:
            raise _no_option(element, label, [each.names[0] for each in options if each.names])
        option = Element(self._tab, seen.frames, found[0])
        if not (await option.ask(scripts.ABOUT))["is_among_chosen"]:  # A click would take it out.
            await self.hands.click(await self._reach(option))

    async def _press(self, on: str, chord: Chord) -> None:
        if on:
            await self._working(element := await self._find(on, _TYPED))
            await element.point()
            if not (await element.ask(scripts.FOCUS, False))["focused"]:
                raise InvalidArgument(
                    f"{element.control} does not take the keyboard", "Click it, and press with no on"
                )
        await self.hands.press(chord)

    async def _drag(self, on: str, to: str) -> None:
        goal, moved = await self._find(to), await self._find(on, ["draggable"])
        await goal.point(must_work=False)
        start, end = await self._reach(moved), None
        item = await moved.point(may_scroll=False, as_item=True)
        if goal.control == moved.control and not moved.control.ref:  # A drag across words selects them.
            start, end = (Point(start.x + across, start.y + down) for across, down in start.ends)
        else:
            with suppress(InvalidArgument):  # The two may not be in view together.
                end = drop_point(item, await goal.point(must_work=False, may_scroll=False, as_item=True))

        async def find_end() -> Point:
            return end or await goal.point(must_work=False, as_item=True)

        self._window.dragged = None
        await self.hands.drag(start, find_end, lambda: self._window.dragged)

    async def _upload(self, element: Element, path: str) -> None:
        about, self._window.chooser = await self._working(element), None
        if about["type"] == "file" and not about["is_label"]:
            target, handle = await element.handle()
            self.hands.have_acted = True
            await target.call("DOM.setFileInputFiles", files=[path], objectId=handle)
            return
        self._tab.traffic.expect("chooser", 2)
        await self.hands.click(await self._reach(element))
        await settle(self._window, self.began, element)
        if not (chooser := self._window.take_chooser()):
            raise InvalidArgument(
                f"{element.control} was clicked, but asked for no file", "Name a file field"
            )
        await chooser[0].call("DOM.setFileInputFiles", files=[path], backendNodeId=chooser[1])

    async def _scroll(self, on: str, way: str) -> None:
        if on:
            element = await self._find(on, ["scroller"])
            point, place = await element.point(must_work=False), await element.ask(scripts.SCROLL_PLACE)
        else:
            whole = f"function () {{ return ({scripts.SCROLL_PLACE}).call(document.documentElement); }}"
            place = await self._tab.top.run(whole)
            point = Point(WIDTH - 2 if place["is_page"] else WIDTH / 2, HEIGHT / 2)
        side = {"top": "up", "bottom": "down"}.get(way, way)
        if place[side] < 1:
            self._window.journal.add(f"It cannot be scrolled further {side}.")
            return
        is_upright = side in ("up", "down")
        far = (
            place[side]
            if side != way
            else min(place["high" if is_upright else "wide"] * _SCREEN, place[side])
        )
        far *= -1 if side in ("up", "left") else 1
        await self.hands.wheel(point, far * (not is_upright), far * is_upright)

    async def _wait(self, words: str) -> None:
        with trio.move_on_after(_WAIT_SECONDS):
            while self._window.tab:
                with suppress(Rejected):
                    if (await self._eyes.look(self._window.tab, words)).has_wanted:
                        return
                await trio.sleep(0.15)
        raise Timeout(
            f"the page did not show {quoted(words[:100])} within {_WAIT_SECONDS} s",
            "Wait again, or see what it says",
        )

    async def _back(self) -> None:
        history = await self._tab.top.call("Page.getNavigationHistory")
        earlier = [
            each for each in history["entries"][: history["currentIndex"]] if each["url"] != "about:blank"
        ]
        if not earlier:
            raise InvalidArgument("this tab has no earlier page", "Pass url, or use tab or close")
        await self._navigate("Page.navigateToHistoryEntry", entryId=earlier[-1]["id"])

    async def _reload(self) -> None:
        if self._tab.loaded.method == "POST":
            raise InvalidArgument("this page answers a form, which reloading would send again", "Pass url")
        await self._navigate("Page.reload")

    async def _navigate(self, method: str, **fields: object) -> None:
        self.hands.have_acted = True
        self._tab.traffic.expect("navigation", 1)
        await self._tab.top.call(method, **fields)


def _no_option(element: Element, label: str, options: list[str]) -> NotFound:
    near = [each for each in options if comparable(label) in comparable(each)] if label else []
    listing = "; ".join(whole_words(each, 100) for each in near or options)
    step = (
        f"Its options{' with those words' * bool(near)} are {quoted(whole_words(listing, _LONGEST_LISTING))}"
        if options
        else "See what it shows"
    )
    return NotFound(
        f"{element.control} has no option {quoted(label[:100])}",
        step + " and more" * (len(listing) > _LONGEST_LISTING),
    )
