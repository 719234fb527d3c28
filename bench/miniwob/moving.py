"""Dragging, scrolling and selecting text."""

import colorsys
import re
from contextlib import suppress

from PIL import ImageColor

from bench.miniwob.page import SUBMIT, Page, Stuck, solves


def items(page: Page) -> list[str]:
    return [each.name for each in page.all("clickable")]


@solves("drag-box")
def box_into_box(page: Page) -> None:
    page.do(("drag", "s", "L"), SUBMIT)


@solves("drag-items")
def item_in_a_list(page: Page) -> None:
    (name, where), names = page.asked(r"Drag (.*?) (?:to the )?(top|bottom|up|down|\d)"), items(page)
    now = names.index(name)
    goal = (
        int(where) - 1 if where.isdigit() else {"top": 0, "bottom": -1, "up": now - 1, "down": now + 1}[where]
    )
    page.do(("drag", name, names[goal]))


@solves("drag-items-grid")
def item_in_a_grid(page: Page) -> None:
    (name, where), names = page.asked(r"Drag (.*?) ((?:to the|\w+ by) .*)"), items(page)
    row, column = divmod(names.index(name), 3) if " by " in where else (1, 1)
    row += ("down" in where or "bottom" in where) - ("up" in where or "top" in where)
    column += ("right" in where) - ("left" in where)
    page.do(("drag", name, names[3 * row + column]))


@solves("drag-sort-numbers")
def sort(page: Page) -> None:
    for place, number in enumerate(sorted(items(page), key=int)):
        if (now := items(page).index(number, place)) != place:
            page.see(("drag", page.refs()[now], page.refs()[place]))
    page.do(SUBMIT)


@solves("daily-calendar")
def event(page: Page) -> None:
    length, unit, name, hour, half = page.asked(r'a ([\d.]+) (\w+) event named "(.*)", between (\d+)(.M)')
    count = round(float(length) / 30 if unit == "mins" else float(length) * 2)
    begin = 2 * (int(hour) % 12 + 12 * (half == "PM"))
    slots = [page.ref(like=f"hh-{n}") for n in range(begin, begin + 8)]
    for free in (slots[n : n + count] for n in range(len(slots) - count + 1)):
        with suppress(Stuck):  # Only a step tells that another event covers a slot.
            page.do(*(("hover", slot) for slot in free))
            break
    page.do(("drag", free[0], free[-1]), ("type", "Event name", name), ("click", "Create"))


@solves("scroll-text-2")
def scroll_to_an_end(page: Page) -> None:
    page.do(("scroll", page.ref("textbox"), *page.asked("(top|bottom)")), SUBMIT)


@solves("sign-agreement")
def agreement(page: Page) -> None:
    if page.task == "Click the cancel button.":
        return page.do(("click", "Cancel"))
    name, button = page.asked('"(.*)" then press "(.*)"')
    return page.do(("scroll", page.ref("textbox"), "bottom"), ("type", "Name", name), ("click", button))


@solves("highlight-text", "highlight-text-2")
def highlight(page: Page) -> None:
    [place] = re.findall(r"\d", page.task) or [1]
    words = [line for line in page.lines[1:] if not line.startswith("[")][int(place) - 1]
    page.do(("drag", words, words), SUBMIT)


@solves("text-editor")
def style(page: Page) -> None:
    editor = page.all("textbox")[0]
    steps = [("press", editor.ref, "Control+A")]
    if "everything" not in page.task:
        [word] = page.asked(r"give the text (\S+)")
        start = f" {editor.get('value')} ".index(f" {word} ")
        steps += [("press", "", "ArrowLeft")] + [("press", "", "ArrowRight")] * start
        steps += [("press", "", "Shift+ArrowRight")] * len(word)
    if "the color" in page.task:
        page.do(*steps, ("click", page.ref(like="picker")))
        wanted = _hue(*page.asked(r"the color (\w+)"))
        swatches = [each for each in page.all(like="#") if len({*ImageColor.getrgb(each.get("like"))}) > 1]
        page.do(("click", min(swatches, key=lambda each: abs(_hue(each.get("like")) - wanted)).ref), SUBMIT)
    else:
        page.do(*steps, ("click", page.ref(like=page.asked("style (bold|italic|underline)")[0])), SUBMIT)


def _hue(colour: str) -> float:
    return colorsys.rgb_to_hsv(*ImageColor.getrgb(colour))[0]
