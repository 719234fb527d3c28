import json

from user import CHILD, eventually, running


def test_servers_are_added_seen_restarted_and_removed(user):
    def listed():
        return json.loads(user.run("servers", "--json"))["running"]

    def echo():
        result = client.request("tools/call", {"name": "kid__echo", "arguments": {}})
        return json.loads(result["content"][0]["text"])

    user.run("servers", "add", "kid", "--", *CHILD, "C:\\two words\\", "潮")
    with user.serve() as client:
        first = echo()
        assert first["argv"] == ["C:\\two words\\", "潮"]
        [server] = eventually(listed)[0]["servers"]
        assert (server["name"], server["state"]) == ("kid", "running")
        assert "The child is up: 潮汐" in user.run("servers", "logs", "kid")

        user.run("servers", "restart", "kid")
        second = echo()
        assert second["env"]["TROTLINE_LINEAGE"] != first["env"]["TROTLINE_LINEAGE"]

        user.run("servers", "remove", "kid")
        assert eventually(lambda: second["pid"] not in running())
        client.process.kill()
    assert eventually(lambda: not listed())
