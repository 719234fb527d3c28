"""Each step of `browse`, on hand-made pages. Starting Chromium is the cost, so a test has many cases."""

import re
import time
from contextlib import asynccontextmanager

import pytest

from tests.browser.test_render import needs_chromium
from tests.support.browsing import agent, body, ref
from trotline.browsing.keys import chord_of
from trotline.browsing.steps import Step
from trotline.failures import InvalidArgument, NotAllowed

pytestmark = needs_chromium

LOG = """<!doctype html><script>
const say = (...words) => log.textContent += words.join(" ") + "; ";
const hear = (node, types, more = event => []) => types.split(" ").forEach(type =>
  node.addEventListener(type, event => say(event.isTrusted ? type : "forged " + type, ...more(event))));
</script><p>Log: <span id=log></span></p>"""


@asynccontextmanager
async def pages(web, **settings):
    """Gives an agent that sees whole pages, and a function that opens some markup and takes steps."""
    async with agent(web, **settings) as browser:
        browser = browser.other(view="page")

        async def show(markup, *steps):
            return await browser.open(web.serve(f"/{len(web.pages)}", LOG + markup), *steps)

        yield browser, show


def log(answer):
    return [each.strip() for each in re.search(r"Log:(.*)", body(answer))[1].split(";")[:-1]]


def items(answer):
    return "".join(re.findall(r"[A-D](?=sh|irch|edar|ate)", body(answer)))


async def test_the_mouse_sends_real_events_to_what_the_step_names(web):
    async with pages(web) as (browser, show):
        button = """<button id=b>Go</button>
            <script>hear(b, "mousedown click dblclick contextmenu", event => [event.button])</script>"""
        assert log(await show(button, ("click", "Go"))) == ["mousedown 0", "click 0"]
        assert log(await show(button, ("double_click", "Go"))) == [
            *["mousedown 0", "click 0"] * 2,
            "dblclick 0",
        ]
        assert log(await show(button, ("right_click", "Go"))) == ["mousedown 2", "contextmenu 2"]

        menu = """<style>.sub {display: none} div:hover > .sub {display: block}</style>
            <div>File<div class=sub>Export<div class=sub><button onclick="say('pdf')">PDF</button>"""
        assert "PDF" not in await show(menu, ("hover", "File"))
        assert log(await browser.do(("hover", "Export"), ("click", "PDF"))) == ["pdf"]

        # When the mouse leaves the panel, the last button takes the place that the first had.
        shifting = """<style>#panel {height: 20px} #panel:hover {height: 60px}
            button {display: block; height: 40px}
            </style><div id=panel>Details</div>
            <button onclick="say('keep')">Keep</button><button onclick="say('erase')">Erase</button>"""
        assert log(await show(shifting, ("hover", "Details"), ("click", "Keep"))) == ["keep"]

        # The icon has no size while the picture that it shows under the mouse is loading.
        picture = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"/>'
        for name in ("/plain.svg", "/lit.svg"):
            web.serve(name, picture, content_type="image/svg+xml")
        icon = """<style>span[title] {content: url(/plain.svg)} span[title]:hover {content: url(/lit.svg)}
            </style>
            <span title=More onclick="say('more')"></span>"""
        assert log(await show(icon, ("click", "More"))) == ["more"]

        swatches = """<span class=swatch data-value=#e60000 onclick="say('red')"
            style="display: inline-block; width: 20px; height: 20px"></span>"""
        [swatch] = re.findall(r'(e\d+) clickable like="#e60000"', await show(swatches))
        assert log(await browser.do(("click", swatch))) == ["red"]

        boxes = """<label><input type=checkbox id=dog>Dog</label>
            <label><input type=radio checked>Tea</label>
            <label><input type=checkbox onclick="return false">Stuck</label>
            <div role=switch aria-checked=false onclick="this.ariaChecked = true">Light</div>
            <script>hear(dog, "change")</script>"""
        answer = await show(boxes, ("check", "Dog"), ("check", "Dog"), ("check", "Light"))
        assert log(answer) == ["change"] and '"Dog" checked' in answer and '"Light" checked' in answer
        assert '"Dog"]' in await browser.do(("uncheck", "Dog"))
        assert "cannot be unchecked" in await browser.fails(("uncheck", "Tea"))
        assert "was clicked, but is not checked" in await browser.fails(("check", "Stuck"))
        mixed = """<div role=checkbox aria-checked=mixed
            onclick="this.ariaChecked = this.ariaChecked == 'mixed'">All</div>"""
        assert 'checkbox "All"]' in await show(mixed, ("uncheck", "All"))


SORTABLE = """<ul id=list style="width: 300px; user-select: none">ITEMS</ul>
<style>li {height: 40px}</style><script>
let held;
list.onmousedown = event => held = event.target.closest("li");
onmouseup = () => held = null;
onmousemove = event => {
  const over = event.target.closest?.("li"), box = over?.getBoundingClientRect();
  if (held && over && over != held) over[event.y > box.top + box.height / 2 ? "after" : "before"](held);
};
</script>""".replace(
    "ITEMS", "".join(f"<li><span>{name}</span>" for name in ("Ash", "Birch", "Cedar", "Date"))
)


async def test_dragging_sorts_drops_and_selects(web):
    async with pages(web) as (browser, show):
        assert items(await show(SORTABLE, ("drag", "Ash", "Cedar"))) == "BCAD"
        answer = await browser.do(("drag", "Date", "Birch"))
        assert items(answer) == "DBCA" and ref(answer, "Ash") != ref(answer, "Date")
        as_plain_words = SORTABLE.replace("list.onmousedown", "onmousedown")
        assert items(await show(as_plain_words, ("drag", "Birch", "Cedar"))) == "ACBD"

        for gap in (20, 3000):
            native = f"""<div draggable=true
                ondragstart="event.dataTransfer.setData('text', 'card 7')">Card</div>
                <div style="height: {gap}px"></div><div id=done ondragover="return false">Done</div>
                <script>hear(done, "drop", event => [event.dataTransfer.getData("text")])</script>"""
            assert log(await show(native, ("drag", "Card", "Done"))) == ["drop card 7"]

        zone = """<div style="cursor: move; width: 40px">Pin</div>
            <div id=zone style="width: 200px; height: 200px; user-select: none">Board</div>
            <script>hear(zone, "mouseup", event => [event.offsetX, event.offsetY])</script>"""
        assert log(await show(zone, ("drag", "Pin", "Board"))) == ["mouseup 100 100"]

        words = "The tide turns twice a day"
        prose = f"""<p>Before</p><p style="width: 90px">{words}</p><p>After</p>
            <button onclick="say(getSelection())">Quote</button>"""
        assert log(await show(prose, ("drag", words, words), ("click", "Quote"))) == [words]


async def test_the_keyboard_replaces_values_and_presses_keys(web):
    async with pages(web) as (browser, show):
        fields = """<form onsubmit="say('sent'); return false"><label>Name <input id=who value=Old>
            </label></form>
            <label>Notes <textarea>Old</textarea></label><div contenteditable aria-label=Story>
            <b>Old</b></div>
            <label>Day <input type=date onchange="say(this.value)"></label>
            <label>Code <input type=password maxlength=4></label><label>Total <input readonly></label>
            <script>hear(who, "keydown", event => [event.key])</script>"""
        answer = await show(
            fields,
            ("type", "Name", "Aé+"),
            ("type", "Notes", "one\ntwo 🌊"),
            ("type", "Story", "New words"),
            ("type", "Day", "2027-03-15"),
        )
        assert log(answer) == ["keydown A", "keydown é", "keydown +", "2027-03-15"]
        assert '"Name" value="Aé+"]' in answer and '"Story" value="New words"]' in answer
        assert '"Notes" value="one\\ntwo 🌊" multiline]' in answer
        long = "tide " * 100 + "end"
        answer = await browser.do(("type", "Notes", long), ("type", "Name", ""), ("press", "Name", "Enter"))
        assert f'value="{long}"' in answer and '"Name"]' in answer and log(answer)[-1] == "sent"
        assert "Give 2027-03-15" in await browser.fails(("type", "Day", "15 March"))
        assert "takes at most 4 characters" in await browser.fails(("type", "Code", "12345"))
        assert "is read-only" in await browser.fails(("type", "Total", "1"))

        keys = """<input aria-label=Word value=tide><script>onkeydown = event => event.key.length == 1 &&
            say(event.isTrusted, event.key, event.code, event.ctrlKey, event.shiftKey, event.altKey)
            </script>"""
        answer = await show(keys, ("press", "Word", "Control+A"), ("press", None, "shift+x"))
        assert log(answer) == ["true a KeyA true false false", "true X KeyX false true false"]
        assert '"Word" value="X"' in answer


def aria_list(name, more=""):
    options = "".join(
        f"""<div role=option aria-selected=false onclick="say('{name}', this.innerText);
            this.ariaSelected = this.ariaSelected == 'false'">{each}</div>"""
        for each in ("Oslo", "Rome")
    )
    return f"<div role=listbox id={name} aria-label={name} {more}>{options}</div>"


async def test_select_chooses_in_the_list_that_it_names(web):
    async with pages(web) as (browser, show):
        native = """<select aria-label=Size onchange="say(this.value)"><option>Small<option value=l>Large
            <option disabled>Huge</select><select aria-label=Empty></select>
            <select aria-label=Extras multiple><option>Ham<option>Egg<option>Kale</select>"""
        answer = await show(
            native, ("select", "Size", "large"), *(("select", "Extras", n) for n in ("Ham", "Kale"))
        )
        assert log(answer) == ["l"] and 'value="Large"' in answer and 'value="Ham","Kale"' in answer
        assert 'Its options are "Small; Large; Huge"' in await browser.fails(("select", "Size", "Tiny"))
        assert "has that option, but it is disabled" in await browser.fails(("select", "Size", "Huge"))
        assert 'has no option "Any"' in await browser.fails(("select", "Empty", "Any"))

        lists = (
            aria_list("From") + aria_list("Via", "aria-multiselectable=true") + aria_list("popup", "hidden")
        )
        lists += '<button role=combobox aria-label=To onclick="popup.hidden = false">Choose</button>'
        steps = [("select", "From", "Rome"), *[("select", "Via", "Oslo")] * 2, ("select", "To", "Rome")]
        assert log(await show(lists, *steps)) == ["From Rome", "Via Oslo", "popup Rome"]

        searching = (
            '<input role=combobox aria-label=City oninput="setTimeout(() => found.hidden = false, 300)">'
        )
        assert log(await show(searching + aria_list("found", "hidden"), ("select", "City", "Oslo"))) == [
            "found Oslo"
        ]

        styled = """<button onclick="say('wrong')">Paris</button><div onclick="more.hidden = false">Town</div>
            <div id=more hidden><div onclick="say('Lyon')">Lyon</div></div>"""
        await show(styled)
        assert 'Its options are "Lyon"' in (answer := await browser.fails(("select", "Town", "Paris")))
        assert log(answer) == []


async def test_upload_gives_only_a_file_in_an_allowed_folder(web, tmp_path):
    (allowed := tmp_path / "allowed").mkdir()
    (note := allowed / "note.txt").write_text("high tide")
    (other := tmp_path / "other.txt").write_text("private")
    form = """<input type=file aria-label=Attachment><input type=file id=unseen hidden>
        <button onclick="unseen.click()">Choose</button><button>Other</button>
        <script>onchange = async ({target: {id, files: [file]}}) => say(id, file.name, await file.text())
            </script>"""
    async with pages(web, allow_folder=[str(allowed)]) as (browser, show):
        for name, said in (("Attachment", "note.txt high tide"), ("Choose", "unseen note.txt high tide")):
            assert log(await show(form, ("upload", name, str(note)), ("wait", None, "high tide"))) == [said]
            await show(form)
            assert "not in an allowed folder" in await browser.fails(("upload", name, str(other)))
            assert log(await browser.do()) == []
        assert "that is a folder" in await browser.fails(("upload", "Attachment", str(allowed)))
        assert "asked for no file" in await browser.fails(("upload", "Other", str(note)))


async def test_scrolling_and_history(web):
    async with pages(web) as (browser, show):
        web.serve("/more", "The next rows")
        tall = """<div id=box aria-label=Terms style="height: 100px; overflow: auto">
            <p style="height: 1000px; margin: 0">Long terms</div>
            <div style="height: 3000px"></div><p id=end>Loading</p><script>
            box.onscrollend = () => say("box", box.scrollTop); onscrollend = () => say("window", scrollY);
            new IntersectionObserver(async ([{isIntersecting}]) => {
              if (isIntersecting) end.textContent = await (await fetch("/more")).text();
            }).observe(end)</script>"""
        answer = await show(tall, ("scroll", "Terms", "down"), ("wait", None, "box"))
        assert log(answer) == ["box 85"]
        answer = await browser.do(("scroll",), ("wait", None, "window"))
        assert log(answer)[-1] == "window 765" and "Loading" in answer
        assert "The next rows" in await browser.do(("scroll", None, "bottom"))
        assert "cannot be scrolled further up" in await browser.do(
            ("scroll", None, "top"), ("scroll", None, "up")
        )

        web.serve("/next", lambda visit: visit.reply(f"<p>Visit {len(web.seen('/next'))}"))
        assert "Visit 1" in await show("<a href=/next>Onward</a>", ("click", "Onward"))
        assert "Visit 2" in await browser.do(("reload",))
        assert 'link "Onward"' in await browser.do(("back",))
        await show("<form method=post action=/next><button>Pay</button></form>", ("click", "Pay"))
        assert "would send again" in await browser.fails(("reload",))
        assert len(web.seen("/next")) == 3
        assert "no earlier page" in await browser.fails(("back",), url=web.base + "/more", session="new")


async def test_a_step_that_cannot_be_taken_gives_its_cause_and_presses_nothing(web):
    page = """<style>.busy {position: relative} .busy::after {content: ""; position: absolute; inset: 0}
</style>
        <div style="position: relative"><button>Buy</button>
        <div id=consent style="position: absolute; inset: 0">We use cookies</div></div>
        <div class=busy><button>Save</button></div>
        <button disabled>Send</button><button aria-disabled=true>Post</button>
        <button onclick="this.remove()">Once</button><button onclick="this.hidden = true">Shy</button>
        <button>Edit</button><button>Edit</button>
        <script>addEventListener("mousedown", event => say(event.target.innerText))</script>"""
    async with pages(web) as (browser, show):
        answer = await show(page)
        once, shy, edits = (
            ref(answer, "Once"),
            ref(answer, "Shy"),
            re.findall(r'\[e\d+ button "Edit"\]', answer),
        )
        await browser.do(("click", once), ("click", shy))
        for on, cause in {
            "Buy": 'is covered by "div#consent", which says "We use cookies"',
            "Save": 'is covered by "div.busy"',
            "Send": "is disabled",
            "Post": "is disabled",
            once: "has gone from",
            shy: "is hidden now",
            "e999": "was never on this page",
            "Edit": f"fits 2 controls: {' '.join(edits)}",
            "Sene": 'button "Send"',
        }.items():
            answer = await browser.fails(("click", on), ("click", "Log:"))
            assert cause in answer.partition("\n")[0] and "No step ran" in answer, answer
            assert log(answer) == ["Once", "Shy"]


async def test_a_step_waits_for_what_it_started(web):
    def slowly(visit):
        time.sleep(1.2)
        visit.reply("answered")

    web.serve("/slow", slowly)
    page = """<button onclick="fetch('/slow').then(reply => reply.text()).then(say)">Request</button>
        <button onclick="setTimeout(() => setTimeout(say, 300, 'rang'), 300)">Timer</button>
        <button onclick="this.style.marginLeft = '200px'" style="transition: margin .6s"
          ontransitionend="say('slid')">Slide</button>
        <button onclick="window.scrollTo({top: 400, behavior: 'smooth'})">Glide</button>
        <button onclick="setTimeout(say, 4000, 'late')">Later</button><div style="height: 2000px"></div>
        <script>onscroll = () => scrollY == 400 && say("arrived")</script>"""
    async with pages(web) as (browser, show):
        assert log(await show(page, ("click", "Request"))) == ["answered"]
        assert log(await browser.do(("click", "Timer")))[-1] == "rang"
        assert log(await browser.do(("click", "Slide")))[-1] == "slid"
        assert log(await browser.do(("click", "Glide")))[-1] == "arrived"
        assert log(await browser.do(("click", "Later"), ("wait", None, "late;")))[-1] == "late"
        assert "time ran out" in await browser.fails(("wait", None, "never"), timeout=1)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Step("click"), "needs on"),
        (Step("type", "e1"), "needs text"),
        (Step("scroll", text="sideways"), "cannot go"),
        (Step("press", text="hello"), "is no key"),
    ],
)
def test_a_step_is_checked_before_any_runs(step, cause):
    with pytest.raises(InvalidArgument, match=cause):
        step.check()


def test_keys_have_their_usual_spellings_and_none_pastes():
    assert chord_of("ctrl++") == ("+", ("Control",)) and chord_of("esc").key == "Escape"
    for paste in ("Control+V", "cmd+v", "Shift+Insert"):
        with pytest.raises(NotAllowed):
            chord_of(paste)
