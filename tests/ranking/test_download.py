"""Downloading the model, from a mirror of Hugging Face on loopback."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.app import app
from tests.support.client import eventually, run_cli
from tests.support.model import real_files, serve_files
from tests.support.web import article
from trotline.failures import Unavailable
from trotline.ranking.passages import Candidate
from trotline.semantic.files import CROSS_ENCODER, SENTENCE_MODEL, ModelSettings, find_model
from trotline.semantic.pins import PINS
from trotline.settings.model import Settings
from trotline.settings.sources import load_settings

pytest.importorskip("onnxruntime", reason="onnxruntime has no wheel for this system")

MODEL = {"embedding_model": "org/model", "model_download": True}
DEFAULT = {"embedding_model": SENTENCE_MODEL.default, "model_download": True}
REVISION = PINS[SENTENCE_MODEL.default].revision


@pytest.fixture
def mirror(web, monkeypatch, tmp_path):
    # The library reads its variables once, so this process must import it before they change.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", web.base)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    for name in ("HF_HUB_CACHE", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(web.RequestHandlerClass, "do_HEAD", web.RequestHandlerClass.do_GET, raising=False)
    return web


async def test_a_download_outlives_the_server_that_began_it(mirror, home):
    server_gone = threading.Event()

    def file(visit):
        server_gone.wait(30)
        body = visit.seen.place.encode()
        if b"quantized" in body:
            return visit.begin(404, x_error_code="EntryNotFound", content_length=0)
        etag = hashlib.sha256(body).hexdigest()
        visit.begin(etag=f'"{etag}"', x_repo_commit="a" * 40, content_length=len(body))
        return visit.wfile.write(body if visit.seen.method == "GET" else b"")

    mirror.serve("/org/model/resolve/*", file)
    async with app(**MODEL) as services:
        ranking = await services.ranker.rank("tides", ["tides", "bread"], wait=60)
        assert (ranking.scores, ranking.provisional) == ([1, 0], True)
        assert "still downloading" in ranking.note
    server_gone.set()
    await eventually(lambda: find_model(services.settings.part(ModelSettings)), 30)
    weights = find_model(services.settings.part(ModelSettings)).weights
    assert weights.is_relative_to(home) and weights.read_text().endswith("onnx/model.onnx")


async def test_a_failed_download_is_explained_and_not_tried_again_at_once(mirror):
    mirror.serve("/org/*", status=403)
    async with app(**MODEL) as services:
        with pytest.raises(Unavailable, match="answered 403"):
            await services.ranker.describe()
        asked = len(mirror.requests)
        with pytest.raises(Unavailable, match="answered 403"):
            await services.ranker.describe()
        assert "answered 403" in (await services.ranker.rank("tides", ["tides"], wait=60)).note
    assert len(mirror.requests) == asked


def test_the_documented_command_downloads_to_where_the_server_looks(mirror, home):
    def file(visit):
        visit.begin(etag=f'"{"b" * 64}"', x_repo_commit="a" * 40, content_length=1)
        visit.wfile.write(b"x" if visit.seen.method == "GET" else b"")

    mirror.serve("/org/*", file)
    environment = os.environ | {"TROTLINE_EMBEDDING_MODEL": "org/model", "TROTLINE_RERANK_MODEL": "org/other"}
    subprocess.run(
        [sys.executable, "-m", "trotline.semantic.download"], env=environment, check=True, timeout=60
    )
    for kind in (SENTENCE_MODEL, CROSS_ENCODER):
        assert find_model(load_settings({}, environment).part(ModelSettings), kind).weights.is_relative_to(
            home
        )


def test_without_a_home_a_download_goes_to_the_standard_cache_and_not_through_xet(mirror, monkeypatch):
    files = {"tokenizer.json": b"x", "onnx/model_quantized.onnx": b"y"}
    serve_files(mirror, "org/model", files, "main", "a" * 40)
    for name in ("TROTLINE_HOME", "HF_HUB_DISABLE_XET"):
        monkeypatch.delenv(name, raising=False)
    program = """
from trotline.semantic.download import main
assert not main("org/model")
from huggingface_hub.constants import HF_HUB_DISABLE_XET
assert HF_HUB_DISABLE_XET
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)
    found = find_model(Settings(embedding_model="org/model").part(ModelSettings))
    assert found.weights.is_relative_to(os.environ["HF_HOME"])


def test_the_servers_own_imports_load_no_library_of_the_models():
    program = "import sys, trotline.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"huggingface_hub", "numpy", "onnx", "onnxruntime", "safetensors", "tokenizers"} & set(loaded)


async def test_the_cross_encoder_is_downloaded_on_first_use(mirror):
    def file(visit):
        visit.begin(etag=f'"{"b" * 64}"', x_repo_commit="a" * 40, content_length=1)
        visit.wfile.write(b"x" if visit.seen.method == "GET" else b"")

    mirror.serve("/org/other/resolve/*", file)
    async with app(**MODEL, rerank_model="org/other") as services:
        passages = [Candidate("", "", "tides")]
        ranking = await services.ranker.rank_passages(
            "tides", passages, keyword=[1], semantic=[None], wait=60
        )
        assert (ranking.scores, ranking.provisional) == ([1], True)
        assert "cross-encoder is still downloading" in ranking.note
        await eventually(lambda: find_model(services.settings.part(ModelSettings), CROSS_ENCODER), 30)


def put_in_cache(home, revision, files):
    """Stores them as another program would, which also points `main` at them."""
    repository = home / "models" / f"models--{SENTENCE_MODEL.default.replace('/', '--')}"
    for name, body in files.items():
        (path := repository / "snapshots" / revision / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body)
    (repository / "refs").mkdir(exist_ok=True)
    (repository / "refs" / "main").write_text(revision)
    return repository / "snapshots" / revision


@pytest.fixture
def genuine():
    """Ask for this before `mirror`, which hides the real cache."""
    return real_files(SENTENCE_MODEL)


def altered(files):
    """The model would still load."""
    return files | {"tokenizer.json": files["tokenizer.json"] + b" "}


def test_the_default_models_are_pinned():
    for kind in (SENTENCE_MODEL, CROSS_ENCODER):
        assert {*kind.needs, kind.weights[0]} <= PINS[kind.default].sha256.keys()


async def test_the_pinned_revision_is_fetched_when_main_has_moved(genuine, mirror, home):
    theirs = put_in_cache(home, "b" * 40, altered(genuine))
    serve_files(mirror, SENTENCE_MODEL.default, altered(genuine), "main", "b" * 40)
    serve_files(mirror, SENTENCE_MODEL.default, genuine, REVISION, REVISION)
    async with app(**DEFAULT) as services:
        assert REVISION in await services.ranker.describe()
    assert (theirs / "tokenizer.json").read_bytes() == altered(genuine)["tokenizer.json"]
    assert (theirs.parents[1] / "refs" / "main").read_text() == "b" * 40


async def test_the_same_files_under_another_revision_need_no_download(genuine, mirror, home):
    put_in_cache(home, "c" * 40, genuine)
    put_in_cache(home, "b" * 40, altered(genuine))
    async with app(**DEFAULT) as services:
        assert "c" * 40 in await services.ranker.describe()
    assert mirror.requests == []


async def test_a_mirror_that_has_only_main_will_do(genuine, mirror):
    serve_files(mirror, SENTENCE_MODEL.default, genuine, "main", "b" * 40)
    async with app(**DEFAULT) as services:
        assert "b" * 40 in await services.ranker.describe()


@pytest.mark.parametrize("revision", [REVISION, "main"])
async def test_a_download_that_fails_its_checksum_is_not_used(genuine, mirror, revision):
    serve_files(
        mirror, SENTENCE_MODEL.default, altered(genuine), revision, revision.replace("main", "b" * 40)
    )
    async with app(**DEFAULT) as services:
        with pytest.raises(Unavailable, match=r"tokenizer.json fails its checksum.*set embedding_model"):
            await services.ranker.describe()
        assert (await services.ranker.rank("tides", ["tides"], wait=60)).semantic == [None]


async def test_a_damaged_file_is_named_and_then_replaced(genuine, mirror, home):
    put_in_cache(home, REVISION, altered(genuine))
    serve_files(mirror, SENTENCE_MODEL.default, genuine, REVISION, REVISION)
    async with app(**DEFAULT | {"model_download": False}) as services:
        with pytest.raises(Unavailable, match=r"tokenizer.json fails its checksum.*semantic.download"):
            await services.ranker.describe()
    async with app(**DEFAULT) as services:
        assert REVISION in await services.ranker.describe()


async def test_a_file_that_changes_after_it_was_found_is_not_loaded(genuine, mirror, home):
    put_in_cache(home, REVISION, genuine)
    async with app(**DEFAULT) as services:
        await services.ranker._embedder.find()
        put_in_cache(home, REVISION, altered(genuine))
        with pytest.raises(Unavailable, match="fails its checksum"):
            await services.ranker.describe()


def test_the_working_folder_cannot_supply_a_default_model(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path(SENTENCE_MODEL.default)).mkdir(parents=True)
    for name in ("tokenizer.json", "model.onnx"):
        (folder / name).touch()
    assert find_model(load_settings(DEFAULT, os.environ).part(ModelSettings)) is None


@pytest.mark.parametrize("private", [False, True])
async def test_the_users_token_is_sent_only_when_the_hub_demands_it(mirror, monkeypatch, private):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    serve_files(
        mirror, "org/model", {"tokenizer.json": b"x", "onnx/model_quantized.onnx": b"y"}, "main", "a" * 40
    )
    for place, page in list(mirror.pages.items()) if private else ():
        mirror.serve(
            place, lambda v, page=page: page(v) if "authorization" in v.seen.headers else v.reply("", 401)
        )
    async with app(**MODEL) as services:
        await services.ranker._embedder.find(wait_for_download=True)
    assert any("hf_secret" in str(each.headers) for each in mirror.requests) == private


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("hang up", "could not be downloaded"),
        ("busy", "answered 503"),
        ("proxy", "ProxyError"),
        ("refused", "refused"),
    ],
)
async def test_a_download_that_cannot_start_is_not_retried(mirror, monkeypatch, fault, said):
    def refuse(visit):
        mirror.requests.append(visit.path)
        visit.reply("", 403)

    mirror.serve(
        "/org/*", lambda v: v.reply("", 503) if fault == "busy" else v.connection.shutdown(socket.SHUT_RDWR)
    )
    if fault == "proxy":
        monkeypatch.setattr(mirror.RequestHandlerClass, "do_CONNECT", refuse)
        monkeypatch.setenv("HTTPS_PROXY", mirror.base)
        monkeypatch.setenv("HF_ENDPOINT", "https://hub.example")
    if fault == "refused":
        with socket.create_server(("127.0.0.1", 0)) as closed:
            monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
    async with app(**MODEL) as services:
        with pytest.raises(Unavailable, match=said):
            await services.ranker.describe()
    assert len(mirror.requests) == (fault != "refused")


@pytest.mark.parametrize("silent_at", ["HEAD", "GET"])
async def test_nobody_waits_for_a_silent_hub_but_a_late_answer_still_counts(mirror, monkeypatch, silent_at):
    command_ended = threading.Event()

    def late(visit):
        if visit.seen.method == silent_at:
            command_ended.wait(100)
        visit.begin(etag=f'"{"b" * 64}"', x_repo_commit="a" * 40, content_length=1)
        visit.wfile.write(b"x" if visit.seen.method == "GET" else b"")

    mirror.serve("/org/*", late)
    environment = {"TROTLINE_EMBEDDING_MODEL": "org/model", "TROTLINE_RERANK_MODEL": "org/other"}
    environment |= {
        "TROTLINE_MODEL_DOWNLOAD": "true",
        "HF_HUB_ETAG_TIMEOUT": "100",
        "HF_HUB_DOWNLOAD_TIMEOUT": "100",
    }
    try:
        done = run_cli("index", mirror.serve("/docs/", article()), env=environment)
    finally:
        command_ended.set()
    assert done.returncode == 0 and "has not answered" in done.stdout + done.stderr
    settings = load_settings({}, os.environ | environment).part(ModelSettings)
    await eventually(lambda: find_model(settings) and find_model(settings, CROSS_ENCODER), 30)
