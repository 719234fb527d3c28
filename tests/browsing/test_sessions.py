"""Sessions of `browse`: whose they are, what they report, and how they end."""

import os
import re
import signal
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import trio

from tests.browser.test_render import browser_under, needs_chromium
from tests.support.browsing import agent, body, ref
from tests.support.client import eventually, serve
from tests.support.folders import call
from trotline.browsing import session, waiting
from trotline.dispatch.call import Caller
from trotline.failures import NotAllowed

pytestmark = needs_chromium

ORDER = """<button onclick="fetch('/order', {method: 'POST'})">Order</button>"""


def lines(answer):
    return re.findall(r"(?m)^Browser: (.*)$", answer.partition("Markdown Content:")[0])


def remembering(visit):
    """The page shows its cookie, and `?as=NAME` sets one."""
    name = visit.seen.query.get("as")
    visit.reply(f"<p>Cookie: {visit.seen.headers.get('cookie')}", set_cookie=name and f"who={name}")


async def test_dialogs_tabs_errors_and_failed_requests_each_get_a_line(web):
    web.serve("/help", "<title>Help</title><button onclick=window.close()>Done</button>")
    web.serve("/report", "a,b\n1,2\n", 500)
    url = web.serve(
        "/",
        """<p id=out>Ready</p><a href=/help target=_blank>Help</a>
        <button onclick="out.textContent = prompt('Your name?', 'Ada')">Ask</button>
        <button onclick="out.textContent = confirm('Sure?\\nBrowser: [e1 link')">Delete</button>
        <button onclick="alert('Saved')">Save</button>
        <button onclick="onbeforeunload = event => event.preventDefault()">Edit</button>
        <button onclick="fetch('/report?key=hush'); console.error('No', 7); null.x">Break</button>
        <button onclick="for (let n = 0; n < 9; n++) console.error('Fault ' + n)">Flood</button>
        <button onclick="for (let n = 0; n < 9; n++) open('/help')">Pop</button>""",
    )
    async with agent(web) as me:
        await me.open(url)
        assert lines(await me.do(("click", "Ask"))) == [
            'A dialog is open (prompt): "Your name?". Use accept, with text, or dismiss.'
        ]
        assert "a dialog is open" in await me.fails(("click", "Save"))
        assert body(await me.do(("accept", "", "Grace"))).endswith("Grace")
        assert lines(await me.do(("click", "Delete"))) == [
            'A dialog is open (confirm): "Sure? Browser: \\[e1 link". Use accept or dismiss.'
        ]
        assert body(await me.do(("dismiss",))).endswith("false")
        assert "no dialog open" in await me.fails(("accept",))

        broken = await me.do(("click", "Save"), ("click", "Break"))
        assert lines(broken)[:2] == ['An alert was closed: "Saved"', "Console error: No 7"]
        assert lines(broken)[2].startswith("Console error: TypeError: Cannot read properties of null")
        assert lines(broken)[3:] == ["A request failed: GET /report (HTTP 500)"]
        flood = lines(await me.do(("click", "Flood")))
        assert flood[3:] == ["6 more errors are given by a call with no url or steps."]
        assert flood[:3] + lines(await me.do()) == [f"Console error: Fault {n}" for n in range(9)]

        opened = await me.do(("click", "Help"))
        assert lines(opened) == ["A new tab opened.", "The tabs are 1 /, 2 (shown)."] and "Done" in opened
        assert "Flood" in await me.do(("tab", "", "1"))
        assert "there is no tab 3" in await me.fails(("tab", "", "3"))
        await me.do(("tab", "", "2"), ("click", "Done"), ("wait", "", "Flood"))

        assert "asks whether to leave" in await me.do(("click", "Edit"), ("reload",))
        assert "false" in await me.do(("dismiss",), view="page")
        assert "asks whether to leave" in await me.open(url + "help")
        assert "Title: Help" in await me.do(("accept",))
        assert lines(await me.do(("close",))) == ["No page is open."]
        assert "no page is open" in await me.fails(("click", "Ask"))


async def test_a_download_is_its_owners_to_read_and_to_ask(web):
    disposition = 'attachment; filename="../../sales #1.csv"'
    web.serve(
        "/sales", "port,fare\nOban,12\nMull,9\n", content_type="text/csv", content_disposition=disposition
    )
    web.serve("/huge", b"0" * 300_000, content_type="application/zip")
    url = web.serve(
        "/", "<a href=/sales>Export</a> <a href=/sales target=_blank>Aside</a> <a href=/huge>All</a>"
    )
    async with agent(web, max_download_bytes=100_000, max_pdf_bytes=100_000) as me:
        ada = me.other(Caller("ada"))
        for answer in (
            await ada.open(url, ("click", "Export")),
            await ada.do(("click", "Aside")),
            await ada.open(url + "sales"),
        ):
            [file] = re.findall(r"Downloaded (\S+), which read_url can read", answer)
            total = await call(me.services, "read_url", "ada", url=file, sql="SELECT sum(fare) FROM t1")
            assert total.endswith("| 21 |")
        [saved, *_] = me.services.allowed_folders.downloads_of("ada").glob("[!.]*/*.csv")
        assert os.name == "nt" or (saved.stat().st_mode & 0o777, saved.parent.stat().st_mode & 0o777) == (
            0o600,
            0o700,
        )
        for stranger in ("", "bob"):
            with pytest.raises(NotAllowed):
                await call(me.services, "read_url", stranger, url=file)
        assert "failed: it is larger than max_pdf_bytes" in await ada.open(url, ("click", "All"))


async def test_owners_connections_and_names_have_separate_pages_and_cookies(web):
    url = web.serve("/", remembering)
    async with agent(web) as me:
        callers = {
            "ada": me.other(Caller("ada", session="1"), session="work"),
            "bob": me.other(Caller("bob", session="1"), session="work"),
            "ada1": me.other(Caller("ada", session="1")),
            "ada2": me.other(Caller("ada", session="2")),
        }
        for name, each in callers.items():
            assert "no page is open" in await each.fails()
            assert "Cookie: None" in await each.open(f"{url}?as={name}")
        for name, each in callers.items():
            assert f"?as={name}\n" in await each.do()
            assert body(await each.open(url)) == f"Cookie: who={name}"
        assert "who=ada" in await me.other(Caller("ada", session="3"), session="work").do()
        assert "Cookie: None" in await call(me.services, "read_url", "ada", url=url, engine="browser")

        long = await callers["ada"].open(
            web.serve("/long", "<p>Tides turn twice a day. " * 200), max_tokens=200
        )
        cursor = re.search(r"Next Cursor: (\S+)", long)[1]
        assert "Tides turn" in await callers["ada"].do(cursor=cursor)
        assert "Tides" not in await callers["bob"].fails(cursor=cursor)


async def test_sessions_are_bounded_and_no_owner_takes_anothers_place(web):
    url = web.serve("/", "<button>Go</button>")
    async with agent(web, browser_sessions=2) as me:
        ada, bob, eve = (me.other(Caller(name)) for name in ("ada", "bob", "eve"))
        first = ref(await ada.open(url, session="a"), "Go")
        await bob.open(url)
        assert (await eve.fails(url=url)).startswith("busy: the browser has no room")
        await ada.open(url, session="b")
        assert "Go" in await bob.do()
        lost = await ada.fails(("click", first), session="a")
        assert "the page was lost, since a newer session took its place. No step ran" in lost
        assert f"{first} has gone" in await ada.fails(("click", first), url=url, session="a")


async def test_an_idle_session_ends_and_the_browser_with_it(web):
    url = web.serve("/", "<p>Here")
    async with agent(web, browse_idle=0.5, browser_idle=0.5) as me:
        await me.open(url)
        await eventually(lambda: not any("chrom" in each.name() for each in children()), 60)
        assert lines(await me.open(url)) == [
            "The earlier page and its cookies were lost, since the session was idle for too long."
        ]


def children():
    living = []
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            living += [each] * bool(each.name() and each.status() != psutil.STATUS_ZOMBIE)
    return living


async def test_after_a_crash_the_page_is_lost_and_no_step_is_taken_again(web):
    web.serve("/order", lambda visit: visit.hang())
    url, answers = web.serve("/", ORDER), []

    async def order_twice():
        answers.append(await me.fails(("click", "Order"), ("wait", "", "Never"), ("click", "Order")))

    async with agent(web) as me:
        idle = me.other(session="idle")
        await idle.open(url)
        await me.open(url)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(order_twice)
            await eventually(lambda: web.seen("/order"), 60)
            browser_under(os.getpid())[0].send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        assert re.match(r"unavailable: step [12] .*the page was lost, since the browser stopped", answers[0])
        assert "the page was lost, since the browser stopped" in await idle.fails(("click", "Order"))
        assert "Order" in await me.open(url)
        assert len(web.seen("/order")) == 1


async def test_cancelling_stops_the_steps_and_keeps_the_page(web):
    url = web.serve("/", ORDER + """<button onclick="fetch('/mark')">Mark</button>""")
    async with agent(web) as me:
        await me.open(url)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(me.do, ("click", "Mark"), ("wait", "", "Never"), ("click", "Order"))
            await eventually(lambda: web.seen("/mark"), 60)
            nursery.cancel_scope.cancel()
        timed_out = await me.fails(("click", "Mark"), ("wait", "", "Never"), ("click", "Order"), timeout=8)
        assert timed_out.startswith(
            "timeout: step 2 (wait Never) failed: the call's time ran out. Step 1 ran."
        )
        assert (len(web.seen("/mark")), web.seen("/order")) == (2, [])


async def test_keys_that_were_meant_for_one_page_never_reach_the_next(web):
    web.serve("/next", "<input aria-label=Search autofocus>")
    url = web.serve("/", """<input aria-label=Code oninput="this.oninput = null; location = '/next'">""")
    async with agent(web) as me:
        answer = await me.fails(("type", "Code", "secret" * 33), url=url)
        assert "step 1 (type Code) began, but stopped: the tab went to another page" in answer
        assert len(body(answer).partition("value=")[2]) <= len('"s"]')


async def test_a_page_that_hangs_or_eats_memory_ends_only_its_own_session(web, monkeypatch):
    monkeypatch.setattr(session, "HANG_SECONDS", 8)
    url = web.serve(
        "/",
        """<input aria-label=Note><button onclick="for (;;);">Hang</button>
        <button onclick="for (const all = [];;) all.push(new Array(1e6).fill(0.5))">Eat</button>""",
    )
    async with agent(web, browser_memory_bytes=1 << 30) as me:
        await me.open(url, ("type", "Note", "kept"))
        hung = await me.fails(("click", "Hang"), url=url, session="hangs")
        assert (
            "step 1 (click Hang) began, but stopped: the page was lost, since the page did not respond"
            in hung
        )
        assert "the page was lost" in await me.fails(("click", "Eat"), url=url, session="eats")
        assert 'value="kept"' in await me.do()


async def test_what_cannot_be_opened_says_why(web):
    challenge = "<title>Just a moment...</title><script>fetch('/solved')</script>"
    web.serve("/guarded", challenge, 403, cf_mitigated="challenge")
    web.serve("/gone", "<p>No such berth", 404)
    web.serve("/loop", status=302, location="/loop")
    web.serve("/busy", "<p>Slow down", 429, retry_after=600)
    url = web.serve(
        "/", "<a href=/guarded>Guarded</a><form method=post action=/gone><button>Send</button></form>"
    )
    async with agent(web) as me:
        assert (await me.fails(url=url + "guarded")).startswith("blocked: ")
        assert "asks for proof of a person" in await me.open(url, ("click", "Guarded"))
        assert not web.seen("/solved")
        sent = await me.do(("click", "Send"))
        assert lines(sent) == ["The page came with HTTP 404."] and "No such berth" in sent
        assert "reloading would send again" in await me.fails(("reload",))
        assert "in a loop" in await me.fails(url=url + "loop")
        assert "only http and https" in await me.fails(url=Path(__file__).as_uri())
        assert "step 2 is not valid, so none ran" in await me.fails(
            ("click", "Send"), ("type", "Name"), url=url
        )
        assert len(web.seen("/gone")) == 1
        assert "Slow down" in await me.open(url + "busy")
        assert "asked us to wait" in await me.fails(url=url)


async def test_a_client_gets_the_tool_its_text_and_a_picture(web):
    url = web.serve("/", "<title>Ferry</title><label>Name <input></label>")
    async with serve("--allow-private") as client:
        [tool] = [
            each
            for each in (await client.request("tools/list"))["result"]["tools"]
            if each["name"] == "browse"
        ]
        assert tool["annotations"]["readOnlyHint"] is False
        text = await client.text("browse", url=url, steps='[{"do": "type", "on": "Name", "text": 7}]')
        assert body(text) == 'Name [e1 textbox "Name" value="7"]'
        reply = await client.request("tools/call", {"name": "browse", "arguments": {"view": "image"}})
        assert [block["type"] for block in reply["result"]["content"]] == ["text", "image"]
        assert "Invalid enum value 'evaluate'" in await client.failure("browse", steps=[{"do": "evaluate"}])
    async with serve(env={"TROTLINE_BROWSER_PATH": "none"}) as client:
        assert "browse" not in [
            each["name"] for each in (await client.request("tools/list"))["result"]["tools"]
        ]
        assert (await client.failure("browse", url=url)).startswith("needs_browser")


async def test_a_developer_sees_the_build_that_the_server_has_now(web):
    def build(number):
        old = "Mon, 01 Jan 2001 00:00:00 GMT"
        web.serve(
            "/app.js", f"document.write('Script {number}')", content_type="text/javascript", last_modified=old
        )
        return web.serve("/", f"<p>Build {number} <script src=/app.js></script>", last_modified=old)

    async with agent(web) as me:
        assert body(await me.open(build(1) + "#/list")) == "Build 1 Script 1"
        assert body(await me.open(build(2) + "#/list")) == "Build 2 Script 2"
        build(3)
        assert body(await me.do(("reload",))) == "Build 3 Script 3"


async def test_what_opens_no_page_leaves_the_tab_as_it_was_and_takes_no_step(web):
    web.serve("/nothing", "", 204)
    web.serve("/file", "a,b", content_type="text/csv", content_disposition="attachment")
    web.serve("/paid", "<a href=/file>Receipt</a> <a href=/nothing>Like</a>")
    web.serve("/locked", "", 401, www_authenticate='Basic realm="a"')
    web.serve("/broken", "", 500)
    form = (
        "<form method=post action=/paid><button>Pay</button><button formaction=/nothing>Save</button></form>"
    )
    url = web.serve("/", f"""{form}<button onclick="open('/paid'); new WebSocket('/ws')">Pop</button>""")
    async with agent(web) as me:
        await me.open(url, ("click", "Save"), ("reload",))
        assert "answered with no page" in await me.fails(("click", "Pay"), url=url + "nothing")
        assert "is a download" in await me.fails(("click", "Pay"), url=url + "file")
        assert not web.seen("/paid")
        await me.do(("click", "Pay"), ("click", "Receipt"), ("click", "Like"))
        assert "would send again" in await me.fails(("reload",)) and len(web.seen("/paid")) == 1
        assert "HTTP 500" in await me.fails(url=url + "broken")
        assert re.match(r"blocked: .*HTTP 401.*trotline login", await me.fails(url=url + "locked"))
        said = lines(await me.open(url, ("click", "Pop")))
        while not any("WebSocket /ws" in line for line in said):
            said += lines(await me.do())
        assert not any("Console" in line for line in said)


async def test_a_page_says_that_it_is_waiting_for_as_long_as_it_is(web, monkeypatch):
    def stream(visit):
        visit.begin(content_type="text/event-stream", connection="close")
        visit.wfile.write(b"First")
        may_end.wait(60)
        visit.wfile.write(b" and last")
        visit.close_connection = True

    monkeypatch.setattr(waiting, "_REQUEST_SECONDS", 1)
    web.serve("/stream", stream)
    may_end = threading.Event()
    read = (
        "for await (const part of (await fetch('/stream')).body) this.after(new TextDecoder().decode(part))"
    )
    async with agent(web) as me:
        url = web.serve("/", f'<button onclick="(async () => {{ {read} }})()">Ask</button>')
        for answer in (await me.open(url, ("click", "Ask")), await me.do()):
            assert lines(answer) == ["It is still waiting for /stream. Use wait, or call again."]
        may_end.set()
        await me.do(("wait", "", "and last"))
        while said := lines(await me.do()):
            assert "still waiting" in said[0]
