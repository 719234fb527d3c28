"""The multilingual models: choosing them, converting them, and searching across languages."""

import math
from pathlib import Path

import pytest

from tests.research.test_ai_search import QUESTION, searxng
from tests.sites.test_search_site import ask
from tests.support.app import app
from tests.support.client import eventually, serve
from tests.support.model import with_model
from tests.support.tiny_models import HEADS, make_roberta
from trotline.ranking.gap import language_gap
from trotline.semantic.cross_encoder import CrossEncoder
from trotline.semantic.encoder import Encoder
from trotline.semantic.files import CROSS_ENCODER, SENTENCE_MODEL, ModelSettings
from trotline.semantic.inputs import Excerpt, Question
from trotline.semantic.pins import PINS
from trotline.settings.model import Settings

ENGLISH = [
    "The harbour was built in 1850, and it is the oldest on this coast. A man who was in the war runs it.",
    "Bread is baked for an hour in the oven of the galley, and the cook sets the oven with set_timer.",
    "The tides in the bay reach a height of 16 metres, which is more than in any other place.",
]
GERMAN = [
    "Der Hafen wurde 1850 gebaut und ist der älteste an der Küste.",
    "Die Flut ist in der Bucht sehr hoch.",
]
CHINESE = ["这个港口建于一八五零年，是海岸上最古老的港口。"]
ASKED = "Wie hoch war die Flut in der Bucht?"
PAGE = "<title>Notes</title><main>" + "".join(f"<h2>{n}</h2><p>{text}</p>" for n, text in enumerate(ENGLISH))
MEANINGS = ["tides flut", "bay bucht", "bread brot", "oven ofen", "harbour hafen", "coast küste"]


def own_engine(web, pages):
    """On a busy machine, other engines would be asked too. Any such request ends at `web`."""
    only_here = web.as_proxy | {"NO_PROXY": "127.0.0.1", "TROTLINE_HEDGE_AFTER": "600"}
    return searxng(web, pages) | only_here


def files_in(folder):
    return str(Path(folder, "tokenizer.json")), str(Path(folder, "model.safetensors"))


def test_one_setting_chooses_both_pinned_models_but_a_named_one_stays():
    def names(**given):
        settings = Settings(multilingual=True, **given).part(ModelSettings)
        return [settings.name_of(kind) for kind in (SENTENCE_MODEL, CROSS_ENCODER)]

    for name, kind in zip(names(), (SENTENCE_MODEL, CROSS_ENCODER), strict=True):
        assert name != kind.default and PINS[name].sha256.keys() == {*kind.files_with("model.safetensors")}
    assert names(rerank_model="org/own") == [SENTENCE_MODEL.multilingual, "org/own"]
    assert names(embedding_model="none") == ["none", "none"]


def test_a_converted_roberta_agrees_with_its_definition(tmp_path):
    weights = make_roberta(tmp_path / "tiny", ["a", "b", "c"], layers=2)
    import numpy as np

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normal(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def states(ids):
        rows = {"word": ids, "position": np.arange(len(ids)) + 2, "token_type": 0}
        x = sum(weights[f"roberta.embeddings.{name}_embeddings.weight"][at] for name, at in rows.items())
        x = normal(x, "roberta.embeddings")
        for layer in ("roberta.encoder.layer.0", "roberta.encoder.layer.1"):
            parts = (dense(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
            q, k, v = (np.array(np.split(each, HEADS, axis=1)) for each in parts)
            shares = np.exp(q @ k.transpose(0, 2, 1) / math.sqrt(q.shape[-1]))
            attended = np.hstack(shares / shares.sum(-1, keepdims=True) @ v)
            x = normal(x + dense(attended, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = dense(x, f"{layer}.intermediate.dense")
            wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
            x = normal(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        return x

    texts, files = {"b": [5], "c b a c c b": [6, 5, 4, 6, 6, 5]}, files_in(tmp_path / "tiny")
    firsts = np.array([states([0, 4, 2, 2, *ids, 2])[0] for ids in texts.values()])
    expected = dense(np.tanh(dense(firsts, "classifier.dense")), "classifier.out_proj").ravel()
    logits = CrossEncoder(*files).logits(Question("a", ""), [Excerpt("", text) for text in texts], 60)
    assert logits == pytest.approx(expected, abs=0.02)
    # The shorter text is padded, as they are in one batch.
    for vector, ids in zip(Encoder(*files).vectors([*texts], 60), texts.values(), strict=True):
        mean = states([0, *ids, 2]).mean(0)
        assert vector @ mean / np.linalg.norm(mean) > 0.999


@pytest.mark.parametrize(
    ("question", "texts", "expected"),
    [
        (ASKED, ENGLISH, ("German", "English", False)),
        ("Wie benutze ich set_timer im Ofen?", ENGLISH, ("German", "English", True)),
        ("Quelle est la hauteur des marées ?", ENGLISH, ("French", "English", False)),
        ("海湾的潮汐有多高", ENGLISH, None),
        ("海湾的潮汐有多少米", ENGLISH, ("Chinese or Japanese", "English", False)),
        ("Какой высоты приливы в заливе?", ENGLISH, ("Cyrillic script", "English", False)),
        ("How high are the tides?", GERMAN, ("English", "German", False)),
        ("How high are the tides?", CHINESE, ("English", "Chinese or Japanese", False)),
        ("How high are the tides?", ENGLISH, None),
        (ASKED, GERMAN, None),
        (ASKED, [*ENGLISH, *GERMAN], None),
        (ASKED, ["x = tides(bay)", "12 14 16"], None),
        (ASKED, [], None),
        ("港口是什么时候建的", CHINESE, None),
        ("Der Ring des Nibelungen und die Walküre", ENGLISH, None),
        ("Who wrote Der Ring des Nibelungen?", ENGLISH, None),
        ('meaning of "Wer ist der Mann im Mond?"', ENGLISH, None),
        ("How is 北京大学 pronounced in the north?", ENGLISH, None),
        ("font style as a string, e.g. italic", ENGLISH, None),
        ("MIT DES licence die error", ENGLISH, None),
        ("北京大学", ENGLISH, None),
        ("Лев Николаевич Толстой", ENGLISH, None),
        ("os.path.join", GERMAN, None),
        ("how to use asyncio", GERMAN, None),
        ("for in loop", CHINESE, None),
        ("?", ENGLISH, None),
    ],
)
def test_only_a_plain_difference_of_language_is_a_gap(question, texts, expected):
    assert language_gap(question, texts) == expected


@pytest.mark.parametrize("has_models", [False, True])
async def test_without_the_models_each_tool_gives_a_note_and_no_chance_matches(web, has_models):
    web.serve("/", PAGE)
    async with serve(env=own_engine(web, {"notes": PAGE}) | (with_model() if has_models else {})) as client:
        web.serve(
            "/search", {"results": [{"url": f"{web.base}/notes", "title": f"{ASKED} 海湾的潮汐有多少米"}]}
        )
        for query, language in ((ASKED, "German"), ("海湾的潮汐有多少米", "Chinese")):
            site = await client.json("search_site", url=web.base, query=query)
            research = await client.json("ai_search", query=query)
            page = await client.text("read_url", url=web.base, query=query)
            for said in (site["notes"][0], research["notes"][0], page):
                assert f"query is in {language}" in said and "multilingual setting" in said
            assert not (
                site["results"] or research["citations"] or research["answered"] or "Matches:" in page
            )

        named = await client.json("search_site", url=web.base, query="Wie benutze ich set_timer im Ofen?")
        assert "set_timer" in named["results"][0]["text"] and "only the names" in named["notes"][0]
        assert "multilingual" not in await client.text(
            "search_site", url=web.base, query="How high are the tides?"
        )


async def test_a_site_is_searched_by_passage_and_never_with_another_models_vectors(web, tmp_path):
    web.serve("/", PAGE)
    for name, meanings in {"one": MEANINGS[::-1], "other": MEANINGS}.items():
        make_roberta(tmp_path / name, meanings, layers=0)
    for name, multilingual in (("one", False), ("one", True), ("other", True)):
        models = {"embedding_model": str(tmp_path / name), "rerank_model": "none"}
        async with app(**models, multilingual=multilingual, allow_private=True) as services:
            await services.ranker.describe()
            if multilingual:
                early = await ask(services, url=web.base, query=ASKED)
                assert not early["results"] and "ask again" in early["notes"][0]
            await services.sites.update("", web.base, 10)
            for query, word in (
                (ASKED, "tides"),
                ("Wie lange ist das Brot im Ofen?", "Bread"),
            ) * multilingual:
                found = await ask(services, url=web.base, query=query)
                assert word in found["results"][0]["text"] and "notes" not in found


async def test_a_site_search_says_when_the_sentence_model_was_late(web, monkeypatch):
    web.serve("/", PAGE)
    async with app(with_model(rerank=False), allow_private=True) as services:
        for seconds in (0, 100):
            monkeypatch.setattr("trotline.sites.finding._MODEL_SECONDS", seconds)
            found = await ask(services, url=web.base, query="tides")
            assert found["results"] and ("keywords alone" in str(found.get("notes"))) == (not seconds)


async def test_ai_search_loads_both_models_while_it_searches(web):
    """Otherwise the first answer of a server may be judged without the cross-encoder."""
    env = own_engine(web, {"gone": lambda visit: visit.reply("", 404)}) | with_model()
    async with app(env) as services:
        await ask(services, tool="ai_search", query=QUESTION)  # It has no passage to rank.
        assert web.seen("/gone")

        def loaded():
            return {each.name for each in services.supervisor.snapshots() if each.counts.replied}

        await eventually(lambda: {"model", "reranker"} <= loaded(), 60)


def test_the_real_models_agree_with_the_reference_implementation():
    """The expected figures are those of transformers 5.17 on PyTorch, with 32-bit weights."""
    models, question = with_model(multilingual=True), "Wie viele Menschen leben in Berlin?"
    texts = ["Bake the loaf for an hour.", "柏林有三百五十万居民。"]
    excerpts = [Excerpt("", text) for text in texts]
    logits = CrossEncoder(*files_in(models["TROTLINE_RERANK_MODEL"])).logits(
        Question(question, ""), excerpts, 60
    )
    assert logits == pytest.approx([-8.21, 9.53], abs=0.5)
    asked, *others = Encoder(*files_in(models["TROTLINE_EMBEDDING_MODEL"])).vectors([question, *texts], 60)
    assert [asked @ each for each in others] == pytest.approx([0.075, 0.753], abs=0.03)


async def test_with_the_real_models_each_tool_answers_across_languages_or_finds_nothing(web):
    web.serve("/", PAGE)
    unrelated = "Welche Stimmung hat eine Ukulele?"
    async with app(own_engine(web, {"notes": PAGE}) | with_model(multilingual=True)) as services:
        await services.sites.update("", web.base, 10)
        for query, is_there in ((ASKED, True), ("海湾的潮汐有多少米", True), (unrelated, False)):
            web.serve("/search", {"results": [{"url": f"{web.base}/notes", "title": query}]})
            site = await ask(services, url=web.base, query=query)
            assert ["16 metres" in each["text"] for each in site["results"][:1]] == [True] * is_there
            research = await ask(services, tool="ai_search", query=query)
            assert research["answered"] is ("16 metres" in research["answer"]) is is_there
            page = str(await ask(services, tool="read_url", url=web.base, query=query))
            assert ("Matches:" in page) is is_there and "multilingual" not in page
