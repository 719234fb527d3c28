"""Fields, lists, sliders, autocompletion and date pickers."""

import re
from datetime import datetime

from PIL import ImageColor

from bench.miniwob.page import SUBMIT, Page, Stuck, solves


def answer(page: Page, text: object) -> None:
    page.do(("type", page.refs("textbox")[-1], str(text)), SUBMIT)


def pick_date(page: Page, field: str, date: str) -> None:
    wanted = datetime.strptime(date, "%m/%d/%Y")
    page.do(("click", field))
    shown = datetime.strptime(" ".join(page.says(r"([A-Z][a-z]+)\s(20\d\d)")), "%B %Y")
    months = (wanted.year - shown.year) * 12 + wanted.month - shown.month
    page.do(*[("click", "Next" if months > 0 else "Prev")] * abs(months), ("click", str(wanted.day)))


@solves("enter-text", "enter-text-dynamic", "enter-text-2")
def quoted_text(page: Page) -> None:
    [text] = page.asked('"(.*)"')
    answer(
        page,
        text.upper() if "upper case" in page.task else text.lower() if "lower case" in page.task else text,
    )


@solves("enter-date")
def date_field(page: Page) -> None:
    month, day, year = page.asked(r"(\d+)/(\d+)/(\d+)")
    answer(page, f"{year}-{month}-{day}")


@solves("enter-time")
def time_field(page: Page) -> None:
    answer(page, f"{datetime.strptime(page.asked('Enter (.*M) as')[0], '%I:%M %p'):%H:%M}")


@solves("enter-password")
def password_twice(page: Page) -> None:
    [password] = page.asked('"(.*)"')
    page.do(("type", "Password", password), ("type", "Verify password", password), SUBMIT)


@solves("login-user", "login-user-popup")
def log_in(page: Page) -> None:
    name, password = page.asked('"(.*)" and the password "(.*)"')
    steps = ("type", "Username", name), ("type", "Password", password), ("click", page.ref("button"))
    try:
        page.do(*steps)
    except Stuck:
        page.do(("click", page.ref("button", "Cancel")), *steps)


@solves("copy-paste", "copy-paste-2")
def copy(page: Page) -> None:
    [place] = re.findall(r"\d", page.task) or [1]
    texts = [each.get("value") for each in page.all("textbox") if "multiline" in each.rest]
    page.do(("type", page.ref(like="answer"), texts[int(place) - 1]), SUBMIT)


@solves("find-word")
def nth_word(page: Page) -> None:
    answer(page, page.lines[1].split()[int(*page.asked(r"(\d+)")) - 1].strip(".,"))


@solves("scroll-text")
def last_word(page: Page) -> None:
    answer(page, page.all("textbox")[0].get("value").split()[-1].strip("."))


@solves("text-transform")
def distorted_letters(page: Page) -> None:
    answer(page, page.lines[1].replace(" ", ""))


@solves("simple-arithmetic", "simple-algebra")
def sums(page: Page) -> None:
    left, sign, right, total = page.says(r"(-?\d+|x) ([-+x]) (-?\d+|x) = ?(-?\d*)")

    def result(x: int) -> int:
        a, b = (x if each == "x" else int(each) for each in (left, right))
        return {"+": a + b, "-": a - b, "x": a * b}[sign]

    answer(page, next(x for x in range(-200, 200) if result(x) == int(total)) if total else result(0))


@solves("guess-number")
def guess(page: Page) -> None:
    field, low, high = page.ref("textbox"), 0, 9
    while "Correct" not in page.text:
        page.see(("type", field, str(middle := (low + high) // 2)), SUBMIT)
        low, high = (middle + 1, high) if "higher" in page.text else (low, middle - 1)


@solves("read-table")
def table_cell(page: Page) -> None:
    answer(page, *page.says(rf"\| {page.asked('value of (.*) into')[0]} \| (.*) \|"))


@solves("read-table-2")
def table_cells(page: Page) -> None:
    labels = [each.before.splitlines()[-1].rstrip(":") for each in page.all("textbox")]
    values = [page.says(rf"\| {label} \| (.*) \|")[0] for label in labels]
    page.do(*(("type", *each) for each in zip(page.refs("textbox"), values, strict=True)), SUBMIT)


@solves("multi-layouts", "multi-orderings")
def labelled_fields(page: Page) -> None:
    genre, director, year = page.asked(r"for (.*) movies directed by (.*) from year (\d+)")
    values = {"Genre": genre, "Director": director, "Year": year, "Date": year}
    labels = re.findall("|".join(values), page.text)
    steps = (("type", ref, values[label]) for ref, label in zip(page.refs("textbox"), labels, strict=True))
    page.do(*steps, ("click", page.refs()[-1]))


@solves("choose-list", "click-scroll-list")
def native_list(page: Page) -> None:
    labels = page.asked("Select (.*) from the")[0].split(", ")
    page.do(*(("select", page.ref(), label) for label in labels), SUBMIT)


@solves("form-sequence-3")
def styled_list(page: Page) -> None:
    label, button = page.asked('Choose (.*) from the dropdown.*"(.*)"')
    page.do(("select", "▾", label), ("click", button))


@solves("form-sequence-2")
def radio_and_field(page: Page) -> None:
    radio, number, field = page.asked(r'(\d)\w\w radio.*"(.*)" into the (\d)')
    radios, fields = page.refs("radio"), page.refs("textbox")
    page.do(("check", radios[int(radio) - 1]), ("type", fields[int(field) - 1], number), SUBMIT)


def slide(page: Page, wanted: list[str]) -> None:
    shown = re.findall(r"slider-handle[^\]]*\]\s+(-?\d+)", "\n".join(page.lines))
    for ref, now, goal in zip(page.refs(like="slider-handle"), shown, wanted, strict=True):
        if far := int(goal) - int(now):
            page.do(*[("press", ref, "ArrowRight" if far > 0 else "ArrowLeft")] * abs(far))


@solves("use-slider", "use-slider-2")
def sliders(page: Page) -> None:
    slide(page, re.findall(r"-?\d+", page.task))
    page.do(SUBMIT)


@solves("form-sequence")
def slider_and_box(page: Page) -> None:
    (number, place), boxes = page.asked(r"Select (-?\d+) .* the (\d)"), page.refs("checkbox")
    slide(page, [number])
    page.do(("check", boxes[int(place) - 1]), SUBMIT)


@solves("use-spinner")
def spinner(page: Page) -> None:
    number, (up, down, _) = int(*page.asked(r"(-?\d+)")), page.refs("button")
    page.do(*[("click", up if number > 0 else down)] * abs(number), SUBMIT)


@solves("use-colorwheel")
def colour_by_name(page: Page) -> None:
    digits = bytes(ImageColor.getrgb(*page.asked(r"Select (\w+)"))).hex()
    page.do(("type", page.ref("textbox"), digits), ("press", "", "Tab"), ("press", "", "Enter"))


def suggestion(page: Page, pattern: str) -> str:
    return next(each.ref for each in page.all("clickable") if re.fullmatch(pattern, each.name))


@solves("use-autocomplete", "use-autocomplete-nodelay")
def autocomplete(page: Page) -> None:
    start, end, *_ = *re.findall('"(.*?)"', page.task), ""
    page.do(("type", "Tags", start))
    page.do(("click", suggestion(page, f"(?={re.escape(start)}).*{re.escape(end)}")), SUBMIT)


@solves("choose-date", "choose-date-easy", "choose-date-medium", "choose-date-nodelay")
def date_picker(page: Page) -> None:
    pick_date(page, page.ref("textbox"), *page.asked(r"([\d/]{10})"))
    page.do(SUBMIT)
