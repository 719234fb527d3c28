"""Checks the server's own parts: the cache, the browser and the models."""

from functools import partial

from trotline.app import App
from trotline.browser.browser import Browser
from trotline.cache.cache import Cache
from trotline.cli.checks.finding import Check, Finding, not_set_up, timed
from trotline.cli.checks.report import Report
from trotline.ranking.ranker import Ranker
from trotline.research.language_model import LanguageModel
from trotline.semantic.files import CROSS_ENCODER, SENTENCE_MODEL

_DOWNLOAD_SECONDS = 600


async def own_checks(app: App, report: Report | None) -> list[Check]:
    return [
        Check({"cache"}, partial(_cache, app)),
        Check({"browser"}, partial(_browser, app)),
        Check({"sentence-model", "model"}, partial(_sentence_model, app)),
        Check({"cross-encoder", "model"}, partial(_cross_encoder, app)),
        Check({"language-model", "model"}, partial(_language_model, app)),
    ]


async def _cache(app: App) -> Finding:
    status = await app[Cache].status()
    if status.problem:
        return Finding(
            "cache", "error", False, detail=status.problem, remedy="Check the disk, or set TROTLINE_HOME"
        )
    return Finding("cache", "ok", True, detail=f"{app.settings.cache_type}, {status.usage.entries} entries")


async def _browser(app: App) -> Finding:
    finding = await timed("browser", app[Browser].version)
    finding.detail = finding.detail.removeprefix("this page needs a browser, and ")
    if finding.outcome == "needs_browser" and app.settings.browser_path in ("", "none"):
        finding.outcome, finding.ok = "off", None
    return finding


async def _sentence_model(app: App) -> Finding:
    if app.settings.embedding_model == "none":
        return not_set_up(
            "sentence-model", "ranking is by keywords", "Set embedding_model to rank by meaning"
        )
    return await timed("sentence-model", app[Ranker].describe, limit=_DOWNLOAD_SECONDS)


async def _cross_encoder(app: App) -> Finding:
    for setting in (SENTENCE_MODEL.setting, CROSS_ENCODER.setting):
        if getattr(app.settings, setting) == "none":
            return not_set_up("cross-encoder", "passages are not reranked", f"Set {setting} to rerank them")
    return await timed("cross-encoder", app[Ranker].describe_reranker, limit=_DOWNLOAD_SECONDS)


async def _language_model(app: App) -> Finding:
    model = app[LanguageModel]

    async def ask() -> str:
        await model.complete("Answer in one word.", "Say OK.", max_tokens=200)
        return f"{model.model}, through {model.provider}'s API"

    if not model.model:
        return not_set_up("language-model", "answers are quotations", "Set llm_model for written ones")
    return await timed("language-model", ask)
