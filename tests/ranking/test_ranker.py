"""The ranker, with the real model in its real worker."""

import psutil
import pytest
import trio

from tests.support.app import app
from tests.support.client import eventually, serve
from tests.support.model import with_model
from trotline.failures import Unavailable
from trotline.ranking.languages import is_foreign
from trotline.semantic.encoder import Encoder
from trotline.semantic.files import ModelSettings, find_model
from trotline.settings.model import Settings

TEXTS = ["Bake the loaf for an hour.", "A physician treats sick people.", "Trains leave at noon."]


def model_workers():
    workers = [each for each in psutil.Process().children() if each.status() != psutil.STATUS_ZOMBIE]
    return [each for each in workers if each.cmdline()[-2:] == ["0", "60"]]


async def test_meaning_counts_and_the_worker_outlives_its_callers_but_not_its_idleness():
    async with app(with_model(), model_idle=1.5) as services:
        rank = services.ranker.rank
        early = await rank("trains", TEXTS, wait=0.001)
        assert (early.scores, early.provisional) == ([0, 0, 1], True)
        assert "keywords alone" in early.note
        assert "for English" in await services.ranker.describe()
        [worker] = model_workers()

        found = await rank("doctor", [*TEXTS, "", "\ud800"], wait=60)
        assert (found.scores[:3], found.keyword, found.note) == ([0, 1, 0], [0] * 5, "")
        alike = ["A physician treats sick people.", "A nurse treats sick people.", TEXTS[0]]
        plain, lifted = [await rank("physician", alike, wait=60, smoothed=each) for each in (False, True)]
        assert 0 < plain.scores[1] < lifted.scores[1] < lifted.scores[0] == 1
        short = await rank("trains", TEXTS, shortlist=1, wait=60)
        assert [cosine is None for cosine in short.semantic] == [True, True, False]
        german = await rank("Wann fährt der Zug?", ["Das Brot ist in dem Ofen.", "Die Züge fahren um acht."])
        assert (german.scores, german.semantic) == ([0, 1], [None, None])
        assert "only English" in german.note

        cut = await rank("doctor", [f"{n} {TEXTS[1] * 30}" for n in range(2000)], wait=0.2)
        assert cut.provisional and None in cut.semantic
        assert not (await rank("doctor", TEXTS, wait=60)).note
        assert model_workers() == [worker]

        worker.kill()
        await eventually(lambda: not model_workers())
        await trio.sleep(0.05)
        assert (await rank("doctor", TEXTS, wait=60)).scores == [0, 1, 0]
        await eventually(lambda: not model_workers())


async def test_preparing_loads_the_model_and_leaves_no_task_behind():
    def system_tasks():
        return set(trio.lowlevel.current_root_task().child_nurseries[-1].child_tasks)

    async with app(with_model()) as services:
        before = system_tasks()
        await services.ranker.prepare()
        assert system_tasks() == before
        await eventually(model_workers)
    assert not model_workers()


async def test_texts_that_a_query_had_no_time_for_are_embedded_for_the_next():
    texts = [f"Tool {n} converts a file." for n in range(200)]
    async with app(with_model()) as services:

        def asks():
            [model] = (each for each in services.supervisor.snapshots() if each.name == "model")
            return model.counts.replied

        assert (await services.ranker.rank("convert", texts, wait=0.001)).provisional
        await eventually(lambda: asks() >= 2)  # the load, and then a slice of the texts
        assert None not in (await services.ranker.rank("convert", texts, wait=60)).semantic


def test_a_text_is_embedded_once():
    folder = with_model()["TROTLINE_EMBEDDING_MODEL"]
    encoder = Encoder(*map(str, find_model(Settings(embedding_model=folder).part(ModelSettings))[:2]))
    first = encoder.vectors(TEXTS, 60)
    again = encoder.vectors(["Something new.", *reversed(TEXTS)], 60)
    assert all(old is new for old, new in zip(first, again[:0:-1], strict=True))


@pytest.mark.parametrize(
    ("model", "why"),
    [
        ("org/absent", "model_download is off"),
        ("./absent", "holds no sentence model"),
        ("", "cannot be loaded"),
    ],
)
async def test_without_a_usable_model_keywords_rank_and_say_why(model, why, tmp_path):
    pytest.importorskip("onnxruntime", reason="onnxruntime has no wheel for this system")
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    async with app(embedding_model=model or str(tmp_path)) as services:
        ranking = await services.ranker.rank("train", TEXTS, wait=60)
        with pytest.raises(Unavailable, match=why):
            await services.ranker.describe()
    assert (ranking.scores, ranking.provisional) == ([0, 0, 1], False)
    assert why in ranking.note


async def test_a_read_finds_a_paraphrase_and_admits_to_finding_nothing(web):
    facts = [
        "Parcels reach most addresses within three working days, and the courier rings ahead.",
        "If you are unhappy with a purchase, we refund the full price within thirty days.",
        "Our workshop opened in 1962 beside the river, and four families still work there.",
    ]
    url = web.serve("/shop", "<title>Shop</title><article>" + "".join(f"<p>{fact}</p>" for fact in facts))
    async with serve("--allow-private", env=with_model()) as client:
        with trio.fail_after(60):
            while "in time" in (text := await client.text("read_url", url=url, query="get my money back")):
                pass
        assert facts[1] in text and facts[2] not in text and "Warning" not in text
        assert "Nothing matches" in await client.text("read_url", url=url, query="quantum chromodynamics")


def test_one_stray_word_does_not_make_a_query_foreign():
    assert not any(
        map(is_foreign, ["MIT licence", "Los Angeles weather", "café prices", "a la carte", "", "2 + 2"])
    )
    assert all(map(is_foreign, ["Wer ist der Kanzler?", "python 异步编程", "погода", "où est la gare"]))
