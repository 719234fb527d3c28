"""A catalogue is embedded once, in the background, and its vectors outlast the server."""

import os
import shutil

import pytest
import trio

from tests.support.app import app
from tests.support.model import with_model
from trotline.semantic.files import ModelFiles, ModelSettings, find_model
from trotline.semantic.stored_vectors import StoredVectors

TEXTS = ["A physician treats sick people.", *(f"Tool {n} converts a file." for n in range(40))]


def store_of(services):
    return StoredVectors(services.cache, find_model(services.settings.part(ModelSettings)))


async def test_the_first_query_uses_keywords_and_later_ones_the_stored_vectors(tmp_path):
    async with app(with_model(), home=str(tmp_path)) as services:
        first = await services.ranker.rank_catalogue("file 7", TEXTS, services.cache, wait=60)
        assert first.provisional and "keywords alone" in first.note and "later query" in first.note
        assert (first.scores.index(1), set(first.semantic)) == (8, {None})
        with trio.fail_after(60):
            while not all((await store_of(services).read(TEXTS)).values()):  # noqa: ASYNC110
                await trio.sleep(0.02)
        # Only a ranking from the store can take this tool for the physician.
        stored = await store_of(services).read(TEXTS)
        await store_of(services).write({TEXTS[5]: stored[TEXTS[0]]})

    async with app(with_model(), home=str(tmp_path)) as services:

        async def rank(texts, **options):
            return await services.ranker.rank_catalogue("doctor", texts, services.cache, wait=60, **options)

        later = await rank([*TEXTS, "One new text is worth the wait."])
        assert (later.note, [n for n, score in enumerate(later.scores) if score > 0.9]) == ("", [0, 5])

        grown = [*TEXTS, *(f"Tool {n} sends mail." for n in range(30))]
        partly = await rank(grown)
        assert partly.provisional and partly.scores[0] == 1
        assert partly.note.startswith("Only 57 of 71 texts")
        assert not (await rank(grown)).note
        assert not (await rank([f"Tool {n} draws." for n in range(30)], patient=True)).note


async def test_no_vectors_are_promised_by_a_cache_that_ends_with_the_command():
    async with app(with_model(), cache_type="memory") as services:
        assert not (await services.ranker.rank_catalogue("doctor", TEXTS, services.cache, wait=60)).note


async def test_a_replaced_model_is_not_given_the_vectors_of_the_loaded_one(tmp_path):
    folder = shutil.copytree(with_model()["TROTLINE_EMBEDDING_MODEL"], tmp_path / "model")
    async with app(with_model(), embedding_model=str(folder), home=str(tmp_path)) as services:

        async def best():
            ranking = await services.ranker.rank_catalogue("doctor", TEXTS[:9], services.cache, wait=60)
            assert not ranking.note
            return ranking.scores.index(1)

        # This stands for another model: it takes a tool for the physician.
        [physician] = await services.ranker.embed(TEXTS[:1])
        await store_of(services).write({TEXTS[5]: physician, TEXTS[0]: bytes(len(physician))})
        assert await best() == 5
        os.utime(find_model(services.settings.part(ModelSettings)).weights, (0, 0))
        assert await best() == 0


@pytest.mark.parametrize(("model", "why"), [("none", "turned off"), ("org/absent", "model_download")])
async def test_no_vectors_are_promised_without_a_model(model, why):
    pytest.importorskip("onnxruntime", reason="onnxruntime has no wheel for this system")
    async with app(embedding_model=model) as services:
        ranking = await services.ranker.rank_catalogue("file", TEXTS, services.cache, wait=60)
    assert why in ranking.note and not ranking.provisional


async def test_the_store_is_bounded_and_belongs_to_one_model(tmp_path):
    files = ModelFiles(tmp_path / "tokenizer.json", tmp_path / "model.onnx")
    files.weights.write_bytes(b"one model")
    async with app() as services:
        store = StoredVectors(services.cache, files)
        await store.write({"old": b"1", "\ud800": b"2"})
        await store.write({"old": b"", "new": b""})
        assert await store.read(["old", "new", "other"]) == {"old": b"1", "new": b""}
        many = dict.fromkeys(map(str, range(5000)), b"3")
        await store.write(many)
        assert await store.read(["old", *many]) == many
        os.utime(files.weights, (0, 0))
        await store.write({"1": b"made before the change"})
        assert await StoredVectors(services.cache, files).read(["1"]) == {}
        files.weights.unlink()
        assert await StoredVectors(services.cache, files).read(["1"]) == {}
