"""The real models, for tests and benchmarks. They never download them."""

import hashlib
from pathlib import Path

import pytest

from trotline.semantic.files import CROSS_ENCODER, SENTENCE_MODEL, ModelSettings, find_model
from trotline.settings.model import Settings


def with_model(*, rerank: bool = True, multilingual: bool = False) -> dict:
    """The environment under which a server uses the models that are already downloaded."""
    pytest.importorskip("onnxruntime", reason="onnxruntime has no wheel for this system")
    environment = {"TROTLINE_MODEL_DOWNLOAD": "false", "TROTLINE_RERANK_MODEL": "none"}
    environment |= {"TROTLINE_MULTILINGUAL": "true"} if multilingual else {}
    command = f"{'TROTLINE_MULTILINGUAL=true ' * multilingual}python -m trotline.semantic.download"
    for kind in (SENTENCE_MODEL, CROSS_ENCODER) if rerank else (SENTENCE_MODEL,):
        files = find_model(Settings(multilingual=multilingual).part(ModelSettings), kind)
        if files is None:
            pytest.skip(f"the {kind.noun} is absent: run `{command}`")
        environment[f"TROTLINE_{kind.setting.upper()}"] = str(files.tokenizer.parent)
    return environment


def real_files(kind):
    """The bytes of a default model, by their names on the hub."""
    folder = Path(with_model()[f"TROTLINE_{kind.setting.upper()}"])
    return {name: (folder / name).read_bytes() for name in (*kind.needs, kind.weights[0])}


def serve_files(web, model, files, revision, commit):
    """`web` plays Hugging Face for these files. Its handler must take HEAD."""
    web.serve(f"/{model}/*", status=404)
    for name, body in files.items():
        etag = hashlib.sha256(body).hexdigest()

        def file(visit, body=body, etag=etag):
            visit.begin(etag=f'"{etag}"', x_repo_commit=commit, content_length=len(body))
            visit.wfile.write(body if visit.seen.method == "GET" else b"")

        web.serve(f"/{model}/resolve/{revision}/{name}", file)
