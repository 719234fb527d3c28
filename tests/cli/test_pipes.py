"""Commands write to a pipe in the same way on every system."""

import errno
import io
import os
import subprocess
import sys

import pytest

from tests.support.client import TROTLINE, run_cli
from trotline.cli.output import print_text

WORDS = "Zoë潮"
AS_ON_WINDOWS = {"PYTHONIOENCODING": "cp1252"}


@pytest.fixture
def one_result(internet):
    internet.serve("api.tavily.com/search", {"results": [{"url": "https://example.com/", "title": WORDS}]})


def test_results_are_utf8_whatever_the_code_page(one_result):
    assert f"1. {WORDS}" in run_cli("search", "tides", env=AS_ON_WINDOWS).stdout


@pytest.mark.parametrize("arguments", [[WORDS], ["read", f"./{WORDS}.md"], ["--config", WORDS, "serve"]])
def test_errors_are_utf8_whatever_the_code_page(arguments):
    assert WORDS in run_cli(*arguments, env=AS_ON_WINDOWS).stderr


@pytest.mark.parametrize("arguments", [["tools"], ["search", "tides"]])
def test_a_reader_that_has_gone_is_no_error(one_result, arguments):
    with subprocess.Popen([*TROTLINE, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


class RefusesAsOnWindows(io.FileIO):
    def write(self, _):
        raise OSError(errno.EINVAL, "Invalid argument")


def test_an_invalid_argument_means_a_broken_pipe_only_on_a_pipe(monkeypatch, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for target, expected in ((writer, BrokenPipeError), (tmp_path / "file", OSError)):
        with io.TextIOWrapper(RefusesAsOnWindows(target, "w")) as stream, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            with pytest.raises(OSError) as raised:
                print_text("tides")
        assert raised.type is expected
