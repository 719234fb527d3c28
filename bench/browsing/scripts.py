"""The five jobs, each as an agent would do it with either server. Every one ends by reading the result."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from bench.browsing import applications
from bench.browsing.agents import Ours, Peer
from bench.browsing.applications import PASSWORD, SAVED
from tests.support.web import Web

EMAIL = "grace@navy.example"
DEAREST = max((each for each in applications.voyages() if each["port"] == "Cork"), key=lambda v: v["fare"])


class Start(NamedTuple):
    url: str
    is_done: Callable[[object], bool]
    """It asks the application, given what the agent reports."""


class Job(NamedTuple):
    name: str
    start: Callable[[Web, Path], AbstractContextManager[Start]]
    ours: Callable[[Ours], object]
    peer: Callable[[Peer], object]


@contextmanager
def _django(_: Web, folder: Path) -> Iterator[Start]:
    """Sign in, give the user grace.hopper a new email address, and make her staff."""

    def is_done(_: object) -> bool:
        with closing(sqlite3.connect(folder / "users.db")) as database:
            staff = "SELECT username, email FROM auth_user WHERE is_staff AND NOT is_superuser"
            return database.execute(staff).fetchall() == [("grace.hopper", EMAIL)]

    with applications.django(folder / "users.db") as base:
        yield Start(f"{base}/admin/", is_done)


def _django_ours(a: Ours) -> None:
    a.do(
        ("type", a.ref('textbox "Username'), "admin"),
        ("type", a.ref('textbox "Password'), PASSWORD),
        ("click", a.ref('button "Log in"')),
    )
    a.do(("click", a.ref('link "Users"')), query="grace.hopper", max_tokens=300)
    a.do(("click", a.ref('link "grace.hopper"')), query="email staff save", max_tokens=500)
    a.do(
        ("type", a.ref('textbox "Email'), EMAIL),
        ("check", a.ref('checkbox "Staff')),
        ("click", a.ref('button "Save"')),
        query="successfully",
        max_tokens=300,
    )
    a.read("was changed successfully")


def _django_peer(a: Peer) -> None:
    a.fill(
        (a.ref('textbox "Username'), "Username", "textbox", "admin"),
        (a.ref('textbox "Password'), "Password", "textbox", PASSWORD),
    )
    a.click(a.ref('button "Log in"'))
    a.look("find", text="Users")
    a.click(a.ref('link "Users"'))
    a.look("find", text='link "grace.hopper"')
    a.click(a.ref('link "grace.hopper"'))
    a.look("find", regex='textbox "Email|checkbox "Staff|button "Save"')
    a.fill(
        (a.ref('textbox "Email'), "Email", "textbox", EMAIL),
        (a.ref('checkbox "Staff'), "Staff", "checkbox", "true"),
    )
    a.click(a.ref('button "Save"'))
    a.look("find", text="successfully")
    a.read("was changed successfully")


@contextmanager
def _datasette(_: Web, folder: Path) -> Iterator[Start]:
    """Filter and sort the voyages with the page's controls, and say which ship had the dearest from Cork."""

    def is_done(report: object) -> bool:
        url, ship = report
        with urlopen(url.replace("?", ".json?_shape=array&"), timeout=60) as response:
            return json.load(response)[0] == DEAREST and ship == DEAREST["ship"]

    with applications.datasette(folder / "ferries.db") as base:
        yield Start(base, is_done)


def _datasette_ours(a: Ours) -> tuple[str, str]:
    a.do(("click", a.ref('link "voyages"')), max_tokens=600)
    a.read('(?s)link "id ▼".*link "fare"')  # The column that is sorted has this mark.
    a.do(
        ("select", a.ref("combobox [^]]*- column -"), "port"),
        ("type", a.ref("textbox"), "Cork"),
        ("click", a.ref('button "Apply"')),
        ("click", "fare"),
        ("click", "fare ▼"),
        max_tokens=800,
    )
    a.read("sorted by fare descending")
    return a.url, a.read(r"\| (\w+) \| Cork \|")[1]


def _datasette_peer(a: Peer) -> tuple[str, str]:
    a.click(a.ref('link "voyages"'))
    a.look("find", regex="combobox|textbox|button")
    a.fill((a.ref("combobox"), "column", "combobox", "port"), (a.ref("textbox"), "value", "textbox", "Cork"))
    a.click(a.ref('button "Apply"'))
    for _ in ("ascending", "descending"):
        a.look("find", text='link "fare')
        a.click(a.ref('link "fare'))
    a.look("find", text='cell "Cork"', maxResults=1)
    return a.url, a.read(r'cell "(\w+)".*\n.*cell "Cork"')[1]


def _widget(page: str, wanted: dict) -> Callable[[Web, Path], AbstractContextManager[Start]]:
    @contextmanager
    def start(web: Web, _: Path) -> Iterator[Start]:
        web.requests.clear()
        yield Start(f"{web.base}/{page}", lambda _: [each.json for each in web.seen("/save")] == [wanted])

    return start


_FREIGHT = {"from": "Cork", "to": "Oslo", "cargo": ["Fish", "Timber"]}
_CHOICES = (("From", "Cork"), ("To", "Oslo"), ("Cargo", "Fish"), ("Cargo", "Timber"))


def _freight_ours(a: Ours) -> None:
    choices = (("select", a.ref(f'combobox "{name}"'), option) for name, option in _CHOICES)
    a.do(*choices, ("click", a.ref('button "Book"')))
    a.read(rf"(?s)Cork.*Oslo.*Fish.*Timber.*{SAVED}")


def _freight_peer(a: Peer) -> None:
    for name, option in _CHOICES:
        a.do("type", target=a.ref(f'combobox "{name}"'), text=option, submit=True)
    a.click(a.ref('button "Book"'))
    a.look("snapshot")
    a.read(rf"(?s)Cork.*Oslo.*Fish.*Timber.*{SAVED}")


_CABIN = {"name": "Ada", "email": EMAIL, "deck": "upper", "meal": "dinner", "dog": "on", "notes": ""}


def _cabin_ours(a: Ours) -> None:
    a.do(
        ("type", a.ref('textbox "Name'), "Ada"),
        ("type", a.ref('textbox "Email"'), EMAIL),
        ("select", a.ref('combobox "Deck"'), "Upper deck"),
        ("check", a.ref('radio "Dinner"')),
        ("check", a.ref('checkbox "Bring a dog"')),
        ("uncheck", a.ref('switch "Send me offers"')),
        ("click", a.ref('button "Book"')),
    )
    a.do(("click", a.ref('button "Confirm"')))
    a.read(SAVED)


def _cabin_peer(a: Peer) -> None:
    a.fill(
        (a.ref('textbox "Name'), "Name", "textbox", "Ada"),
        (a.ref('textbox "Email"'), "Email", "textbox", EMAIL),
        (a.ref('radio "Dinner"'), "Meal", "radio", "true"),
    )
    for words in ("Bring a dog", "Send me offers"):  # The boxes themselves have no refs.
        a.click(a.read(rf"\[ref=(\w+)\]: {words}")[1])
    book = a.ref('button "Book"')
    a.click(a.ref('combobox "Deck"'))
    a.look("find", text="Upper deck")
    a.click(a.ref('option "Upper deck"'))
    a.click(book)
    a.look("find", text="dialog")
    if a.is_thrifty:
        a.look("snapshot", target=a.ref("dialog"))
    a.click(a.ref('button "Confirm"'))
    a.look("find", text="alert")
    a.read(SAVED)


def _grid_ours(a: Ours) -> None:
    """Set the fare of the dearest voyage from Cork to 5000."""
    fare = a.ref(r'\w+ "Fare"')
    a.do(("type", a.ref('textbox "Port'), "Cork"), ("click", fare), ("click", fare), max_tokens=700)
    a.do(("double_click", a.read(r'Cork.*\[(e\d+) \w+ "\d{4}"\] \|\n')[1]))
    a.do(("type", a.ref('textbox "Input Editor"'), "5000"), ("press", "", "Enter"))
    a.read(SAVED)


def _grid_peer(a: Peer) -> None:
    a.do("type", target=a.ref('textbox "Port'), text="Cork")
    for _ in ("ascending", "descending"):
        a.click(a.ref('columnheader "Fare"'))
    a.look("find", text='gridcell "Cork"', maxResults=1)
    a.do("click", target=a.ref(r'gridcell "Cork".*\n.*\n.*gridcell "\d{4}"'), doubleClick=True)
    a.look("find", text="[active]")
    a.do("type", target=a.ref('"Input Editor"'), text="5000", submit=True)
    a.look("find", text="status")
    a.read(SAVED)


JOBS = (
    Job("Django's admin", _django, _django_ours, _django_peer),
    Job("Datasette", _datasette, _datasette_ours, _datasette_peer),
    Job("react-select", _widget("react-select", _FREIGHT), _freight_ours, _freight_peer),
    Job("Shoelace", _widget("shoelace", _CABIN), _cabin_ours, _cabin_peer),
    Job("AG Grid", _widget("ag-grid", DEAREST | {"fare": 5000}), _grid_ours, _grid_peer),
)
