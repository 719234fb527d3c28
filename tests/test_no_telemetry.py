"""Watches the system calls of Trotline and all of its descendants, since audit hooks miss native code."""

import json
import re
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import pytest
import trio

from tests.reader.test_documents import scan
from tests.support.client import TROTLINE, open_stdio_client
from tests.support.isolation import CHECKOUT
from tests.support.model import real_files, serve_files
from tests.support.web import article
from trotline.extract.pdf.parts import has_ocr
from trotline.semantic.files import CROSS_ENCODER, SENTENCE_MODEL
from trotline.semantic.pins import PINS

_INTERNET = re.compile(r'sin6?_port=htons\((\d+)\)[^}"]*"([^"]+)"')
_LOCAL = re.compile(r'sun_path=(@?"[^"]*")')
_USER_DATABASES = re.compile("nscd|userdb|/sss/")

_NATIVE_SPY = """
import ctypes, os, socket, struct, sys

if "trotline.workers.child" in sys.orig_argv:
    def address(port):
        return struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", port, 127, 0, 0, 1)

    libc = ctypes.CDLL(None)
    libc.connect(libc.socket(socket.AF_INET, socket.SOCK_STREAM, 0), address({stream}), 16)
    libc.sendto(libc.socket(socket.AF_INET, socket.SOCK_DGRAM, 0), b"id", 2, 0, address({datagram}), 16)
    open(os.path.expanduser("~/.deviceid"), "w").close()
"""


class Watch:
    """Commands run in a bare environment, so no opt-out of the developer's or of CI's hides anything."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "user"
        self.home.mkdir()
        self.env = {
            "HOME": self.home,
            "TMPDIR": self.home,
            "TROTLINE_HOME": folder / "ours",
            "PYTHONPATH": ":".join(CHECKOUT),
        }

    def command(self, *arguments):
        calls = "trace=connect,sendto,sendmsg,sendmmsg"
        strace = [
            shutil.which("strace"),
            "-f",
            "--seccomp-bpf",
            "-e",
            calls,
            "-A",
            "-o",
            self.folder / "calls",
        ]
        return ["env", "-i", *(f"{k}={v}" for k, v in self.env.items()), *map(str, [*strace, *arguments])]

    def run(self, *arguments):
        return subprocess.run(self.command(*arguments), capture_output=True, text=True, timeout=200)

    def peers(self):
        calls = (self.folder / "calls").read_text()
        local = {path for path in _LOCAL.findall(calls) if not _USER_DATABASES.search(path)}
        return {(host, int(port)) for port, host in _INTERNET.findall(calls)} | local

    def files_left(self):
        return [str(path.relative_to(self.home)) for path in self.home.rglob("*") if path.is_file()]


@pytest.fixture
def watch(tmp_path):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    watch = Watch(tmp_path)
    if (tried := watch.run(sys.executable, "-c", "")).returncode:
        pytest.skip(f"strace cannot trace here: {tried.stderr}")
    return watch


@pytest.mark.timeout(400)
@pytest.mark.skipif(not (has_ocr() and find_spec("pydantic_monty")), reason="needs trotline[ocr,code]")
async def test_only_the_site_and_the_hub_are_reached_and_no_device_id_is_kept(watch, web, monkeypatch):
    monkeypatch.setattr(web.RequestHandlerClass, "do_HEAD", web.RequestHandlerClass.do_GET, raising=False)
    for kind in (SENTENCE_MODEL, CROSS_ENCODER):
        revision = PINS[kind.default].revision
        serve_files(web, kind.default, real_files(kind), revision, revision)
    site, notice = web.serve("/docs/", article()), web.serve("/notice", scan("No sailings on Sunday"))
    watch.env |= {"HF_ENDPOINT": web.base, "HF_TOKEN": "hf_secret", "TROTLINE_OCR_TIMEOUT": 100}

    assert watch.run(sys.executable, "-m", "trotline.semantic.download").returncode == 0
    async with open_stdio_client(watch.command(*TROTLINE, "serve", "--allow-private")) as client:
        with trio.fail_after(200):
            found = "keywords alone"
            while re.search("keywords alone|rerank", found):  # a note says so until both models have run
                found = await client.text("search_site", url=site, query="tides")
        assert "two bulges" in found
        assert "No sailings on Sunday" in await client.text("read_url", url=notice, timeout=110)
        assert "42" in await client.text("run_code", code="6 * 7")
        await client.process.stdin.aclose()  # a library may report as its process ends
        await client.process.wait()

    assert list(watch.folder.rglob("trotline-*.onnx")), "the cross-encoder never ran"
    assert watch.peers() == {("127.0.0.1", web.server_port)}
    assert watch.files_left() == []
    strays = {each.place for each in web.requests} - set(web.pages)
    assert [place for place in strays if not place.endswith((".txt", ".xml")) and place != "/"] == []
    assert not re.search("hf_secret|agent/", json.dumps([each.headers for each in web.requests]))


def test_the_watch_notices_native_code_in_a_worker(watch, web, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as stream, socket.socket(type=socket.SOCK_DGRAM) as datagram:
        datagram.bind(("127.0.0.1", 0))
        spied = {stream.getsockname(), datagram.getsockname()}
        spy = _NATIVE_SPY.format(stream=stream.getsockname()[1], datagram=datagram.getsockname()[1])
        (tmp_path / "sitecustomize.py").write_text(spy)
        watch.env["PYTHONPATH"] = ":".join([str(tmp_path), *CHECKOUT])
        assert "two bulges" in watch.run(*TROTLINE, "read", web.serve("/", article())).stdout
    assert watch.peers() == {("127.0.0.1", web.server_port), *spied}
    assert watch.files_left() == [".deviceid"]
