"""Real Chromium: the window in which a person signs in, and pages that are rendered signed in."""

import os
import shutil
import subprocess
import sys

import pytest
import trio

from tests.browser.test_render import PROSE, needs_chromium
from tests.support.accounts import ADA, BOB, Club, cli, cookies_of
from tests.support.app import app
from tests.support.client import TROTLINE, eventually, run_cli, serve
from tests.support.web import Web
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.urls import parse_url

pytestmark = needs_chromium


def application(script):
    show = f"const show = text => root.innerHTML = `<p>${{text}}</p>{PROSE}`"
    return f"<title>App</title><div id=root></div><script>{show}; {script}</script>"


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env={"PATH": os.environ["PATH"]}
    ) as xvfb:
        yield f":{int(xvfb.stdout.readline())}"
        xvfb.terminate()


@pytest.mark.parametrize("ending", ["Enter", "closing"])
async def test_a_person_signs_in_through_an_identity_provider(internet, display, ending):
    def go(place, to, cookie):
        internet.serve(place, f"<script>location.replace('{to}')</script>", set_cookie=cookie)

    go("app.club.com/", "https://sso.club.com/", "wide=1; Domain=club.com")
    go("sso.club.com/", "https://id.example/", "sso=1")
    go("id.example/", "https://app.club.com/back", "idp=1")
    internet.serve("api.club.com/me", {}, set_cookie="api=1; Secure")
    script = f"""localStorage.token = '{BOB}';
        fetch('https://api.club.com/me', {{credentials: 'include', mode: 'no-cors'}})
        .then(() => fetch('/done'))"""
    internet.serve("app.club.com/back", application(script), set_cookie=f"sessionid={ADA}; HttpOnly")
    if ending == "closing" and not shutil.which("xdotool"):
        pytest.skip("xdotool is not installed")
    environment = os.environ | {"DISPLAY": display}
    async with trio.open_nursery() as nursery:

        async def log_in(task_status):
            command = [*TROTLINE, "login", "app.club.com"]
            await trio.run_process(command, stdin=subprocess.PIPE, env=environment, task_status=task_status)

        process = await nursery.start(log_in)
        await eventually(lambda: internet.seen("app.club.com/done"), 60)
        if ending == "Enter":
            await process.stdin.send_all(b"\n")
        else:
            keys = ["xdotool", "mousemove", "300", "400", "click", "1", "sleep", "2", "key", "ctrl+w"]
            await trio.run_process(keys, env={name: environment[name] for name in ("DISPLAY", "PATH")})
        nursery.cancel_scope.deadline = trio.current_time() + 60
    async with app() as services:
        sign_in = (await services.sign_ins.find("", parse_url("app.club.com").origin)).sign_in
    assert {each.name for each in sign_in.cookies} == {"wide", "sessionid", "api"}
    assert sign_in.storage == {"token": BOB}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_names_the_other_ways():
    done = run_cli("login", "club.example", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""})
    assert done.returncode == 1
    assert all(words in done.stderr for words in ("no display", "--cookies FILE", "--header NAME"))


async def test_a_rendered_page_is_signed_in_masked_and_renewed(web, tmp_path):
    club, new, token, key = Club(web), "n5e8w2s7e1s4s9i3o6n0x2y7", "t1o2k3e4n5t6o7k8", "h9e8a7d6e5r4"
    club.members[new] = "Ada"
    club.page("/data", "{name} has {session}", set_cookie=f"sessionid={new}; Path=/; HttpOnly")
    web.serve("/refused", {}, 401)
    with Web(tmp_path) as other:
        other.serve("/beacon", set_cookie="sessionid=of-another-program; Path=/")
        script = f"""fetch('{other.base}/beacon', {{credentials: 'include', mode: 'no-cors'}})
            .then(() => fetch('/data')).then(reply => reply.text())
            .then(text => {{ show(text + ' and ' + localStorage.token); localStorage.token = '{BOB}' }})"""
        url = club.page("/app", application(script))
        away = club.page("/away", "", 302, location=other.serve("/landing", PROSE))
        async with app() as services:
            origin, cookie = parse_url(url).origin, Cookie("sessionid", ADA, "127.0.0.1", http_only=True)
            await services.sign_ins.keep("", SignIn("", origin, (cookie,), {"X-Key": key}, {"token": token}))
            async with serve("--allow-private") as client:
                text = await client.text("read_url", url=url)
                assert "Ada has [key] and [key]" in text.replace("\\", "")
                assert web.seen("/data")[0].headers["x-key"] == key
                renewed = (await services.sign_ins.find("", origin)).sign_in
                assert ([each.value for each in renewed.cookies], renewed.storage) == ([new], {"token": BOB})
                assert "moon" in await client.text("read_url", url=away, engine="browser")
                assert "shows a secret" in await client.failure("read_url", url=url, view="image")
                shown = await client.result("read_url", url=club.page("/log"), view="image")
                assert shown["content"][1]["type"] == "image" and not web.seen("/login")
                empty = club.page("/empty", application("fetch('/refused')"))
                assert (await client.failure("read_url", url=empty)).startswith("needs_key: ")
                club.members.clear()
                failure = await client.failure("read_url", url=f"{web.base}/log", engine="browser")
                assert failure.startswith("needs_key: ")
        assert {"/beacon", "/landing"} <= {each.place for each in other.requests}
        assert not any(each in str(other.requests) for each in (ADA, new, key))


async def test_a_browser_sends_nothing_without_tls_that_was_made_with_it(internet):
    club = Club(internet, "club.example")
    club.page("/down", "", 302, location="http://club.example/plain")
    internet.serve("club.example/plain", PROSE)
    await club.log_in()
    assert "moon" in await cli("read", f"{club.url}/down", "--engine", "browser")
    assert [cookies_of(each) for each in internet.seen("club.example/plain")] == [{}]
