"""The `user` fixture fails a job that leaves a process behind."""

import json
import subprocess

import pytest
from user import CHILD, WORDS, eventually, running


def wrapped(user):
    """It is found on PATH without its suffix, as `npx` is."""
    wrapper = user.write("My Tools/kid.cmd", f"@echo off\r\n{subprocess.list2cmdline(CHILD)} %*\r\n")
    user.env["PATH"] += f";{wrapper.parent}"
    return ["kid"]


def call(client, tool, **arguments):
    return json.loads(client.call("mcp_call", name=f"kid__{tool}", arguments=arguments))


@pytest.mark.parametrize("ending", ["exit", "kill"])
@pytest.mark.parametrize("kind", ["exe", "cmd"])
def test_a_child_answers_and_ends_with_the_server(user, kind, ending):
    # A killed server's child gets no more than the end of its input, which this one ignores.
    arguments = ["C:\\two words\\", "Zoë", *["--linger"] * (ending == "kill")]
    file = user.server_file([*(wrapped(user) if kind == "cmd" else CHILD), *arguments], env={"Tide": WORDS})
    user.env["TAVILY_API_KEY"] = "not for children"
    with user.serve("--servers", file) as client:
        seen = call(client, "echo", words=WORDS)
        assert (seen["arguments"], seen["argv"], seen["env"]["TIDE"]) == ({"words": WORDS}, arguments, WORDS)
        assert "TAVILY_API_KEY" not in seen["env"]
        assert call(client, "spawn")["pid"] in running()
        client.close() if ending == "exit" else client.process.kill()


def test_a_child_that_crashes_leaves_nothing_and_starts_again(user):
    with user.serve("--servers", user.server_file(CHILD)) as client:
        left = call(client, "spawn")["pid"]
        assert "潮汐" in client.call("mcp_call", name="kid__crash", fails=True)
        assert eventually(lambda: left not in running(), 20)
        assert call(client, "echo", again=True)["arguments"] == {"again": True}
        client.close()


def test_a_batch_file_is_not_given_what_it_would_run(user):
    file = user.server_file([*wrapped(user), "salt&pepper"])
    assert "is a batch file" in user.run("call", "kid__echo", "--servers", file, status=1)
