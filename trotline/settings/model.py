"""Every setting, once. Its variable is `TROTLINE_` and its name in capitals."""

import os
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta

from trotline.settings.part import Part

P = TypeVar("P", bound=Part)
MIB = 1 << 20
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_RERANK_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"

Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Bytes = Annotated[int, Meta(ge=1024)]
Seconds = Annotated[float, Meta(gt=0, le=31_536_000)]
BaseUrl = Annotated[str, Meta(pattern=r"^$|^https?://[^\s/?#]+[^\s?#]*$", examples=["http://localhost:8080"])]
Names = tuple[str, ...]
Confirm = Literal["auto", "none", "destructive", "writes"]


def about(description: str, *other_variables: str) -> Meta:
    """Describe a setting. Other variables are read, in order, when ours is not set."""
    return Meta(description=description, extra={"variables": other_variables})


class SettingsError(Exception):
    """A setting is wrong, so we cannot start."""


Patterns = tuple[Annotated[str, Meta(min_length=1)], ...]


class Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What a token, a scope or a group may use of a network server."""

    allow: Patterns | None = None
    deny: Patterns = ()
    read_only: bool = False
    listed: Patterns = ()
    folders: tuple[Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+$")], ...] = ()
    sign_ins: Patterns | None = None
    metrics: bool = False


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    tools: Annotated[Literal["core", "sparse", "all"], about("Which tools are listed. All can be called")] = (
        "core"
    )
    listed: Annotated[Names, about("Further tools to list, such as `files__read_*`")] = ()
    home: Annotated[str, about("One folder for all stored state, in place of the system's usual ones")] = ""
    config: Annotated[str, about("The file of settings, in place of `config.toml` in the usual folder")] = ""
    log_level: Annotated[Literal["debug", "info", "warning", "error"], about("What to log on stderr")] = (
        "warning"
    )
    log_format: Annotated[
        Literal["auto", "text", "json"], about("`auto` is JSON with `--http`, else text")
    ] = "auto"

    allow_host: Annotated[
        Names, about("Non-public hosts, `HOST:PORT` pairs or CIDR ranges that may be read")
    ] = ()
    allow_private: Annotated[bool, about("Let every non-public address be read")] = False
    allow_folder: Annotated[
        Names, about("Folders whose files may be read and searched. A variable parts them as `PATH` does")
    ] = ()

    servers: Annotated[
        str, about("A file of your other MCP servers, in place of `servers.json` beside `config.toml`")
    ] = ""
    server_timeout: Annotated[Seconds, about("Seconds that one of them may go without progress")] = 55
    server_max_time: Annotated[Seconds, about("Seconds that one call to them may take, progress or not")] = (
        3600
    )
    server_idle: Annotated[
        float, Meta(ge=0, le=31_536_000), about("Seconds without work after which one stops; 0 for never")
    ] = 0
    instance_idle: Annotated[
        Seconds, about("The same for a token's own instance of one, where `server_idle` is 0")
    ] = 1800
    max_instances: Annotated[Count, about("Tokens that have their own instance of one of them at once")] = 16
    discovery_wait: Annotated[Seconds, about("Seconds that discovery waits for a server's first start")] = 5
    tool_names_tokens: Annotated[
        int,
        Meta(ge=0, le=100_000),
        about("The budget for their tools' names in `mcp_discover`'s description"),
    ] = 1000
    confirm: Annotated[Confirm, about("Which of their tools need your approval")] = "auto"
    pin_tools: Annotated[bool, about("Withhold a tool that has changed, until `trotline trust`")] = False
    max_result_tokens: Annotated[
        int, Meta(ge=0, le=1_000_000), about("Cut every result to this, with a cursor; 0 for no limit")
    ] = 0
    call_timeout: Annotated[
        float,
        Meta(ge=0, le=31_536_000),
        about("Seconds after which any call ends, before its client gives up; 0 for no limit"),
    ] = 0
    call_log: Annotated[bool, about("Record each tool call on this machine, for `trotline log`")] = True
    call_log_arguments: Annotated[bool, about("Record the arguments too, which may hold secrets")] = False
    call_log_max_bytes: Annotated[Bytes, about("The size of that log. The oldest calls make way")] = 16 * MIB
    allow_shell: Annotated[bool, about("Let screen, tmux and patterns run programs")] = False

    http: Annotated[
        str, about("`HOST:PORT` on which `serve` listens, in place of standard input and output")
    ] = ""
    token: Annotated[str, about("The secret that network clients must send")] = ""
    tokens: Annotated[dict[str, str], about("Several secrets, by name")] = {}
    oauth_issuer: Annotated[BaseUrl, about("The OAuth issuer whose access tokens are accepted")] = ""
    oauth_audience: Annotated[BaseUrl, about("This server's public URL, which those tokens must name")] = ""
    oauth_groups_claim: Annotated[str, about("The claim that lists a subject's groups")] = "groups"
    public_url: Annotated[
        BaseUrl, about("Where browsers reach this server, for logins. Unset, `oauth_audience` or loopback")
    ] = ""
    require_token: Annotated[
        bool | None,
        about(
            "With no token set: true refuses to listen, false serves loopback with none, and unset makes one",
            "JIRO_AUTH_ENABLED",
            "JIRO_AUTH__ENABLED",
        ),
    ] = None
    allow_anonymous: Annotated[bool, about("With no token set, serve anyone who can connect")] = False
    rate_limit: Annotated[int, Meta(ge=0), about("Requests a minute for each token; 0 for no limit")] = 0
    token_rate_limits: Annotated[
        dict[str, Annotated[int, Meta(ge=0)]], about("The same, for tokens by name")
    ] = {}
    access: Annotated[dict[str, Rule], about("What each token, `scope:NAME` or `group:NAME` may use")] = {}
    host_names: Annotated[Names, about("Names that clients may send as `Host`")] = ()
    origins: Annotated[Names, about("Web origins whose pages may call the server")] = ()
    tls_cert: Annotated[str, about("A PEM file of certificates, which turns on TLS")] = ""
    tls_key: Annotated[str, about("Its private key, if that is in another file")] = ""
    max_connections: Annotated[Count, about("Network connections at once")] = 10_000
    max_sessions: Annotated[Count, about("HTTP sessions at once, for each token")] = 10_000
    session_idle: Annotated[Seconds, about("Seconds after which an unused HTTP session ends")] = 3600
    keep_alive: Annotated[Seconds, about("Seconds between keep-alives on a stream or a WebSocket")] = 15
    client_timeout: Annotated[
        Seconds, about("Seconds for a client to send a request, or to read from us")
    ] = 20
    drain_timeout: Annotated[Seconds, about("Seconds that network requests in flight get after SIGTERM")] = 8
    redis_url: Annotated[
        str,
        Meta(pattern=r"^(?:rediss?|unix)://", examples=["redis://host:6379/0"]),
        about("The Redis that replicas share", "REDIS_URL", "JIRO_CACHE__URL", "JIRO_CACHE_URL"),
    ] = "redis://localhost:6379/0"

    redis_private_results: Annotated[
        bool,
        about("Keep other servers' cut results and private pages' cursors in Redis, for any replica"),
    ] = False
    searxng_url: Annotated[BaseUrl, about("Your own SearXNG, which is asked first", "SEARXNG_URL")] = ""
    wikimedia_contact: Annotated[
        str,
        about(
            "Your email address or website, sent only with Wikipedia searches, for a higher rate limit",
            "WIKIMEDIA_CONTACT",
        ),
    ] = ""
    disabled_routes: Annotated[Names, about("Routes that are never sent anything")] = ()
    search_timeout: Annotated[Seconds, about("Seconds for one search, over all its routes")] = 25
    route_timeout: Annotated[Seconds, about("Seconds for one route to answer")] = 10
    hedge_after: Annotated[Seconds, about("Seconds before the next route is asked as well as a slow one")] = 3

    read_timeout: Annotated[
        float, Meta(ge=1, le=180), about("Seconds for one read", "READER_TIMEOUT_SECONDS")
    ] = 30
    max_tokens: Annotated[
        int, Meta(ge=500, le=50_000), about("The budget of a read that names none", "READER_MAX_TOKENS")
    ] = 8000

    cursor_ttl: Annotated[Seconds, about("Seconds for which the rest of a cut result can be asked for")] = (
        3600
    )
    browser_path: Annotated[
        str, about("Chromium, Chrome or Edge, if it is not found by itself; `none` for no browser")
    ] = ""
    browser_pages: Annotated[Count, about("Pages that the browser renders at once")] = 4
    browser_sessions: Annotated[Count, about("Sessions of `browse` that may be open at once")] = 8
    browse_idle: Annotated[Seconds, about("Seconds without a call after which such a session ends")] = 900
    browser_memory_bytes: Annotated[
        int, Meta(ge=1 << 30), about("Memory that one page in the browser may take")
    ] = 2 << 30
    browser_idle: Annotated[Seconds, about("Seconds without work after which the browser stops")] = 120
    reader_base_url: Annotated[
        BaseUrl, about("A Jina Reader that reads pages in our place", "READER_BASE_URL")
    ] = ""
    reader_api_key: Annotated[str, about("Its key", "READER_API_KEY")] = ""
    reader_concurrency: Annotated[
        int, Meta(ge=1, le=4), about("Requests at once to it", "READER_MAX_CONCURRENCY")
    ] = 1

    obey_robots: Annotated[
        bool, about("Obey robots.txt on every read, not only on pages that research picks")
    ] = False

    code_timeout: Annotated[float, Meta(gt=0, le=600), about("Seconds for one program of `run_code`")] = 55
    code_memory_bytes: Annotated[int, Meta(ge=MIB), about("The memory of one program")] = 256 * MIB
    code_output_bytes: Annotated[Bytes, about("How much one program may print")] = 10 * MIB
    code_max_calls: Annotated[int, Meta(ge=1), about("Tool calls in one program")] = 500
    code_programs: Annotated[int, Meta(ge=1), about("Programs that run at once")] = 8

    site_timeout: Annotated[Seconds, about("Seconds for one call of `search_site`")] = 45
    site_ttl: Annotated[Seconds, about("Seconds after which a page of an indexed site is checked again")] = (
        86400
    )
    sites_max_bytes: Annotated[Bytes, about("The size of the index of sites on disk")] = 1024 * MIB

    embedding_model: Annotated[
        str, about("The sentence model for ranking: a Hugging Face name, a folder, or `none`")
    ] = DEFAULT_MODEL
    rerank_model: Annotated[
        str,
        about("The cross-encoder that orders the best passages: a Hugging Face name, a folder, or `none`"),
    ] = DEFAULT_RERANK_MODEL
    multilingual: Annotated[
        bool, about("Rank with two larger models that know many languages, in place of the default ones")
    ] = False
    model_download: Annotated[bool, about("Let the ranking models be downloaded on first use")] = True
    model_idle: Annotated[Seconds, about("Seconds without work after which a ranking model is unloaded")] = (
        300
    )
    research_timeout: Annotated[Seconds, about("Seconds for one piece of research")] = 30
    llm_model: Annotated[
        str, about("The language model that writes answers. With none, answers are quotations")
    ] = ""
    llm_provider: Annotated[
        Literal["auto", "openai", "anthropic"],
        about("Its API. `auto` takes a name that starts with claude for Anthropic's"),
    ] = "auto"
    llm_base_url: Annotated[
        BaseUrl, about("Its endpoint, such as `http://localhost:11434/v1` for Ollama")
    ] = ""
    llm_api_key: Annotated[str, about("Its key, if not in `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`")] = ""

    cache_type: Annotated[
        Literal["sqlite", "memory", "redis"],
        about("Where the cache is kept", "JIRO_CACHE_TYPE", "JIRO_CACHE__TYPE"),
    ] = "sqlite"
    cache_path: Annotated[str, about("The cache's SQLite file", "JIRO_DB_PATH", "JIRO_DB__PATH")] = ""
    cache_ttl: Annotated[
        int,
        Meta(ge=0, le=31_536_000),
        about("The most seconds that an answer is reused as fresh; 0 for never"),
    ] = 3600
    cache_max_bytes: Annotated[Bytes, about("The size of the cache on disk")] = 512 * MIB
    cache_memory_bytes: Annotated[Bytes, about("The size of the cache in memory")] = 64 * MIB

    max_message_bytes: Annotated[Bytes, about("The size of one incoming message")] = 16 * MIB
    max_in_flight: Annotated[Count, about("Requests in flight on one connection")] = 256
    task_after: Annotated[
        float, Meta(ge=0, le=31_536_000), about("Seconds before a call becomes a task, if its client polls")
    ] = 1
    task_ttl: Annotated[Seconds, about("Seconds that a task may run, and its result is then kept")] = 3600
    max_tasks: Annotated[Count, about("Tasks that run at once, for each token")] = 256
    tasks_max_bytes: Annotated[Bytes, about("The size of tasks' kept results, for each token")] = 64 * MIB
    shutdown_grace: Annotated[Seconds, about("Seconds that requests in flight get when input ends")] = 5
    mailbox_size: Annotated[Count, about("Messages that may wait for one actor")] = 256
    max_download_bytes: Annotated[Bytes, about("The size of a download, after decompression")] = 20 * MIB
    max_pdf_bytes: Annotated[Bytes, about("The same, for a PDF")] = 50 * MIB
    max_unpacked_bytes: Annotated[Bytes, about("The size that an Office file or a book may unpack to")] = (
        100 * MIB
    )
    max_redirects: Annotated[int, Meta(ge=0, le=100), about("Redirects that one request follows")] = 10
    per_host_requests: Annotated[Count, about("Requests at once to one host")] = 6
    max_hosts: Annotated[Count, about("Hosts that have a fetcher at once")] = 256
    workers: Annotated[
        Count,
        about("Processes each for parsing, cutting and SQL; by default one a core, from 2 to 8"),
    ] = max(2, min(os.cpu_count() or 2, 8))
    parse_timeout: Annotated[Seconds, about("Seconds to parse one document; more for a large one")] = 10
    sql_timeout: Annotated[Seconds, about("Seconds for one SQL query, once its tables are loaded")] = 5
    ocr_timeout: Annotated[Seconds, about("Seconds to recognise the text of one scanned page")] = 60
    parse_memory_bytes: Annotated[
        int, Meta(ge=128 * MIB), about("Memory to parse one document, on Linux")
    ] = 1024 * MIB

    @property
    def has_several_owners(self) -> bool:
        return len(self.tokens) + bool(self.token) > 1 or bool(self.oauth_issuer)

    def part(self, kind: type[P]) -> P:
        return kind(**{name: getattr(self, name) for name in kind.__struct_fields__})
