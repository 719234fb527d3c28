import json
import re

import httpx
from user import CHILD, HELLO, SECONDS, TROTLINE, WORDS, eventually, text_of

SETTINGS = """tokens = {{ ada = "ada-secret", bob = "{secret}" }}\r
[access.ada]\r
folders = ['{folder}']\r
[access.bob]\r
deny = ["{denied}"]\r
"""


def post(http, token, method, params):
    """Gives the reply in a session of its own, or None if the token is refused."""
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
    if (hello := http.post("/mcp", json=message, headers=headers)).status_code == 401:
        return None
    headers["Mcp-Session-Id"] = hello.headers["Mcp-Session-Id"]
    response = http.post(
        "/mcp", json=message | {"id": 2, "method": method, "params": params}, headers=headers
    )
    return json.loads(re.findall(r"\{.*\}", response.text)[-1])


def test_a_team_is_served_by_rules_that_a_saved_file_changes(user, site):
    def save(name, **values):
        return user.write(name, SETTINGS.format(folder=note.parent, **values))

    def call(token, tool, **arguments):
        reply = post(http, token, "tools/call", {"name": tool, "arguments": arguments})
        return reply and (text_of(reply["result"]) if "result" in reply else reply["error"]["message"])

    def bob_echoes(token):
        return WORDS in (call(token, "mcp_call", name="kid__echo", arguments={"words": WORDS}) or "")

    note, log = user.write("Handbook/note.md", WORDS), user.home / "server.log"
    config = save("team.toml", secret="bob-secret", denied="kid__*")
    command = [TROTLINE, "serve", "--http", "127.0.0.1:0", "--config", config]
    with (
        log.open("wb") as errors,
        user.start([*command, "--servers", user.server_file(CHILD)], stderr=errors),
    ):
        address = eventually(lambda: re.search(r"http://127.0.0.1:\d+", log.read_text("utf-8")))
        assert address, log.read_text("utf-8")
        with httpx.Client(base_url=address[0], timeout=SECONDS, trust_env=False) as http:
            assert http.get("/healthz").json() == {"status": "ok"}
            assert call("wrong", "read_url", url=site) is None
            assert WORDS in call("bob-secret", "read_url", url=site)
            assert WORDS in call("ada-secret", "read_url", url=str(note))
            assert call("bob-secret", "read_url", url=str(note)).startswith("not_allowed")
            assert not bob_echoes("bob-secret")

            save("team.toml", secret="bob-secret", denied="search")
            assert eventually(lambda: bob_echoes("bob-secret"))

            save("draft.toml", secret="new-secret", denied="search").replace(config)
            assert eventually(lambda: bob_echoes("new-secret"))
            assert call("bob-secret", "read_url", url=site) is None

        taken = user.run("serve", "--http", address[0].removeprefix("http://"), "--config", config, status=2)
        assert "Cannot listen" in taken
