"""Finds the elements that have a ref in each server, by the numbers that they were served with."""

import json
import re
from typing import NamedTuple

import trio

from bench.browsing.agents import found
from bench.browsing.corpus import NUMBER
from bench.browsing.servers import Meter, our_environment
from tests.support.browsing import Agent, agent
from tests.support.web import Web
from trotline.browsing.looking import look
from trotline.browsing.nodes import tree_of

_ROLES = (
    "link|button|textbox|searchbox|checkbox|radio|switch|combobox|listbox|option|slider|spinbutton|tab"
    "|menuitem|menuitemcheckbox|menuitemradio|treeitem"
)
_INTERACTIVE = re.compile(rf"- '?(?:{_ROLES})\b|.*\[cursor=pointer\]")
_NUMBERS = """async page => Promise.all(%s.map(ref =>
  page.locator("aria-ref=" + ref).evaluate((element, name) => element.getAttribute(name), "%s")))"""


class Listed(NamedTuple):
    number: str | None
    line: str


def listed_by_playwright(peer: Meter, snapshot: str) -> list[Listed]:
    """These have a ref, and a control's role or a pointer for a cursor."""
    lines = [line.strip() for line in snapshot.splitlines()]
    lines = [line for line in lines if "[ref=" in line and _INTERACTIVE.match(line)]
    refs = json.dumps([found(r"\[ref=(\w+)\]", line)[1] for line in lines])
    answer = peer("browser_run_code_unsafe", code=_NUMBERS % (refs, NUMBER))
    numbers = json.loads(found(r"### Result\n(.*)", answer)[1])
    return [Listed(*pair) for pair in zip(numbers, lines, strict=True)]


def with_our_refs(web: Web, urls: list[str]) -> list[set[str]]:
    """No answer says which element a ref means, so this runs `browse` in-process and sees what it saw."""

    async def gather() -> list[set[str]]:
        async with agent(web, env=our_environment(web)) as ours:
            return [await _numbers(ours, url) for url in urls]

    return trio.run(gather)


async def _numbers(ours: Agent, url: str) -> set[str]:
    workers, looks = ours.services.workers, []
    run = workers.run

    async def watched(function, *arguments, **options):
        result = await run(function, *arguments, **options)
        if function is look:
            looks.append((arguments[0], result))
        return result

    workers.run = watched
    try:
        text = part = await ours.open(url, max_tokens=50_000)
        while cursor := re.search(r"^Next Cursor: (\S+)", part, re.MULTILINE):
            text += (part := await ours.open(cursor=cursor[1], max_tokens=50_000))
    finally:
        del workers.run
    captures, seen = looks[-1]
    written = set(map(int, re.findall(r"(?<!\\)\[e(\d+) ", text)))
    places = {(each.place.frame, each.place.node) for each in seen.controls if each.ref in written}
    return {
        node.get(NUMBER)
        for node in tree_of(captures, None).within()
        if (node.frame.id, node.number) in places
    }
