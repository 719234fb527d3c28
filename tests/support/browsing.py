"""Calls `browse` as an agent would."""

import re
from contextlib import asynccontextmanager

from tests.support.app import app
from trotline.dispatch.call import Caller
from trotline.failures import Failure
from trotline_protocol.results import failure_result


class Agent:
    def __init__(self, services, caller=None, **usual):
        self.services, self.caller, self.usual = services, caller or Caller(), usual

    def other(self, caller=None, **usual):
        return Agent(self.services, caller or self.caller, **usual)

    async def call(self, url="", *steps, **arguments):
        """A step is `(do, on, text)`."""
        steps = [dict(zip(("do", "on", "text"), step, strict=False)) for step in steps]
        arguments = {"url": url, "steps": steps, "timeout": 90} | self.usual | arguments
        try:
            return await self.services.catalogue.call(self.caller, "browse", arguments)
        except Failure as failure:
            return failure_result(failure)

    async def open(self, url="", *steps, **arguments):
        result = await self.call(url, *steps, **arguments)
        assert not result.get("isError"), result["content"][0]["text"]
        return result["content"][0]["text"]

    async def do(self, *steps, **arguments):
        return await self.open("", *steps, **arguments)

    async def fails(self, *steps, url="", **arguments):
        result = await self.call(url, *steps, **arguments)
        assert result.get("isError"), result["content"][0]["text"]
        return result["content"][0]["text"]


@asynccontextmanager
async def agent(*allowed, **settings):
    hosts = [f"{host}:{each.server_port}" for each in allowed for host in ("127.0.0.1", "localhost")]
    async with app(allow_host=hosts, **settings) as services:
        yield Agent(services)


def body(answer):
    return answer.partition("Markdown Content:\n")[2]


def ref(answer, name):
    [found] = re.findall(rf'\[(e\d+) \w+ "{re.escape(name)}"', answer)
    return found


def without_refs(text):
    return re.sub(r"(?<!\\)\[e\d+ ", "[", text)
