from contextlib import closing

import pytest
from hypothesis import settings

from tests.support.isolation import STRAYS, isolate
from tests.support.sharing import SharedServers
from tests.support.tiers import is_quick
from tests.support.web import Web
from trotline.fetch.sockets import tls_context
from trotline_actors.tasks import first_error

isolate()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if is_quick(item):
        item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """pytest-trio drops the reason when an async test skips."""
    try:
        return (yield)
    except pytest.skip.Exception as skipped:
        raise (skipped if skipped.msg else first_error(skipped.__context__ or skipped)) from None


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has its own stored state, and fails if any process reached beyond loopback."""
    monkeypatch.setenv("TROTLINE_HOME", str(tmp_path / "home"))
    yield tmp_path / "home"
    if STRAYS.exists():
        strays = STRAYS.read_text()
        STRAYS.unlink(missing_ok=True)
        pytest.fail(f"something tried to leave loopback: {strays}")


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """Like `serve`, for a test that needs no new server. tests/support/sharing.py says which those are."""
    with closing(SharedServers(tmp_path_factory.mktemp("shared"))) as servers:
        yield servers.connect


@pytest.fixture
def web(tmp_path):
    with Web(tmp_path) as server:
        yield server


@pytest.fixture
def internet(web, monkeypatch):
    """`web` as the proxy of this process and its children, so that it plays every host."""
    for name, value in web.as_proxy.items():
        monkeypatch.setenv(name, value)
    tls_context.cache_clear()
    yield web
    tls_context.cache_clear()
