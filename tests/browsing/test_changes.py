"""What `browse` says that its steps have changed."""

from tests.browser.test_render import needs_chromium
from tests.support.browsing import agent, body, without_refs

pytestmark = needs_chromium

REST = "<p>" + "The moon pulls the sea into two bulges. " * 20 + "</p>"
SHIPS = "".join(
    f"<tr id={ship}><td>{ship}<td>{n}" for n, ship in enumerate(["Auk", "Skua", "Tern", "Gull", "Knot"])
)
TABLE = f"<table><thead><tr><th><button>Ship</button><th>Fare<tbody id=rows>{SHIPS}</table>"
HEAD = "| Ship | Fare |\n| --- | --- |\n"


async def check(web, cases):
    """Each case is a page, a script that a button runs, and what is then said."""
    said = []
    async with agent(web) as browser:
        for n, (page, script, _) in enumerate(cases):
            button = f"<button id=go>Go</button><script>go.onclick = () => {{ {script} }}</script>"
            await browser.open(web.serve(f"/{n}", f"<!doctype html>{page}{REST}{button}"))
            said.append(without_refs(body(await browser.do(("click", "Go")))))
    assert said == [wanted for *_, wanted in cases]


async def test_lines_that_come_go_move_or_change_are_told_with_their_place(web):
    cart = "<p>Apples<p>Count<p id=a>1<p>Pears<p>Count<p id=b>1</p>"
    cases = [
        ("<p>Same</p>", "", "[Nothing changed]"),
        ("<p id=a>Unsaved</p>", "a.textContent = 'Saved'", '[In place of "Unsaved"]\n\nSaved'),
        ("<p>Name<p id=a hidden>Too short</p>", "a.hidden = false", '[New, after "Name"]\n\nToo short'),
        ("<p id=a hidden>Hello</p>", "a.hidden = false", "[New, at the top]\n\nHello"),
        ("<div id=a><p>One<p>Two</div>", "a.remove()", '[Gone: "One" and "Two"]'),
        ("<div id=a><p>One<p>Two<p>Six</div>", "a.remove()", '[Gone: 3 lines, from "One" to "Six"]'),
        ("<p id=a>One<p>Two<p id=b>Six</p>", "b.after(a)", '[Moved, after "Six"]\n\nOne'),
        (cart, "b.textContent = 2", '[In place of "1", 2 lines after "Pears"]\n\n2'),
        (
            "<p>Tea <input id=a type=checkbox title=A> <input type=checkbox title=B></p>",
            "a.checked = true",
            '[checkbox "A" checked]',
        ),
        (
            "<p>Top<p id=a hidden>Note<p>Middle<p><input id=b title=B></p>",
            "a.hidden = false; b.value = 1",
            '[textbox "B" value="1"]\n\n[New, after "Top"]\n\nNote',
        ),
    ]
    await check(web, cases)


async def test_a_table_gives_its_changed_rows_or_all_that_are_left(web):
    cases = [
        (TABLE, "Skua.cells[1].textContent = 9", f'[In place of "Skua 1"]\n\n{HEAD}| Skua | 9 |'),
        (TABLE, "Skua.remove()", '[Gone: "Skua 1"]'),
        (TABLE, "rows.replaceChildren(Tern)", f"[The table is now]\n\n{HEAD}| Tern | 2 |"),
        (
            TABLE,
            "document.querySelector('th').ariaSort = 'descending'; rows.replaceChildren(Tern, Skua, Auk)",
            '[The table is now]\n\n| [button "Ship"] [Sorted, descending] | Fare |\n| --- | --- |\n'
            "| Tern | 2 |\n| Skua | 1 |\n| Auk | 0 |",
        ),
    ]
    await check(web, cases)


async def test_a_dialog_is_told_first_and_apart_from_the_page(web):
    dialog = "<dialog id=d {} style=top:20em><p id=q>Sure?</p><button>Yes</button></dialog><p id=a hidden>Hi"
    closed, shown = dialog.format(""), dialog.format("open")
    cases = [
        (
            closed,
            "d.show(); a.hidden = false",
            '> [!DIALOG]\n> Sure?\n>\n> [button "Yes"]\n\n[New, at the top]\n\nHi',
        ),
        (shown, "d.close()", "[The dialog has closed]"),
        (shown, "q.textContent = 'Really?'", '> [!DIALOG]\n> [In place of "Sure?"]\n>\n> Really?'),
        (shown, "q.remove()", '> [!DIALOG]\n> [Gone: "Sure?"]'),
        (shown, "d.innerHTML = '<button>Next</button>'", '> [!DIALOG]\n> [button "Next"]'),
        ("<p>Old</p>", "document.body.innerHTML = '<h1>All new</h1>'", "# All new"),
    ]
    await check(web, cases)
