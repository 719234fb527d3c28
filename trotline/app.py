"""The one place where the program is put together: every actor, its policy, and what it is handed.

All actors have one supervisor. Each starts on first need, and the last one spawned stops first. Where a
policy's `timeout` is long, callers set the real deadline.
"""

import math
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import trio
from msgspec.structs import replace

from trotline import __version__
from trotline.access.rights import current_rights
from trotline.access.rules import Rules
from trotline.browser.browser import Browser, BrowserActor, BrowserSettings, Renderer
from trotline.browser.find import has_browser
from trotline.builtin import repository
from trotline.builtin.registry import DESCRIPTIONS, Builtins, BuiltinSettings
from trotline.builtin.store import Store
from trotline.cache.actor import CacheActor, CacheSettings
from trotline.cache.cache import Cache
from trotline.cache.tasks import SharedTasks
from trotline.data.pool import SqlSettings, SqlWorkers
from trotline.dispatch import call_log, grants
from trotline.dispatch.access import keep_to_access
from trotline.dispatch.approval import Approval, keep_to_reading
from trotline.dispatch.call_log import CallLog, CallLogActor, LogSettings
from trotline.dispatch.deadline import end_in_time
from trotline.dispatch.dispatcher import Dispatcher, Step
from trotline.dispatch.grants import Grants
from trotline.dispatch.shaper import ResultSettings, Shaper
from trotline.dispatch.steps import explain_bad_arguments, keep_to_budget
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.guard import AddressGuard
from trotline.fetch.host import FetchSettings, HostFetcher, SharedState
from trotline.fetch.robots import Robots
from trotline.fetch.sign_ins import SignIns
from trotline.gateway import pins
from trotline.gateway.child import ChildDependencies, GatewaySettings
from trotline.gateway.entry import ServerFile
from trotline.gateway.gateway import read_servers, server_file_of
from trotline.gateway.owners import Gateways, open_gateways
from trotline.gateway.pins import Pins
from trotline.gateway.spawning import InstanceSettings, Spawner
from trotline.local.allowed import AllowedFolders, FolderSettings
from trotline.paging.pager import Budget, Pager
from trotline.programs.execution import start_interpreter
from trotline.programs.runner import Runner
from trotline.programs.settings import CodeSettings
from trotline.ranking.ranker import Ranker
from trotline.reader.asker import Asker
from trotline.reader.download import Downloader
from trotline.reader.history import History
from trotline.reader.jina import JinaSettings
from trotline.reader.loader import PageLoader
from trotline.reader.parser import Parser
from trotline.reader.pdfs import Pdfs
from trotline.reader.reader import Reader, ReaderSettings
from trotline.reader.viewer import Viewer
from trotline.research.hybrid import HybridSearch
from trotline.research.language_model import LanguageModel, LanguageModelSettings
from trotline.routes.actor import RouteDependencies, RouteSettings
from trotline.routes.manager import RouteManager, check_names
from trotline.search.registry import search_routes
from trotline.search.searcher import Searcher, SearchSettings
from trotline.semantic.actor import ModelActor
from trotline.semantic.cross_encoder import CrossEncoder
from trotline.semantic.downloads import Downloads
from trotline.semantic.encoder import Encoder
from trotline.semantic.files import CROSS_ENCODER, SENTENCE_MODEL, ModelSettings
from trotline.semantic.models import Embedder, Reranker
from trotline.semantic.warm_up import WarmUp
from trotline.settings.model import Settings
from trotline.settings.part import Folders
from trotline.social.registry import social_routes
from trotline.social.social import Social, SocialSettings
from trotline.storage.actor import DatabaseActor
from trotline.storage.database import Database
from trotline.telemetry.export import open_tracing
from trotline.telemetry.tool_metrics import ToolMetrics
from trotline.tools.browsing import LaterOperator
from trotline.tools.catalogue import Catalogue
from trotline.tools.declared import DECLARATIONS, usually_listed
from trotline.tools.declaring import Services
from trotline.tools.logins import Logins
from trotline.tools.monitor import CacheDescription, Monitor
from trotline.tools.opener import Opener
from trotline.tools.research import ResearchServices, ResearchSettings
from trotline.tools.sites import LaterSites
from trotline.tools.social import SocialServices, SocialToolSettings
from trotline.tools.tool_list import ListSettings, ToolList
from trotline.workers.pool import PoolActor, Workers
from trotline.workers.process import WorkerProcess
from trotline.workers.programs import Programs
from trotline_actors.actor import Actor, Policy
from trotline_actors.family import Family
from trotline_actors.ref import Ref
from trotline_actors.supervisor import Supervisor, open_supervisor
from trotline_protocol import apps, skills
from trotline_protocol.admission import Admission
from trotline_protocol.changes import Changes
from trotline_protocol.roots import Roots
from trotline_protocol.server import Server
from trotline_protocol.tasks.runner import TaskLimits, Tasks, open_tasks

if TYPE_CHECKING:
    from trotline.sites.sites import Sites
    from trotline.tools.operator import Operator

_CACHE_SECONDS = 3


class App(Services):
    """The running program. `app[Reader]` gives a service, as a tool's parameter of that type would."""

    def policy(self, **differences: Any) -> Policy:
        when_full = "Try again shortly with fewer calls at once, or raise mailbox_size"
        return replace(Policy(mailbox=self.settings.mailbox_size, when_full=when_full), **differences)

    def spawn(self, name: str, actor: Callable[[], Actor], **policy: Any) -> Ref:
        return self[Supervisor].spawn(name, actor, self.policy(**policy))

    def make_server(self, *, has_one_client: bool = False) -> Server:
        """Roots name folders of this machine, so a client on the network must not choose them."""
        catalogue, admission = self[Catalogue], Admission(self.settings.max_in_flight, self[Workers].excess)
        return Server(
            "trotline",
            __version__,
            catalogue,
            admission,
            changes=self[Changes],
            instructions=catalogue.instructions,
            tasks=self[Tasks],
            input_schema=catalogue.input_schema,
            roots=self[Roots] if has_one_client else None,
            extensions=apps.DECLARED | skills.DECLARED,
        )


@asynccontextmanager
async def open_app(
    settings: Settings,
    environment: Mapping[str, str],
    servers: ServerFile | None = None,
    *,
    long_lived: bool = True,
) -> AsyncIterator[App]:
    """`environment` supplies the keys of outside services. `servers` stands in for the settings' file."""
    servers = servers or read_servers(
        server_file_of(settings), environment, may_be_empty=not settings.servers
    )
    if settings.disabled_routes:
        check_names(settings.disabled_routes, [*search_routes(), *social_routes()])
    app = App(settings)
    async with open_tracing() as tracing, open_supervisor() as supervisor:
        app.add(supervisor, AddressGuard(settings.allow_host, settings.allow_private), Roots())
        rules = Rules(settings.access, settings.listed, cuts_results=bool(settings.max_result_tokens))
        app.add(rules, Changes(rules.permit_resources))
        _add_stores(app, environment)
        _add_workers(app, long_lived)
        _add_fetching(app)
        _add_ranking(app)
        _add_reading(app)
        _add_searching(app, environment)
        try:
            async with _open_children(app, servers, long_lived) as gateways, _open_tasks(app) as tasks:
                app.add(gateways, tasks)
                _add_tools(app, tracing)
                yield app
        finally:
            with trio.CancelScope(shield=True):
                await app[CallLog].flush()


def _add_stores(app: App, environment: Mapping[str, str]) -> None:
    settings, folder, queue = app.settings, app[Folders].folder("data"), 4 * app.settings.mailbox_size
    in_redis = settings.cache_type == "redis"
    calls = Database(folder / "calls.db", call_log.SCHEMA, lock_wait=1)
    # A write that is waited for must not queue behind one that is still collecting its batch.
    log = app.spawn(
        "call log", partial(CallLogActor, calls, settings.call_log_max_bytes), workers=4, mailbox=queue
    )
    cache = app.spawn(
        "cache",
        partial(CacheActor, app[CacheSettings]),
        workers=16 if in_redis else 1,
        mailbox=queue,
        timeout=_CACHE_SECONDS,
    )
    data, pinned, approvals = (
        app.spawn(name, partial(DatabaseActor, Database(folder / f"{name}.db", schema)), mailbox=queue)
        for name, schema in [("data", repository.SCHEMA), ("pins", pins.SCHEMA), ("approvals", grants.SCHEMA)]
    )
    app.add(
        CallLog(log, app[LogSettings]),
        Cache(cache, shares_limits=in_redis),
        Builtins(Store(data), app[BuiltinSettings], Programs(environment), environment),
        Pins(pinned),
        Grants(approvals),
    )


def _add_workers(app: App, long_lived: bool) -> None:
    settings, size = app.settings, app.settings.workers
    start = partial(WorkerProcess.start, settings.parse_memory_bytes, settings.parse_timeout)
    # There is room for every page that the reader may hold, so that no download is wasted.
    spawn = partial(
        app.spawn, workers=size, mailbox=settings.max_in_flight + settings.mailbox_size, timeout=600
    )
    parsing = spawn(
        "workers", partial(PoolActor, partial(start, ["trotline.extract.html.page"])), idle_after=300
    )
    paging = spawn("paging workers", partial(PoolActor, start), idle_after=60)
    interpreters = app.spawn(
        "interpreter",
        partial(PoolActor, partial(start_interpreter, app[CodeSettings])),
        workers=settings.code_programs,
        timeout=3600,
        idle_after=300,
    )
    start_sql = partial(WorkerProcess.start, settings.parse_memory_bytes, app[SqlSettings].job_seconds)
    sql = spawn("sql workers", partial(PoolActor, start_sql), idle_after=60)
    for_paging = Workers(paging, size, settings.parse_timeout)
    for_listing = Workers(
        parsing,
        size,
        settings.site_timeout,
        "site_timeout",
        "listing the folder",
        "Search a folder inside it",
    )
    app.add(
        AllowedFolders(
            app[FolderSettings], app[Rules], for_listing, on_network=long_lived and bool(settings.http)
        ),
        Workers(parsing, size, settings.parse_timeout),
        Pager(app[Cache], for_paging, settings.cursor_ttl, long_lived=long_lived),
        SqlWorkers(sql, app[SqlSettings]),
        Runner(interpreters, app[CodeSettings]),
    )


def _add_fetching(app: App) -> None:
    settings, shared = app.settings, SharedState(app[FetchSettings], app[AddressGuard])
    for_each_host = app.policy(
        workers=settings.per_host_requests,
        timeout=600,
        idle_after=30,
        when_full="Try again shortly, or raise mailbox_size or max_hosts",
    )
    hosts = app[Supervisor].spawn_family(
        "fetcher", partial(HostFetcher, shared=shared), for_each_host, settings.max_hosts
    )
    fetcher = Fetcher(hosts, shared, SignIns(app[Folders]))
    # Each page that is being rendered, and each session, borrows the browser for as long as it lasts.
    browser = app.spawn(
        "browser",
        partial(BrowserActor, app[BrowserSettings], shared),
        workers=settings.browser_pages + settings.browser_sessions + 2,
        timeout=math.inf,
        idle_after=settings.browser_idle,
    )
    renderer = app.spawn(
        "renderer", partial(Renderer, browser, shared), workers=settings.browser_pages, idle_after=60
    )
    app.add(
        shared,
        fetcher,
        fetcher.sign_ins,
        Browser(browser, renderer, app[BrowserSettings]),
        Robots(fetcher, app[Cache], app[Workers]),
    )


def _add_ranking(app: App) -> None:
    models = app[ModelSettings]
    spawn_model = partial(app.spawn, timeout=90, idle_after=app.settings.model_idle)
    embedder = Embedder(
        spawn_model("model", partial(ModelActor, SENTENCE_MODEL, Encoder)),
        app.spawn("model download", partial(Downloads, SENTENCE_MODEL, models), workers=8),
        models,
    )
    reranker = Reranker(
        spawn_model("reranker", partial(ModelActor, CROSS_ENCODER, CrossEncoder)),
        app.spawn("reranker download", partial(Downloads, CROSS_ENCODER, models), workers=8),
        models,
    )
    warm_embedder = app.spawn("model warm-up", partial(WarmUp, embedder.embed))
    warm_reranker = app.spawn("reranker warm-up", partial(WarmUp, lambda _: reranker.load()))
    app.add(Ranker(embedder, warm_embedder, reranker, warm_reranker, app[Workers]))


def _add_reading(app: App) -> None:
    settings, workers, cache = app.settings, app[Workers], app[Cache]
    parser = Parser(workers, cache, settings.max_unpacked_bytes)
    downloader = Downloader(app[JinaSettings], app[Fetcher], workers, app[Browser], parser)
    settings_key = (app[AddressGuard].policy, settings.reader_base_url)
    loader = app.spawn(
        "reader",
        partial(PageLoader, downloader, cache, settings.cache_ttl, settings_key),
        # This is more than one client or one slow host can occupy, so that neither holds up the others.
        workers=settings.max_in_flight + settings.mailbox_size // 4,
        timeout=600,
        idle_after=60,
    )
    # OCR has no memory limit, since onnxruntime reserves far more addresses than it uses.
    start_ocr = partial(WorkerProcess.start, 0, settings.ocr_timeout)
    ocr = app.spawn("ocr", partial(PoolActor, start_ocr), timeout=600, idle_after=60)
    for_ocr = Workers(ocr, 1, settings.ocr_timeout, "ocr_timeout")
    pdfs = Pdfs(workers, for_ocr, cache, may_cache=settings.cache_ttl > 0)
    asker = Asker(workers, app[SqlWorkers], cache, settings.cache_ttl)
    history = History(workers, cache, may_cache=settings.cache_ttl > 0)
    reader = Reader(
        app[ReaderSettings],
        loader,
        app[Robots],
        app[Pager],
        app[Ranker],
        workers,
        pdfs,
        parser,
        asker,
        history,
        app[SignIns],
        app[AllowedFolders],
    )
    app.add(downloader, pdfs, reader, Viewer(workers, app[Browser], pdfs, app[SignIns]))


def _make_sites(app: App) -> "Sites":
    from trotline.sites import schema as sites_schema
    from trotline.sites.crawler import Crawler
    from trotline.sites.folders.folders import FolderIndexes
    from trotline.sites.folders.indexer import FolderIndexer
    from trotline.sites.index import Index
    from trotline.sites.sites import Sites
    from trotline.sites.unstored import Unstored
    from trotline.sites.visiting import SiteDependencies, SiteSettings
    from trotline.sites.web import CrawlerKey, WebIndexes

    settings, path = app.settings, app[Folders].folder("cache") / "sites.db"
    # Each has its own connection, so that a search never waits for a write.
    writer, reader = (
        app.spawn(
            name,
            partial(DatabaseActor, Database(path, sites_schema.SCHEMA)),
            # The database takes them in turn, but their waits for another program's lock then overlap.
            workers=settings.max_in_flight,
            mailbox=4 * (settings.max_in_flight + settings.mailbox_size),
            timeout=600,
        )
        for name in ("index writer", "index reader")
    )
    using = SiteDependencies(
        app[SiteSettings],
        Index(writer, reader),
        app[Fetcher],
        app[Robots],
        app[Workers],
        app[Downloader],
        app[Pdfs],
        app[Ranker],
        Unstored(settings.cache_memory_bytes),
    )
    # Each host that an owner searches has a crawler, which makes vectors until it stops for idleness.
    crawlers: Family[CrawlerKey] = app[Supervisor].spawn_family(
        "crawler",
        lambda _: Crawler(using),
        app.policy(workers=16, timeout=math.inf, idle_after=900),
        settings.max_hosts,
    )
    indexers: Family[int] = app[Supervisor].spawn_family(
        "folder indexer",
        # One more than there are workers keeps them busy while an entry is written.
        lambda _: FolderIndexer(using, app[AllowedFolders], settings.workers + 1),
        app.policy(timeout=math.inf, idle_after=60),
        settings.max_hosts,
    )
    folders = FolderIndexes(app[AllowedFolders], using.index, indexers)
    app.add(using.index)
    return Sites(using, WebIndexes(using, crawlers), folders, app[Pager])


def _make_operator(app: App) -> "Operator":
    from trotline.browsing.session import Session
    from trotline.browsing.sessions import Key, Sessions
    from trotline.browsing.state import Record, Using
    from trotline.tools.operator import Operator

    settings, records = app.settings, dict[Key, Record]()
    using = Using(app[Browser], app[SharedState], app[Workers], app[AllowedFolders], app[SignIns])
    policy = app.policy(mailbox=8, idle_after=settings.browse_idle, when_full="Use another session, or wait")
    actors: Family[Key] = app[Supervisor].spawn_family(
        "browser session", lambda key: Session(using, records[key]), policy, settings.browser_sessions
    )
    # One owner must not take every session.
    most_each = (
        max(settings.browser_sessions // 2, 1) if settings.has_several_owners else settings.browser_sessions
    )
    sessions = Sessions(using, actors, records, settings.browser_sessions, most_each)
    return Operator(sessions, app[Opener], app[Approval])


def _add_searching(app: App, environment: Mapping[str, str]) -> None:
    def spawn_route(name: str, actor: Callable[[], Actor]) -> Ref:
        workers = app.settings.per_host_requests
        return app.spawn(f"route {name}", actor, workers=workers, timeout=600, idle_after=60)

    fetcher, cache, workers = app[Fetcher], app[Cache], app[Workers]
    using = RouteDependencies(app[RouteSettings], fetcher, cache, workers, app[Browser])
    routes = RouteManager(spawn_route, using, environment)
    searcher = Searcher(app[SearchSettings], routes, cache)
    app.add(
        routes,
        searcher,
        HybridSearch(app[SearchSettings], searcher, routes, app[Ranker]),
        Social(app[SocialSettings], routes, fetcher, cache, workers, app[Pager]),
        LanguageModel(app[LanguageModelSettings], fetcher, environment),
    )


def _open_children(app: App, servers: ServerFile, long_lived: bool) -> AbstractAsyncContextManager[Gateways]:
    settings = app.settings
    policy = app.policy(
        workers=4 * settings.max_in_flight,
        mailbox=0,
        timeout=math.inf,  # its client keeps the time, which progress extends
        when_full="Try again shortly, or raise max_in_flight or max_instances",
    )
    dependencies = partial(
        ChildDependencies,
        settings=app[GatewaySettings],
        cache=app[Cache],
        programs=app[Builtins].programs,
        builtin=app[Builtins].service,
        pins=app[Pins],
        guard=app[AddressGuard],
        folders=app[Folders],
        changes=app[Changes],
        roots=app[Roots],
        has_several_owners=settings.has_several_owners,
        is_command=not long_lived,
    )
    spawner = Spawner(app[Supervisor], policy, app[InstanceSettings])
    return open_gateways(servers, DESCRIPTIONS, dependencies, spawner, app[Rules])


def _open_tasks(app: App) -> AbstractAsyncContextManager[Tasks]:
    settings = app.settings
    limits = TaskLimits(settings.task_after, settings.task_ttl, settings.max_tasks, settings.tasks_max_bytes)
    if settings.cache_type != "redis":
        return open_tasks(limits)
    return open_tasks(limits, SharedTasks(app[Cache], private_results=settings.redis_private_results))


def _add_tools(app: App, tracing: list[Step]) -> None:
    rules, usual = app[Rules], usually_listed(app.settings.tools, has_browser(app.settings.browser_path))
    tool_list = ToolList(usual, app[Gateways], app[ListSettings])
    shaper = Shaper(
        app[Pager],
        app[SqlWorkers],
        app[ResultSettings],
        lambda: tool_list.tool_for_cursors(current_rights.get() or rules.unlimited),
    )
    searcher, workers = app[Searcher], app[Workers]
    approval = Approval(app.settings.confirm, app[Grants])
    app.add(metrics := ToolMetrics())
    dispatcher = Dispatcher(
        [
            *tracing,
            *([metrics.count] if app.settings.http else []),
            app[CallLog].record,
            partial(keep_to_access, rules),
            keep_to_reading,
            approval.require,
            end_in_time,
            app[CallLog].record_start,
            partial(keep_to_budget, shaper),
            partial(explain_bad_arguments, workers),
        ]
    )
    app.add(tool_list, shaper, approval, dispatcher, Logins(app[Changes]))
    app.add(
        LaterSites("trotline.sites.sites", partial(_make_sites, app)),
        LaterOperator("trotline.tools.operator", partial(_make_operator, app)),
        Catalogue(DECLARATIONS, app),
        Opener(app[Reader], app[Social], app[AllowedFolders], app[Budget]),
        SocialServices(app[Social], searcher, workers, app[SocialToolSettings]),
        ResearchServices(
            searcher, app[Reader], app[Ranker], workers, app[LanguageModel], app[ResearchSettings]
        ),
        Monitor(
            app[Supervisor], searcher, app[RouteManager], app[Browser], app[Cache], app[CacheDescription]
        ),
    )
