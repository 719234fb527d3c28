"""After `trotline config CLIENT --write --url`, a real client sends the token from its environment."""

import pytest

from tests.support.gateway import plain
from tests.support.team import team

pytestmark = pytest.mark.timeout(900)


def test_the_model_uses_a_trotline_on_the_network(user, tmp_path):
    with team(tmp_path, {"notes": plain()}, token="s3cret-value", confirm="none") as network:
        user.connects_to(network.server.url, "s3cret-value")
        with user.starts_client() as agent:
            if user.client == "codex":
                agent.call("tool_search", "", query="mcp_call")
            assert (
                "High water"
                in agent.call("mcp_call", name="notes__echo", arguments={"words": "High water"}).text
            )
