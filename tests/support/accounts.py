"""A site that people sign in to, and the commands that do so."""

from functools import partial
from http.cookies import SimpleCookie

import trio

from tests.support.client import run_cli
from tests.support.web import article

ADA, BOB = "k7q2m9x4v1b8n3c6z5l0p2w9", "r4t8y1u6i3o9a2s7d5f0g8h3"
LOGIN_PAGE = (
    "<title>Log in</title><h1>Log in</h1><form method=post><input name=user><input type=password></form>"
)


def cookies_of(seen):
    return {name: each.value for name, each in SimpleCookie(seen.headers.get("cookie", "")).items()}


class Club:
    """Its pages are for members, though their headers let any cache keep them."""

    def __init__(self, web, host=""):
        self.web, self.host = web, host
        self.url = f"https://{host}" if host else web.base
        self.members = {ADA: "Ada", BOB: "Bob"}
        web.serve(f"{host}/login", LOGIN_PAGE)

    def page(self, path, body=None, status=200, **headers):
        """`{name}` in the body becomes the member's name, and `{session}` their cookie."""

        def answer(visit):
            session = cookies_of(visit.seen).get("sessionid")
            if not (name := self.members.get(session)):
                return visit.reply("", 302, location=f"/login?next={path}")
            text = article(path, "The logbook of {name} is here.") if body is None else body
            text = text.replace("{name}", name).replace("{session}", session)
            return visit.reply(text, status, **{"cache_control": "max-age=3600"} | headers)

        return self.web.serve(self.host + path, answer)

    async def log_in(self, session=ADA, *flags):
        return await cli("login", self.url, "--header", "Cookie", *flags, input=f"sessionid={session}\n")


async def cli(*arguments, **options):
    done = await trio.to_thread.run_sync(partial(run_cli, *arguments, **options))
    assert done.returncode == 0, done.stderr
    return done.stdout
