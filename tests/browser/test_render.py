"""Real Chromium. Starting it is the cost, so each test puts many cases through one browser."""

import gzip
import os
import socket
import sys
import threading
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import trio

from tests.support.app import app
from tests.support.client import eventually
from tests.support.web import Web
from trotline.browser.context import Context
from trotline.browser.find import find_browser
from trotline.browser.render import Render
from trotline.extract.document import Options
from trotline.extract.html.page import extract_html
from trotline.failures import (
    HttpError,
    InvalidArgument,
    NeedsBrowser,
    RefusedAddress,
    Timeout,
    TooLarge,
    Unavailable,
)

PROSE = "<p>" + "The moon pulls the sea into two bulges. " * 8 + "</p>"


def installed():
    with suppress(NeedsBrowser):
        return find_browser("")
    return None


needs_chromium = pytest.mark.skipif(not installed(), reason="no Chromium, Chrome or Edge is installed")


@asynccontextmanager
async def open_browser(*allowed, **options):
    async with app(
        allow_host=[f"127.0.0.1:{server.server_port}" for server in allowed], **options
    ) as services:

        async def render(*arguments, **options):
            return (await services.browser.render(*arguments, **options)).response

        yield SimpleNamespace(render=render, real=services.browser)


async def together(*cases):
    async with trio.open_nursery() as nursery:
        for case in cases:
            nursery.start_soon(case)


def writes(text):
    """A statement whose result is not in its source."""
    return f"document.body.append('{text[:2]}' + '{text[2:]}');"


def browser_under(pid):
    """The main process, every process, and the temporary folder."""
    family = psutil.Process(pid).children(recursive=True)
    for process in family:
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if "--user-data-dir=" in line and "--type=" not in line and not line.startswith("/bin/sh"):
                return process, family, Path(line.split("--user-data-dir=")[1].split(" --")[0]).parent
    raise AssertionError("no browser is running")


def gone(processes, folder):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return not (folder and folder.exists())


@pytest.mark.parametrize("path", ["none", "/no/such/browser"])
async def test_having_no_browser_says_what_to_set(path):
    async with open_browser(browser_path=path) as browser:
        assert not await browser.real.available()
        for _ in range(8):  # more than the actor's restart limit
            with pytest.raises(NeedsBrowser, match="TROTLINE_BROWSER_PATH"):
                await browser.render("https://example.com")


async def test_a_program_that_is_no_browser_is_reported():
    async with open_browser(browser_path=sys.executable) as browser:
        with pytest.raises(Unavailable, match="did not start"):
            await browser.render("https://example.com")


@needs_chromium
async def test_pages_are_rendered(internet):
    web = internet

    async def an_application_behind_a_redirect_and_the_proxy():
        start = web.serve("app.example/old", status=302, location="/new", set_cookie="seen=1")
        page = "<meta charset=windows-1252><body>café<img src=/a.png><script src=/app.js></script>"
        web.serve("app.example/new", page.encode("cp1252"), 203, content_type="text/html", etag="v1")
        script = """setTimeout(async () => {
            const reply = await fetch('https://api.example/q', {method: 'POST', body: 'größe'});
            document.body.append(await reply.text(), location.hash, '\\ud800');
        }, 900)"""
        web.serve("app.example/app.js", script, content_type="text/javascript; charset=utf-8")
        web.serve("api.example/q", "潮汐 " * 100, access_control_allow_origin="*")
        response = await browser.render(start + "#/route")
        assert (response.url, response.status) == ("https://app.example/new", 203)
        assert response.headers["etag"] == "v1"
        assert all(text in response.text for text in ("café", "潮汐", "#/route"))
        assert web.seen("api.example/q")[0].body == "größe".encode()
        headers = web.seen("app.example/app.js")[0].headers
        assert headers["cookie"] == "seen=1" and "Trotline/" in headers["user-agent"]
        assert not web.seen("app.example/a.png")
        await browser.render(web.serve("app.example/other", PROSE))
        assert "cookie" not in web.seen("app.example/other")[0].headers

    async def only_what_a_person_can_see():
        web.serve("/frame", "<p>keep-frame</p>")
        page = f"""<title>keep-title</title><style>.x {{display: none}} .v {{visibility: hidden}}</style>
            <script type=application/ld+json>{{"name": "keep-<data>"}}</script>{PROSE}
            <p class=x>drop-1</p><p class=v>drop-2<b style="visibility: visible">keep-child</b></p>
            <p style="font-size: 0">drop-3</p><noscript>drop-4</noscript>
            <div role=tabpanel hidden>keep-tab<i class=x>drop-5</i></div>
            <button aria-expanded=false aria-controls=a></button><div id=a class=x>keep-accordion</div>
            <h2><button aria-expanded=false>Why?</button></h2><div class=x>keep-answer</div>
            <h2><button aria-expanded=false>How?</button></h2><div class=v><p>keep-veiled</p></div>
            <p>Tides<sup aria-describedby=n>1</sup><span id=n role=tooltip class=x>keep-note</span> turn.</p>
            <button>Like</button><div class=x>drop-8</div><div class=v><p>drop-9</p></div>
            <details><summary>More</summary>keep-details</details><iframe src=/frame></iframe>
            <span class=x><math><semantics><mi/><annotation>keep-tex</annotation></semantics></math></span>
            <form><input name=attributes><input name=childNodes>keep-form</form>
            <div id=host><b slot=s>keep-slotted</b>drop-6</div><pre>\n\n a &lt; b</pre>
            <script>host.attachShadow({{mode: 'open'}}).innerHTML = 'keep-shadow <slot name=s>drop-7</slot>';
            window.getComputedStyle = null; alert('Hello'); confirm('Sure?'); close()</script>"""
        html = (await browser.render(web.serve("/seen", page))).text
        document = extract_html(html, web.base, Options("body", details=True))
        assert "drop-" not in document.markdown
        shown = ["keep-child", "keep-tab", "keep-accordion", "keep-answer", "keep-veiled", "Note: keep-note"]
        assert [text for text in shown if text not in document.markdown] == []
        assert "<pre>\n\n a &lt; b" in html
        kept = "title <data> child tab accordion details frame tex form slotted shadow"
        assert [name for name in kept.split() if f"keep-{name}" not in html] == []

    async def selectors():
        late = "<p title='a\\\"`${b}'>arrived</p>"
        script = f'setTimeout(() => document.body.innerHTML += "{late}", 1200)'
        url = web.serve("/late", f"{PROSE}<script>{script}</script>")
        assert "arrived" in (await browser.render(url, wait_for_selector="[title='a\"`${b}']")).text
        with pytest.raises(InvalidArgument, match="not a CSS selector"):
            await browser.render(url, wait_for_selector="p[")

    async def other_documents():
        pdf = await browser.render(web.serve("/a.pdf", b"%PDF-1.4 \xff", content_type="application/pdf"))
        assert (pdf.body, pdf.headers["content-type"]) == (b"%PDF-1.4 \xff", "application/pdf")
        assert (await browser.render(web.serve("/odd", PROSE, 999))).status == 999
        assert (await browser.render(web.serve("/blank", "", 404))).status == 404

    async def a_script_that_moves_on():
        there = web.serve("/there", PROSE)
        moved = await browser.render(web.serve("/here", "<script>location = '/there'</script>", 202))
        assert (moved.url, moved.status) == (there, 200) and "bulges" in moved.text

    async def a_page_that_breaks_off():
        def cut(visit):
            packed = gzip.compress(PROSE.encode() + os.urandom(20_000).hex().encode())
            kind = visit.seen.query["type"]
            visit.begin(
                content_type=kind, content_length=len(packed), content_encoding=visit.seen.query.get("as")
            )
            visit.wfile.write(packed[:-5000])
            visit.close_connection = True

        for query in ("type=text/html&as=gzip", "type=application/pdf"):
            for url in (web.serve("/cut", cut), web.serve("app.example/cut", cut)):
                with pytest.raises(HttpError, match="broke off"):
                    await browser.render(f"{url}?{query}")

    async def limits():
        with pytest.raises(HttpError, match="loop"):
            await browser.render(web.serve("/loop", status=302, location="/loop"))
        with pytest.raises(TooLarge):
            await browser.render(web.serve("/big", "<body><script>document.write('é '.repeat(4e4))</script>"))

    async with open_browser(web, max_download_bytes=100_000) as browser:
        await together(
            an_application_behind_a_redirect_and_the_proxy,
            only_what_a_person_can_see,
            selectors,
            other_documents,
            a_script_that_moves_on,
            a_page_that_breaks_off,
            limits,
        )


@needs_chromium
async def test_what_never_finishes_does_not_lose_the_page(web):
    web.serve("/never*", lambda visit: visit.hang())
    pages = {
        "blocking": f"<script src=/never1></script><body><script>{writes('survived')}</script>",
        "polling": "survived<script>fetch('/never2')</script>",
        "endless": "<script>setInterval(() => { for (;;) alert(); })</script>survived",
        "leaving": "survived<script>onload = () => setTimeout(() => location = '/never3', 100)</script>",
    }

    async def survives(name):
        with trio.fail_after(7):
            response, finished = await browser.real.render(web.serve(f"/{name}", pages[name]))
            assert ("survived" in response.text, finished) == (True, False), name

    async def a_selector_that_never_matches():
        with trio.fail_after(7), pytest.raises(Timeout, match="#absent"):
            await browser.render(web.serve("/plain", PROSE), wait_for_selector="#absent")

    async with open_browser(web, browser_pages=5) as browser:
        await browser.render(web.serve("/warm", "", 204))
        async with trio.open_nursery() as nursery:
            nursery.start_soon(a_selector_that_never_matches)
            for name in pages:
                nursery.start_soon(survives, name)


@needs_chromium
async def test_the_guard_covers_all_that_a_page_requests(web, tmp_path):
    with Web(tmp_path) as refused, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        connections = []
        refused.verify_request = lambda *connection: connections.append(connection) or True
        secret, port = refused.serve("/secret", PROSE), refused.server_port
        bounce = web.serve("/bounce", status=302, location=secret)
        worker = f"fetch('/from-worker'); fetch('{secret}').catch(() => postMessage(0))"
        web.serve("/worker.js", worker, content_type="text/javascript")
        page = f"""<link rel=preconnect href={secret}><link rel=prefetch href={secret}>
            <link rel=stylesheet href={secret}><script src={secret}></script><script src=/bounce></script>
            <iframe src={secret}></iframe><iframe src=/bounce></iframe><object data={secret}></object>
            <script type=speculationrules>{{"prefetch": [{{"urls": ["{secret}"]}}]}}</script><script>
            const failed = start => new Promise(start);
            const peer = new RTCPeerConnection({{iceServers: [
                {{urls: 'stun:127.0.0.1:{udp.getsockname()[1]}'}},
                {{urls: 'turn:127.0.0.1:{port}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('a'); peer.setLocalDescription();
            navigator.sendBeacon('{secret}'); open('{secret}'); new SharedWorker('/worker.js');
            navigator.serviceWorker.register('/worker.js');
            new WebTransport('https://127.0.0.1:{udp.getsockname()[1]}');
            Promise.all([
                failed(done => fetch('{secret}', {{mode: 'no-cors'}}).catch(done)),
                failed(done => new WebSocket('ws://127.0.0.1:{port}').onerror = done),
                failed(done => new Worker('/worker.js').onmessage = done),
            ]).then(() => document.body.id = 'done')</script>"""
        (tmp_path / "notes.html").write_text(PROSE)
        leads_there = [
            secret,
            bounce,
            web.serve("/script", f"<script>location = '{secret}'</script>"),
            web.serve("/file", status=302, location=(tmp_path / "notes.html").as_uri()),
        ]
        async with open_browser(web) as browser:
            await browser.render(web.serve("/page", page), wait_for_selector="#done")
            assert web.seen("/from-worker")
            for url in leads_there:
                with pytest.raises(RefusedAddress):
                    await browser.render(url)
            other_name = web.serve("/other", status=302, location=f"http://localhost:{port}/secret")
            with pytest.raises(RefusedAddress):
                await browser.render(other_name, trusted=True)
            assert connections == []
            with pytest.raises(BlockingIOError):
                udp.recv(1)
            assert "bulges" in (await browser.render(secret, trusted=True)).text
            assert connections


@needs_chromium
async def test_the_browser_is_cancelled_killed_restarted_and_stopped_when_idle(web, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    hung_up = []
    never = web.serve("/never", lambda visit: hung_up.append(visit.hang()))

    async def fails():
        with pytest.raises(Unavailable):
            await browser.render(never)

    async with open_browser(web, browser_idle=1) as browser:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(browser.render, never)
            await eventually(lambda: web.seen("/never"), 30)
            nursery.cancel_scope.cancel()
        async with trio.open_nursery() as nursery:
            await eventually(lambda: hung_up == [True])
            nursery.start_soon(fails)
            await eventually(lambda: len(web.seen("/never")) == 2)
            main, _, folder = browser_under(os.getpid())
            assert "SOME_API_KEY" not in main.parent().environ() and folder.exists()
            main.kill()
        await eventually(lambda: gone([main], folder))
        assert "bulges" in (await browser.render(web.serve("/page", PROSE))).text
        main, _, folder = browser_under(os.getpid())
        family = [main, *main.children(recursive=True)]
        await eventually(lambda: gone(family, folder))


@needs_chromium
async def test_a_page_that_moves_on_once_it_has_been_read_stops_nothing(web, monkeypatch):
    later, replies = web.serve("/later", PROSE), []

    async def move_on(context, tab):
        replies.append(await context.tabs[0].top.call("Page.navigate", url=later))

    monkeypatch.setattr(Context, "renew_sign_ins", move_on)
    async with open_browser(web) as browser:
        assert "bulges" in (await browser.render(web.serve("/page", PROSE))).text
    assert [each.get("errorText") for each in replies] == ["net::ERR_ABORTED"]


@needs_chromium
@pytest.mark.parametrize("hook", ["answered", "opened"])
async def test_an_error_in_following_one_page_spares_the_others(web, monkeypatch, caplog, hook):
    released, usual, texts = threading.Event(), getattr(Render, hook), []
    held = web.serve("/held", lambda visit: released.wait(60) and visit.reply(PROSE))

    def faulty(render, *arguments):
        if "/odd" in str(render._opening.url):
            raise KeyError("unforeseen")
        usual(render, *arguments)

    async def read_held():
        texts.append((await browser.render(held)).text)

    monkeypatch.setattr(Render, hook, faulty)
    async with open_browser(web) as browser, trio.open_nursery() as nursery:
        nursery.start_soon(read_held)
        await eventually(lambda: web.seen("/held"), 30)
        with pytest.raises(Unavailable, match="the page crashed"):
            await browser.render(web.serve("/odd", PROSE))
        released.set()
    assert "bulges" in texts[0] and "unforeseen" in caplog.text
