"""What a pattern matches, and how rules combine."""

import gc
import weakref

import pytest

from tests.support.app import app
from trotline.access.patterns import Item, matches
from trotline.access.rights import Rights
from trotline.access.rules import Rules
from trotline.dispatch.call import Caller
from trotline.settings.model import Rule
from trotline.tool_names import listed_name

READ, WRITE = Item("files", "read_file"), Item("files", "write_file", read_only=False)
ODD = Item("My Files (work)", "Read a very long name of a file, with commas")


@pytest.mark.parametrize(
    ("pattern", "item", "expected"),
    [
        ("*", READ, True),
        ("*", Item("", "search"), True),
        ("*", Item.resources_of("files"), True),
        ("files__*", READ, True),
        ("files::read_*", READ, True),
        ("*__read_*", READ, True),
        ("*file", READ, True),
        ("read_file", READ, False),
        ("files*", READ, False),
        ("mcp_*", Item("mcp_admin", "drop"), False),
        ("files__*", Item("files__private", "read_file"), False),
        ("files__private__*", Item("files__private", "read_file"), True),
        ("files__*", Item("", "search"), False),
        ("memory__*", Item("builtin:memory", "task_add"), True),
        ("builtin:memory::*", Item("memory", "task_add"), False),
        ("*files*", Item.resources_of("files"), True),
        ("db__admin_*", Item("db", "admin.drop"), True),
        ("files__re*", Item.resources_of("files"), False),
        ("files__resources", Item.resources_of("files"), True),
        ("My_Files__work___*", ODD, True),
        (listed_name(ODD.server, ODD.name), ODD, True),
    ],
)
def test_patterns(pattern, item, expected):
    assert matches(pattern, item) == expected
    assert not expected or not item.server or Rights([Rule(allow=(pattern,))]).may_reach(item.server)
    assert Rights([Rule(deny=(pattern,))]).permits(item) != expected


@pytest.mark.parametrize(
    ("rules", "reads", "writes"),
    [
        ([], False, False),
        ([Rule()], True, True),
        ([Rule(allow=())], False, False),
        ([Rule(read_only=True)], True, False),
        ([Rule(deny=("FILES__Write_*",))], True, False),
        ([Rule(allow=("*",), read_only=True), Rule(allow=("files__write_*",))], True, True),
        ([Rule(allow=("*",)), Rule(read_only=True)], True, False),
        ([Rule(allow=("*",)), Rule(allow=("search",), deny=("files__read_*",))], False, True),
        ([Rule(allow=("search",)), Rule(folders=("/srv/docs",))], False, False),
    ],
)
def test_rules_combine(rules, reads, writes):
    assert (Rights(rules).permits(READ), Rights(rules).permits(WRITE)) == (reads, writes)


def test_who_a_rule_applies_to():
    rules = Rules({"bob": Rule(allow=("files__read_*",)), "group:ops": Rule()}, ())
    assert rules.of("bob").permits(READ) and not rules.of("bob").permits(WRITE)
    assert not rules.of("cy").permits(READ) and not rules.of("cy").may_sign_in("example.com")
    assert rules.of("cy", frozenset({"group:ops"})).permits(WRITE)
    assert rules.of("").permits(WRITE)
    rules.replace({}, ())
    assert rules.of("cy").permits(WRITE)


@pytest.mark.parametrize("pattern", ["onboarding", "onboarding__onboarding"])
def test_a_tool_with_two_names_is_denied_by_either(pattern):
    rights = Rights([Rule(deny=(pattern,))])
    assert not rights.permits(Item("", "onboarding", read_only=False))
    assert not rights.permits(Item("builtin:onboarding", "onboarding", read_only=False))
    assert rights.permits(Item("builtin:onboarding", "onboarding_list"))


async def test_rights_that_an_edit_replaced_are_not_kept():
    async with app() as services:
        rules, caller = services.rules, Caller(owner="ann")
        catalogue = services.catalogue.acting_for(caller, None)
        rules.replace({"ann": Rule(allow=("search",))}, ())
        first = weakref.ref(rules.of("ann"))
        for _ in range(20):  # An owner's gateways keep a few.
            assert [tool["name"] for tool in await catalogue.list_tools()] == ["search"]
            rules.replace({"ann": Rule(allow=("search",))}, ())
        gc.collect()
        assert first() is None
