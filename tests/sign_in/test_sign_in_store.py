"""How sign-ins are made, kept and renewed."""

import os
import select
import subprocess
import sys
import time

import pytest
from msgspec.structs import replace

from tests.gateway.test_oauth import Vault
from tests.support.accounts import ADA
from tests.support.client import TROTLINE, run_cli
from trotline.failures import InvalidArgument, Unavailable
from trotline.fetch.cookie_file import read_cookies
from trotline.fetch.cookies import after_response
from trotline.fetch.sign_in import Cookie, SignIn
from trotline.fetch.sign_ins import SignIns
from trotline.fetch.urls import parse_url
from trotline.settings.part import Folders
from trotline.storage.system_keyring import Keyring

SITE = parse_url("https://club.example/crew/list")
FILE = (
    "# Netscape HTTP Cookie File\n\n"
    f"#HttpOnly_.club.example\tTRUE\t/\tTRUE\t0\tsessionid\t{ADA}\n"
    "club.example\tFALSE\t/crew\tFALSE\t4102444800\tnote\ttwo words\n"
    "club.example\tFALSE\t/\tFALSE\t0\tempty\t\n"
    "club.example\tFALSE\t/\tFALSE\t1000\told\t1\n"
    ".bank.example\tTRUE\t/\tTRUE\t0\tsessionid\tof-the-bank\n"
    "odd.example\tFALSE\t/\tFALSE\t0\tsessionid\ta\0b\n"
)


def jar(**values):
    return tuple(Cookie(name, value, "club.example") for name, value in values.items())


async def holders(home, count, **more):
    await SignIns(Folders(str(home))).keep("", SignIn("", SITE.origin, jar(a="1", b="1"), **more))
    return [await stored(home) for _ in range(count)]


async def stored(home):
    return await SignIns(Folders(str(home))).find("", SITE.origin)


async def test_a_renewal_stores_only_what_its_holder_changed(home):
    one, other = await holders(home, 2, storage={"token": "1", "draft": "1"})
    await one.renew([*jar(a="2", b="1"), Cookie("idp", "1", "id.example")], {"token": "2", "draft": "1"})
    await other.renew(jar(a="1", b="2", c="1"), {"token": "1"})
    await other.renew(jar(b="2", c="1"), {"token": "stale"})
    await one.renew(jar(a="2", b="1"))
    sign_in = (await stored(home)).sign_in
    assert ({*sign_in.cookies}, sign_in.storage) == ({*jar(a="2", b="2", c="1")}, {"token": "2"})


async def test_a_renewal_brings_back_nothing(home):
    replaced, forgotten = await holders(home, 2)
    await holders(home, 0)
    await replaced.renew(jar(a="2"))
    assert (await stored(home)).sign_in.cookies == jar(a="1", b="1")
    assert await SignIns(Folders(str(home))).forget("", SITE.origin)
    await forgotten.renew(jar(a="2"))
    assert await stored(home) is None


async def test_a_longer_life_is_stored_once_it_matters(home):
    [held], now = await holders(home, 1), time.time()
    for life, expected in [(1000, 1000), (1010, 1000), (2000, 2000)]:
        await held.renew([replace(jar(a="1")[0], expires=now + life)])
        assert (await stored(home)).sign_in.cookies[0].expires == now + expected


async def test_the_keyring_holds_it_and_is_untouched_without_one(home):
    vault, calls = Vault(), []
    sign_ins = SignIns(Folders(str(home)), Keyring(lambda: calls.append(1) or vault))
    assert await sign_ins.find("", SITE.origin) is None and not calls and not home.exists()
    assert await sign_ins.keep("", SignIn("", SITE.origin, jar(sessionid=ADA))) == (None, True)
    path = sign_ins.store("", SITE.origin).path
    assert ADA in str(vault) and ADA not in path.read_text()
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    await sign_ins.forget("", SITE.origin)
    assert not vault
    path.write_text('{"version": 2}')
    with pytest.raises(Unavailable, match="a newer Trotline"):
        await sign_ins.find("", SITE.origin)


def test_set_cookie_by_its_rules():
    lines = [
        "a=; Expires=Thu, 01-Jan-1970 00:00:00 GMT; Path=/",
        "b=2; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT; Path=/",
        'c="x=y"; domain=CLUB.example; secure; HTTPONLY; samesite=lax',
        "d=1; Domain=bank.example",
        "e=1; Domain=example",
    ]
    b, c = after_response(jar(a="1", b="1"), SITE, "\n".join(lines))
    assert b.value == "2" and b.expires > time.time()
    assert c == Cookie("c", '"x=y"', ".club.example", "/crew", 0, True, True, "Lax")


@pytest.mark.parametrize(
    "data",
    [
        FILE.encode(),
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.partition("\n\n")[2].encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.replace("\t", "    ").encode(),
        FILE.replace("\t0\t", "\t\t").replace("empty\t", "empty").encode(),
    ],
    ids=["plain", "windows", "no header", "utf-16", "spaces", "empty fields"],
)
def test_a_cookies_file_as_programs_write_it(data):
    assert read_cookies(data)[:3] == [
        Cookie("sessionid", ADA, ".club.example", secure=True, http_only=True),
        Cookie("note", "two words", "club.example", "/crew", 4102444800),
        Cookie("empty", "", "club.example"),
    ]


def test_a_bad_line_is_named_but_not_quoted():
    with pytest.raises(InvalidArgument, match="line 2 of the file is no cookie") as raised:
        read_cookies(f"# Cookies\nsessionid={ADA}".encode())
    assert ADA not in str(raised.value)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_a_terminal_does_not_echo_a_headers_value():
    ours, theirs = os.openpty()
    command, shown = [*TROTLINE, "login", "club.example", "--header", "X-Key"], b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True):
        for awaited, typed in [(b"X-Key: ", f"{ADA}\n"), (b"with the header X-Key", "")]:
            while awaited not in shown:
                assert select.select([ours], [], [], 60)[0], shown
                shown += os.read(ours, 4096)
            os.write(ours, typed.encode())
    os.close(ours)
    os.close(theirs)
    assert ADA.encode() not in shown


def test_only_the_sites_cookies_are_kept(tmp_path, home):
    (file := tmp_path / "cookies.txt").write_text(FILE)
    done = run_cli("login", "club.example", "--cookies", str(file))
    assert done.stdout == "Signed in to https://club.example with 3 cookies.\n"
    [kept] = home.glob("sign-ins/*.json")
    assert ADA in kept.read_text() and "bank" not in kept.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other.example", "--cookies", "cookies.txt"], "has no cookie for other.example"),
        (["odd.example", "--cookies", "cookies.txt"], "characters that HTTP forbids"),
        (["club.example", "--cookies", "absent.txt"], "cannot read absent.txt"),
        (["club.example", "--header", f"Authorization: {ADA}"], "Give only a name"),
        (["club.example", "--header", "Authorization"], "is empty"),
        (["club", "--header", "Authorization"], "are for a site"),
        (["club"], "there is no server 'club'"),
        ([], "no URL was given"),
    ],
)
def test_mistakes_keep_nothing(arguments, message, tmp_path, home):
    (tmp_path / "cookies.txt").write_text(FILE)
    done = run_cli("login", *arguments, cwd=tmp_path, input="")
    assert done.returncode == 1 and message in done.stderr and ADA not in done.stderr
    assert not [*home.glob("sign-ins/*.json")]


@pytest.mark.parametrize(
    ("storage", "secret", "ordinary"),
    [
        (
            {"token": '"abc123def456"', "theme": "solarized-dark-high-contrast"},
            "abc123def456",
            "solarized-dark-high-contrast",
        ),
        (
            {"auth": '{"refresh_token": "r3fr3sh-me", "user": {"id": "5d41402abc4b2a76b971"}}'},
            "r3fr3sh-me",
            "5d41402abc4b2a76b971",
        ),
        (
            {"app": '{"me": "{\\"accessToken\\": \\"a1b2c3d4e5\\", \\"author\\": \\"AdaLovelace1815\\"}"}'},
            "a1b2c3d4e5",
            "AdaLovelace1815",
        ),
    ],
)
def test_tokens_in_storage_are_masked(storage, secret, ordinary):
    assert SignIn("", SITE.origin, storage=storage).masked(f"{secret} {ordinary}") == f"[key] {ordinary}"
