"""Buttons, links, boxes to tick, tabs, menus, trees and dialogs."""

import re
import time
from contextlib import suppress

from bench.miniwob.page import SUBMIT, Page, Stuck, solves

_THESAURUS = """
    big large huge enormous gigantic giant; small tiny little mini petite; red scarlet crimson vermillion;
    happy glad cheerful joyful gleeful delighted; sad unhappy sorrowful miserable tragic gloomy;
    angry mad furious irritated; evil wicked immoral sinful corrupt depraved; real genuine actual true;
    wrong incorrect mistaken erroneous; strange odd peculiar unusual weird; stop cease halt end finish;
    scared afraid terrified panicked fearful frightened; quiet calm peaceful serene mild; old aged archaic;
    love like adore favor; kill murder assassinate; keep retain preserve sustain maintain;
    hide conceal camouflage; hate despise loathe detest dislike; funny humorous amusing comical laughable;
    fat fleshy plump chubby; stupid dumb dull unwise; delicious tasty savory delectable appetizing;
    cut slice carve chop; brave courageous fearless; begin start initiate launch; answer reply response;
    television tv; house home; fire flame; pig pork swine; rabbit bunny bunnies; car automobile vehicle
"""
"""It stands for a model's knowledge of English, and was written to cover the task's words."""


@solves("click-test")
def only_button(page: Page) -> None:
    page.do(("click", page.ref("button")))


@solves("click-test-2", "click-test-transfer", "click-button-sequence")
def buttons_in_turn(page: Page) -> None:
    page.do(*(("click", name) for name in re.findall("ONE|TWO", page.task)))


@solves("button-delay")
def buttons_with_a_pause(page: Page) -> None:
    [seconds], first, second = page.asked(r"wait (\d)"), page.ref(name="ONE"), page.ref(name="TWO")
    began = time.monotonic()
    page.do(("click", first))
    time.sleep(max(began + int(seconds) - time.monotonic(), 0))
    page.do(("click", second))


@solves("click-button", "unicode-test", "click-link")
def quoted_control(page: Page) -> None:
    page.do(("click", page.ref(name=page.asked('"(.*)"')[0])))


@solves("click-widget")
def kind_of_control(page: Page) -> None:
    [kind] = page.asked('"(.*)"')
    fitting = page.all("textbox" if kind.startswith("text") else kind)
    page.do(
        ("click", next(each.ref for each in fitting if ("multiline" in each.rest) == (kind == "textarea")))
    )


@solves("focus-text", "focus-text-2")
def focus(page: Page) -> None:
    [place] = re.findall(r"\d", page.task) or [1]
    page.do(("click", page.refs("textbox")[int(place) - 1]))


@solves("click-checkboxes", "click-checkboxes-large", "click-checkboxes-transfer", "click-option")
def boxes(page: Page) -> None:
    names = page.asked("Select (.*) and click")[0].split(", ")
    page.do(*(("check", name) for name in names if name != "nothing"), SUBMIT)


@solves("click-checkboxes-soft")
def boxes_by_meaning(page: Page) -> None:
    def meaning(word: str) -> str:
        forms = {word.lower(), word.lower().removesuffix("s")}
        return next((group for group in _THESAURUS.split(";") if forms & {*group.split()}), word)

    wanted = [*map(meaning, page.asked("similar to (.*) and click")[0].split(", "))]
    page.do(*(("check", each.ref) for each in page.all("checkbox") if meaning(each.name) in wanted), SUBMIT)


@solves("click-dialog", "click-dialog-2")
def dialog(page: Page) -> None:
    [name] = page.asked('"(.*)"')
    page.do(("click", "Close" if name == "x" else name))


@solves("click-tab")
def tab(page: Page) -> None:
    page.do(("click", *page.asked(r"(Tab #\d)")))


@solves("click-collapsible", "click-collapsible-nodelay")
def section(page: Page) -> None:
    page.do(("click", page.ref("tab")), SUBMIT)


@solves("click-tab-2", "click-tab-2-easy", "click-tab-2-medium", "click-tab-2-hard")
@solves("click-collapsible-2", "click-collapsible-2-nodelay")
def link_behind_a_tab(page: Page) -> None:
    [name] = page.asked('"(.*)"')
    closed = [each.ref for each in page.all("tab") if "collapsed" in each.rest]
    while not page.refs("clickable", name):
        page.do(("click", closed.pop(0)))
    page.do(("click", page.ref("clickable", name)))


@solves("click-menu")
def nested_menu(page: Page) -> None:
    *outer, last = page.asked("Select (.*)")[0].split(">")
    page.do(*(("hover", name) for name in outer), ("click", last))


@solves("click-menu-2")
def menu_behind_a_button(page: Page) -> None:
    [name] = page.asked('labeled "(.*)"')
    page.do(("click", "Menu"))
    page.do(*[("hover", "Playback")] * (not page.refs(name=name)), ("click", name))


@solves("click-pie", "click-pie-nodelay")
def pie_menu(page: Page) -> None:
    page.do(("click", "+"), ("click", page.ref(name=page.asked('"(.*)"')[0])))


@solves("navigate-tree")
def tree(page: Page) -> None:
    [name] = page.asked('"(.*)"')
    while not page.refs(name=name):
        page.see(("click", page.ref(like="expandable-hitarea")))
    page.do(("click", page.ref(name=name)))


@solves("ascending-numbers")
def ascending(page: Page) -> None:
    """After the first click, blank boxes stand where the other numbers stood."""
    numbers = [each.name for each in page.all() if each.name != "1"]
    page.do(("click", "1"))
    page.do(*(("click", ref) for _, ref in sorted(zip(numbers, page.refs(), strict=True))))


@solves("find-greatest")
def greatest_card(page: Page) -> None:
    numbers = {}
    for card in page.refs("clickable"):
        page.see(("click", card))
        numbers[card] = next(int(each.name) for each in page.all() if each.ref == card)
    page.do(("click", max(numbers, key=numbers.get)), SUBMIT)


@solves("odd-or-even")
def parity(page: Page) -> None:
    rows = zip(page.all(name="Odd"), page.all(name="Even"), strict=True)
    page.do(*(("click", (odd if int(even.before[-1]) % 2 else even).ref) for odd, even in rows), SUBMIT)


@solves("generate-number")
def generate(page: Page) -> None:
    kind, limit = page.asked(r"(less|greater|odd|even)\D*(\d*)")
    while True:
        page.see(("click", "Generate"))
        number, bound = int(*page.says(r"(?m)^(\d+)$")), int(limit or 0)
        if {"less": number < bound, "greater": number > bound, "odd": number % 2, "even": ~number % 2}[kind]:
            return page.do(SUBMIT)


@solves("stock-market")
def buy_low(page: Page) -> None:
    limit, buy = float(*page.asked(r"\$(\d+\.\d+)")), page.ref(name="Buy")
    while True:
        with suppress(Stuck):  # At first there is no price.
            if float(*page.says(r"price: \$([\d.]+)")) <= limit:
                break
        time.sleep(0.1)
        page.see()
    page.do(("click", buy))
