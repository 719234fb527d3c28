"""The services that reach the web, and what each is handed.

They are half of the product's imports and no list needs them, so `app.py` imports this on first use.
"""

from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from functools import partial

from trotline.browser.browser import Browser, BrowserActor, BrowserSettings
from trotline.cache.cache import Cache
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.guard import AddressGuard
from trotline.fetch.host import FetchSettings, HostFetcher, SharedState
from trotline.fetch.robots import Robots
from trotline.paging.pager import Pager
from trotline.ranking.ranker import Ranker
from trotline.reader.download import Downloader
from trotline.reader.jina import JinaSettings
from trotline.reader.loader import PageLoader
from trotline.reader.pdfs import Pdfs
from trotline.reader.reader import Reader, ReaderSettings
from trotline.research.hybrid import HybridSearch
from trotline.research.language_model import LanguageModel, LanguageModelSettings
from trotline.routes.actor import RouteDependencies, RouteSettings
from trotline.routes.manager import AnyRoute, RouteManager, names_of
from trotline.search.registry import search_routes
from trotline.search.searcher import Searcher, SearchSettings
from trotline.semantic import cross_encoder, encoder
from trotline.semantic.actor import ModelActor
from trotline.semantic.downloads import Downloads
from trotline.semantic.files import CROSS_ENCODER, SENTENCE_MODEL, ModelSettings
from trotline.semantic.models import Embedder, Reranker
from trotline.semantic.warm_up import WarmUp
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders
from trotline.sites.crawler import Crawler
from trotline.sites.index import Index
from trotline.sites.sites import CrawlerKey, Sites
from trotline.sites.unstored import Unstored
from trotline.sites.visiting import SiteDependencies, SiteSettings
from trotline.social.registry import social_routes
from trotline.social.social import Social, SocialSettings
from trotline.workers.pool import PoolActor, Workers, WorkerSettings
from trotline_actors.actor import Actor, Policy
from trotline_actors.family import Family
from trotline_actors.ref import Ref
from trotline_actors.supervisor import Supervisor


def web_services(
    settings: Settings,
    environment: Mapping[str, str],
    tree: Mapping[str, Policy],
    supervisor: Supervisor,
    files: AsyncExitStack,
    cache: Cache,
    workers: Workers,
    pager: Pager,
    guard: AddressGuard,
) -> list[object]:
    """`files` is closed after the actors have stopped."""
    part = settings.part

    def spawn(name: str, actor: Callable[..., Actor], *arguments: object) -> Ref:
        return supervisor.spawn(name, partial(actor, *arguments), tree[name])

    def spawn_route(name: str, actor: Callable[[], Actor]) -> Ref:
        return supervisor.spawn(f"route {name}", actor, tree["route"])

    shared = SharedState(part(FetchSettings), guard)
    hosts = supervisor.spawn_family(
        "fetcher", partial(HostFetcher, shared=shared), tree["fetcher"], settings.max_hosts
    )
    fetcher = Fetcher(hosts, shared)
    browser = Browser(spawn("browser", BrowserActor, part(BrowserSettings), fetcher), part(BrowserSettings))

    models = part(ModelSettings)
    embedder = Embedder(
        spawn("model", ModelActor, SENTENCE_MODEL, encoder.load),
        spawn("model download", Downloads, SENTENCE_MODEL, models),
        models,
    )
    reranker = Reranker(
        spawn("reranker", ModelActor, CROSS_ENCODER, cross_encoder.load),
        spawn("reranker download", Downloads, CROSS_ENCODER, models),
        models,
    )
    ranker = Ranker(
        embedder,
        spawn("model warm-up", WarmUp, embedder.embed),
        reranker,
        spawn("reranker warm-up", WarmUp, lambda _: reranker.load()),
        workers,
    )

    downloader = Downloader(part(JinaSettings), fetcher, workers, browser, settings.max_unpacked_bytes)
    loader = spawn(
        "reader",
        PageLoader,
        downloader,
        cache,
        settings.cache_ttl,
        (guard.policy, settings.reader_base_url),
    )
    # No memory limit, since onnxruntime reserves far more addresses than it uses.
    ocr = spawn("ocr", PoolActor, WorkerSettings(1, settings.ocr_timeout, 0), [], "ocr_timeout")
    pdfs = Pdfs(workers, Workers(ocr, 1), cache, may_cache=settings.cache_ttl > 0)
    robots = Robots(fetcher, cache, workers)
    reader = Reader(part(ReaderSettings), loader, robots, pager, ranker, workers, pdfs)

    index = Index(part(Folders))
    files.push_async_callback(index.aclose)
    for_sites = SiteDependencies(
        part(SiteSettings),
        index,
        fetcher,
        robots,
        workers,
        downloader,
        pdfs,
        ranker,
        Unstored(settings.cache_memory_bytes),
    )
    crawlers: Family[CrawlerKey] = supervisor.spawn_family(
        "crawler", lambda _: Crawler(for_sites), tree["crawler"], settings.max_hosts
    )
    sites = Sites(for_sites, crawlers, pager)

    for_routes = RouteDependencies(part(RouteSettings), fetcher, cache, workers, browser)
    routes = RouteManager(spawn_route, for_routes, environment)
    searcher = Searcher(part(SearchSettings), routes, cache)
    social = Social(part(SocialSettings), routes, fetcher, cache, workers, pager)
    language_model = LanguageModel(part(LanguageModelSettings), fetcher, environment)

    hybrid = HybridSearch(part(SearchSettings), searcher, routes, ranker)
    return [fetcher, browser, ranker, reader, sites, routes, searcher, hybrid, social, language_model]


def check_route_names(disabled: tuple[str, ...]) -> None:
    """A misspelt name would leave on a route that the user believes is off."""
    routes: list[AnyRoute] = [*search_routes(), *social_routes()]
    names = sorted({name for route in routes for name in names_of(route)})
    if unknown := [name for name in disabled if name not in names]:
        problem = f"disabled_routes holds {unknown[0]!r}, which is no route. Remove it, or correct it"
        raise SettingsError(f"{problem}. Valid values: {', '.join(names)}.")
