"""What keeps tests that share a server independent of each other."""

import pytest

from tests.support.gateway import plain
from tests.support.sharing import SharedServers


@pytest.fixture
def sharing(tmp_path, monkeypatch):
    monkeypatch.delenv("TROTLINE_HOME")
    sharing = SharedServers(tmp_path)
    yield sharing
    sharing.close()


async def test_a_server_is_reused_until_a_test_fails_and_has_no_tests_environment(sharing, monkeypatch):
    async def child():
        async with sharing.connect(children={"a": plain()}) as client:
            assert (await client.json("cache_stats"))["type"] == "sqlite"
            return await client.json("a__pid")

    monkeypatch.setenv("TROTLINE_CACHE_TYPE", "memory")
    first = await child()
    assert await child() == first
    with pytest.raises(ZeroDivisionError):
        async with sharing.connect(children={"a": plain()}):
            raise ZeroDivisionError
    assert await child() != first
