"""The rule of the quick tier goes by names, so these fail if a helper stops using the ones that it knows."""

import pytest

from tests.support.app import app
from tests.support.client import run_cli, serve
from tests.support.network import serve_http
from tests.support.programs import Redis
from tests.support.tiers import is_costly


@pytest.mark.parametrize("helper", [app, run_cli, serve, serve_http, Redis])
def test_what_starts_a_process_is_costly(helper):
    assert is_costly(helper)


def test_a_helper_counts_in_an_inner_function_but_a_method_of_the_same_name_does_not():
    assert is_costly(lambda: lambda: serve())
    assert not is_costly(lambda web: web.serve("/"))


def test_a_test_that_shares_a_server_is_quick(request, shared):
    assert request.node.get_closest_marker("quick")
