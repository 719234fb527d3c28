"""Small applications: inboxes, feeds, shops, a search engine and a terminal."""

import re

from bench.miniwob.forms import pick_date, suggestion
from bench.miniwob.page import SUBMIT, Page, solves


@solves("email-inbox", "email-inbox-delete", "email-inbox-forward", "email-inbox-important")
@solves("email-inbox-noscroll", "email-inbox-reply", "email-inbox-star-reply")
@solves("email-inbox-forward-nl", "email-inbox-forward-nl-turk", "email-inbox-nl-turk")
def inbox(page: Page) -> None:
    rows = {each.name for each in page.all("clickable") if each.name}
    reply, task = re.findall('"(.*)"', page.task), re.sub('".*"', "", page.task)
    named = [name for word in re.findall(r"[A-Z][\w-]+", task) for name in rows if word in (name, f"{name}s")]
    sender = next(
        (each for each in named if re.search(rf"(from|by) {each}|{each}('s| sent)", task)), named[0]
    )
    page.do(("click", sender))
    if reply:
        page.do(("click", "Reply"))
        page.do(("type", page.refs("textbox")[-1], reply[0]), ("click", page.ref(like="send")))
    elif re.search(r"(?i)\b(delet|trash|remov|erase|rid\b)", task):
        page.do(("click", page.ref(like="trash")))
    elif re.search(r"(?i)\b(importan|star\b|starred)", task):
        page.do(("click", page.ref(like="star")))
    else:
        others = [word for word in re.findall(r"(?<=[^.] )[A-Z][\w-]+", task) if word not in (sender, "I")]
        page.do(("click", "Forward"))
        page.do(
            ("type", page.ref("textbox"), (others or [task.split()[0]])[-1]), ("click", page.ref(like="send"))
        )


def posts_by(page: Page, user: str) -> list[dict[str, str]]:
    """Gives the refs of each post's icons."""
    controls = page.all("clickable")
    starts = [n for n, each in enumerate(controls) if user in each.before.rpartition(page.task)[2].split()]
    return [{each.get("like"): each.ref for each in controls[n : n + 4]} for n in starts]


@solves("social-media")
def one_post(page: Page) -> None:
    user, action = page.asked(r'user (\S+), click on the "(.*)"')
    icons = posts_by(page, user)[0]
    if action.lower() in icons:
        return page.do(("click", icons[action.lower()]))
    page.do(("click", icons["more"]))
    return page.do(("click", next(each.ref for each in page.all() if each.name.startswith(action))))


@solves("social-media-all", "social-media-some")
def several_posts(page: Page) -> None:
    action, count, user = page.asked(r'"(.*)" button on (\w+) posts? by (\S+)')
    posts = posts_by(page, user)[: None if count == "all" else int(count)]
    page.do(*(("click", icons[action.lower()]) for icons in posts), SUBMIT)


def buy(page: Page) -> None:
    buttons = [each for each in page.all("button") if "$" in each.name]
    if re.search("cheapest|expensive", page.task):
        sizes = [int(each.name.partition("$")[2]) for each in buttons]
    else:
        sizes = [60 * int(hours) + int(minutes) for hours, minutes in re.findall(r"(\d+)h (\d+)m", page.text)]
    best = min(sizes) if re.search("cheapest|shortest", page.task) else max(sizes)
    page.do(("click", buttons[sizes.index(best)].ref))


solves("buy-ticket")(buy)


@solves("book-flight", "book-flight-nodelay")
def flight(page: Page) -> None:
    *places, date = page.asked(r"from: (.*) to: (.*) on ([\d/]+)")
    *fields, date_field = page.refs("textbox")
    for field, place in zip(fields, places, strict=True):
        page.do(("type", field, place))
        page.do(("click", suggestion(page, rf"{re.escape(place)} \(.*|.*\({re.escape(place)}\).*")))
    pick_date(page, date_field, date)
    page.do(("click", "Search"))
    buy(page)


@solves("order-food")
def food(page: Page) -> None:
    dishes = {add.ref: less.before for less, add in zip(page.all(name="-"), page.all(name="+"), strict=True)}
    if "each item" in page.task:
        names = [name.strip() for name in page.asked("item: (.*)")[0].split(",")]
        order = [next(ref for ref in dishes if name in dishes[ref].splitlines()[-1]) for name in names]
    else:
        count, kind = page.asked(r"Order (\d) items that are (.*)")
        order = [next(ref for ref in dishes if f"![{kind}]" in dishes[ref])] * int(count)
    page.do(*(("click", ref) for ref in order), ("click", "Order!"))


@solves("phone-book")
def contact(page: Page) -> None:
    name, detail = page.asked(r"Find (.*) in the .* their (\w+)")
    while f"## {name}" not in page.lines:
        page.see(("click", ">"))
    page.do(("click", next(each.ref for each in page.all() if each.before.lower().endswith(f"{detail}:"))))


@solves("search-engine")
def search(page: Page) -> None:
    words, place = page.asked(r'enter "(.*?)".* the (\d)')
    sheet, place = divmod(int(place) - 1, 3)
    page.see(
        ("type", page.ref("textbox"), words), ("click", "Search"), *[("click", str(sheet + 1))] * bool(sheet)
    )
    page.do(("click", page.refs("link")[place]))


@solves("terminal")
def terminal(page: Page) -> None:
    field, [ending] = page.ref("textbox"), re.findall(r"extension (\.\S+)", page.task) or [""]
    page.see(("type", field, "ls"), ("press", "", "Enter"))
    files = page.says(r"(?s)user\$\s+ls\s(.*?)user\$")[0].split()
    name = next(each for each in files if (each.endswith(ending) if ending else "." not in each))
    page.do(("type", field, f"rm {name}"), ("press", "", "Enter"))
