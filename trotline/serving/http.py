"""`serve --http`: checks the settings, and opens the port."""

import logging
import re
import ssl
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import trio

from trotline.access.rules import Rules
from trotline.app import App
from trotline.cache.cache import Cache
from trotline.fetch.fetcher import Fetcher
from trotline.gateway.owners import Gateways
from trotline.gateway.remote import VIA
from trotline.serving.monitoring import health, metrics
from trotline.serving.tokens import own_token, tokens_of
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders
from trotline.tools.browsing import LaterOperator
from trotline.tools.logins import CALLBACK_PATH, LOGIN_PATH, Logins
from trotline_actors.tasks import open_plain_nursery
from trotline_protocol.tasks.runner import Tasks
from trotline_transports.server.access import is_loopback
from trotline_transports.server.listener import open_network_server
from trotline_transports.server.options import NetworkOptions, Page, PageRequest

if TYPE_CHECKING:
    from trotline.serving.oauth import ResourceServer

log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"(?:https?://)?(?:(?:\[([0-9a-fA-F:.]+)\]|([^\s:/]*)):)?([0-9]{1,5})/?")
_PLAIN_URL = re.compile(r"https?://[\w.:\[\]-]+[\w./~-]*", re.ASCII)


@asynccontextmanager
async def open_http(app: App) -> AsyncIterator[Callable[[Settings], None]]:
    """What it gives takes the settings after a reload."""
    settings = app.settings
    host, port = _address(settings.http)
    oauth, host_names = _resource_server(app), settings.host_names
    if oauth and (host_names or is_loopback(host)):  # otherwise any name is accepted
        host_names += (oauth.host_name,)

    async def rate_limit(principal: str) -> float:
        per_minute = app.settings.token_rate_limits.get(principal, app.settings.rate_limit)
        return (
            await app[Cache].acquire(f"token {principal}", 60 / per_minute, per_minute) if per_minute else 0
        )

    def with_access(settings: Settings) -> NetworkOptions:
        """These are the options that a reload can change."""
        tokens = tokens_of(settings)
        if tokens:  # It must not come back when the last of these is removed.
            own.clear()
        return replace(
            options,
            tokens=tokens or dict(own),
            verifier=oauth.verifier() if oauth else None,
            rate_limit=rate_limit if settings.rate_limit or settings.token_rate_limits else None,
            documents=oauth.documents() if oauth else {},
        )

    def reconfigure(settings: Settings) -> None:
        for owner in application.configure(with_access(settings)):
            app[Tasks].cancel_all(owner)
            app[Gateways].forget(owner)
            if operator := app[LaterOperator].made:
                operator.sessions.revoke(owner)

    own, token_file = dict[str, str](), None
    if not (tokens_of(settings) or oauth or _is_open(settings, host)):
        token_file = settings.part(Folders).folder("data") / "token"
        # It stands for the user at this machine, so it has their data and their logins.
        own[""] = await trio.to_thread.run_sync(own_token, token_file)
    public_url = _public_url(settings)
    options = NetworkOptions(
        host=host,
        port=port,
        tls=_tls(settings),
        host_names=host_names,
        origins=settings.origins,
        via=VIA,
        open_pages={"/healthz": lambda: health(app, ["oauth"] if oauth and oauth.keys.problem else [])},
        browser_pages={  # A proxy may or may not take its own prefix off.
            prefix + path: partial(_login_page, app[Logins], path)
            for prefix in ("", urlsplit(public_url).path)
            for path in (LOGIN_PATH, CALLBACK_PATH)
        },
        pages={"/metrics": lambda: metrics(app, application)},
        may_read_pages=lambda identity: app[Rules].of(identity.principal, identity.roles).metrics,
        max_message=settings.max_message_bytes,
        max_connections=settings.max_connections,
        max_sessions=settings.max_sessions,
        session_idle=settings.session_idle,
        keep_alive=settings.keep_alive,
        client_timeout=settings.client_timeout,
        grace=settings.drain_timeout,
    )
    async with AsyncExitStack() as stack:
        if oauth:  # it outlasts the port, since a request may be waiting for keys while we drain
            fetching = await stack.enter_async_context(open_plain_nursery())
            stack.callback(fetching.cancel_scope.cancel)
            fetching.start_soon(oauth.keys.run)
        try:
            application, port = await stack.enter_async_context(
                open_network_server(app.make_server(), with_access(settings))
            )
        except OSError as error:
            raise SettingsError(f"Cannot listen on {settings.http}: {error.strerror or error}.") from None
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        own_url = f"{'https' if options.tls else 'http'}://{authority}"
        app[Logins].public_url = public_url or (own_url if is_loopback(host) else "")
        log.setLevel(logging.INFO)  # with port 0, this line is the only way to learn the address
        if token_file:
            # A terminal is the user's own, but a log may be collected and read by others.
            secret = own[""] if sys.stderr.isatty() else "TOKEN"
            log.info("clients must send `Authorization: Bearer %s`; the token is in %s", secret, token_file)
        log.info("listening on %s/mcp", own_url)
        yield reconfigure
        log.info("draining")


def _address(text: str) -> tuple[str, int]:
    if not (match := _ADDRESS.fullmatch(text)) or int(match[3]) > 65535:
        raise SettingsError("--http is not valid. Valid values: HOST:PORT, such as 127.0.0.1:8000.")
    return match[1] or match[2] or "127.0.0.1", int(match[3])


def _public_url(settings: Settings) -> str:
    """It never comes from a request, whose sender could then have an issuer's answer sent to them."""
    url = (settings.public_url or settings.oauth_audience).rstrip("/").removesuffix("/mcp")
    with suppress(ValueError):
        parts = urlsplit(url)
        if _PLAIN_URL.fullmatch(url) and (parts.scheme == "https" or is_loopback(parts.hostname or "")):
            return url
    if settings.public_url:
        raise SettingsError("public_url is not valid. Valid values: a plain https URL, or http on loopback.")
    return ""


async def _login_page(logins: Logins, path: str, request: PageRequest) -> Page:
    from trotline.serving.login_pages import LoginPages

    return await LoginPages(logins.pending, logins.public_url or "").show(path, request)


def _resource_server(app: App) -> "ResourceServer | None":
    issuer, audience = app.settings.oauth_issuer, app.settings.oauth_audience
    if not (issuer or audience):
        return None
    if not audience:
        raise SettingsError("oauth_issuer needs oauth_audience. Set it to this server's public URL.")
    if not issuer:
        raise SettingsError("oauth_audience needs oauth_issuer. Set it to your identity provider's URL.")
    try:
        from trotline.serving.oauth import ResourceServer
    except ImportError as error:
        raise SettingsError(
            f"oauth_issuer needs the packages joserfc and cryptography ({error}). "
            "Install joserfc in Trotline's environment."
        ) from None
    return ResourceServer(issuer, audience, app[Fetcher], app[Rules], app.settings.oauth_groups_claim)


def _is_open(settings: Settings, host: str) -> bool:
    """Whether the user has chosen to serve with no token."""
    if settings.require_token:
        raise SettingsError(
            "require_token (JIRO_AUTH_ENABLED) is on, but there is no token. Set TROTLINE_TOKEN."
        )
    if settings.require_token is False and not (is_loopback(host) or settings.allow_anonymous):
        raise SettingsError(
            f"Other machines can reach {host}. Set TROTLINE_TOKEN or oauth_issuer, or pass --allow-anonymous."
        )
    return settings.allow_anonymous or settings.require_token is False


def _tls(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.tls_cert or settings.tls_key):
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    key = Path(settings.tls_key).expanduser() if settings.tls_key else None
    try:
        context.load_cert_chain(Path(settings.tls_cert).expanduser(), key, password="")
    except OSError as error:
        cause = f"Cannot load tls_cert and tls_key ({error.strerror})."
        raise SettingsError(f"{cause} They must be PEM files, and the key must have no password.") from None
    return context
