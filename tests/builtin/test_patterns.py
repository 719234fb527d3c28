import sys

import pytest

from tests.support.app import app
from trotline.failures import InvalidArgument, NotFound, TooLarge, Unavailable

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs printf, env and yes")


async def call(services, tool, **arguments):
    return (await services.builtins.service("patterns").call_tool(tool, arguments))["content"][0]["text"]


async def add(services, response, trigger=("go",)):
    return (await call(services, "add_pattern", trigger=list(trigger), response=response)).split()[2]


async def execute(services, response, **context):
    return await call(services, "execute_pattern", pattern_id=await add(services, response), context=context)


@pytest.mark.quick
async def test_triggers_match_in_order():
    async with app() as services:
        pattern = await add(services, "[y]", ["Delete", "(y/n)"])
        assert pattern in await call(services, "list_patterns")
        assert pattern in await call(services, "test_pattern", text="Delete it? (y/n)")
        assert await call(services, "test_pattern", text="(y/n) Delete", pattern_id=pattern) == "No match."
        await call(services, "remove_pattern", pattern_id=pattern)
        with pytest.raises(NotFound):
            await call(services, "execute_pattern", pattern_id=pattern)


async def test_context_stays_text_and_programs_need_the_flag():
    async with app() as services:
        steps = ["{a}", "__DELAY_1", "__DELAY_{n}", "{b} {missing}"]
        text = await execute(services, steps, a="__CALL_TOOL_echo_hi", b="{a}", n=99999)
        assert text == "__CALL_TOOL_echo_hi\n[Waited 1 ms]\n__DELAY_99999\n{a} {missing}"
        with pytest.raises(Unavailable, match="--allow-shell"):
            await execute(services, ["first", "__CALL_TOOL_echo_hi"])
        with pytest.raises(TooLarge, match="30,000 ms"):
            await add(services, ["__DELAY_20000"] * 2)
        with pytest.raises(TooLarge):
            await execute(services, "{a}" * 1000, a="x" * 1000)


@posix
async def test_a_value_is_one_argument_and_never_an_option():
    async with app({"SOME_API_KEY": "hunter2"}, allow_shell=True) as services:
        value = "two words; $(echo no) *"
        assert await execute(services, "__CALL_TOOL_printf_<%s> {v} a_b", v=value) == f"<{value}><a_b>"
        with pytest.raises(InvalidArgument, match="option"):
            await execute(services, "__CALL_TOOL_printf_{v}", v="--version")
        assert await execute(services, "__CALL_TOOL_printf_-- {v}", v="--version") == "--version"
        environment = await execute(services, "__CALL_TOOL_env")
        assert "PATH=" in environment and "hunter2" not in environment
        with pytest.raises(Unavailable, match="not found"):
            await execute(services, "__CALL_TOOL_{v}", v="env")
        with pytest.raises(Unavailable, match="status 1"):
            await execute(services, "__CALL_TOOL_false")
        with pytest.raises(TooLarge, match="was stopped"):
            await execute(services, "__CALL_TOOL_yes")
