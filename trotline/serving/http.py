"""`serve --http`: checks the settings, and opens the port."""

import logging
import re
import ssl
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from trotline.app import App
from trotline.cache.cache import Cache
from trotline.fetch.fetcher import Fetcher
from trotline.gateway.remote import VIA
from trotline.serving.monitoring import health, metrics
from trotline.serving.tokens import own_token
from trotline.settings.model import Settings, SettingsError
from trotline.settings.part import Folders
from trotline_actors.tasks import open_plain_nursery
from trotline_transports.server.access import is_loopback
from trotline_transports.server.listener import open_network_server
from trotline_transports.server.options import NetworkOptions

if TYPE_CHECKING:
    from trotline.serving.oauth import ResourceServer

log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"(?:https?://)?(?:(?:\[([0-9a-fA-F:.]+)\]|([^\s:/]*)):)?([0-9]{1,5})/?")


@asynccontextmanager
async def open_http(app: App) -> AsyncIterator[None]:
    settings = app.settings
    host, port = _address(settings.http)
    oauth, host_names = _resource_server(app), settings.host_names
    if oauth and (host_names or is_loopback(host)):  # otherwise any name is accepted
        host_names += (oauth.host_name,)

    async def rate_limit(principal: str) -> float:
        per_minute = settings.token_rate_limits.get(principal, settings.rate_limit)
        return (
            await app[Cache].acquire(f"token {principal}", 60 / per_minute, per_minute) if per_minute else 0
        )

    tokens, token_file = _tokens(settings, oauth), None
    if not (tokens or oauth or _is_open(settings, host)):
        token_file = settings.part(Folders).folder("data") / "token"
        # It stands for the user at this machine, so it has their data and their logins.
        tokens = {"": await trio.to_thread.run_sync(own_token, token_file)}
    options = NetworkOptions(
        host=host,
        port=port,
        tls=_tls(settings),
        tokens=tokens,
        verifier=oauth.verifier() if oauth else None,
        rate_limit=rate_limit if settings.rate_limit or settings.token_rate_limits else None,
        host_names=host_names,
        origins=settings.origins,
        via=VIA,
        open_pages={"/healthz": lambda: health(app, ["oauth"] if oauth and oauth.keys.problem else [])},
        documents=oauth.documents() if oauth else {},
        pages={"/metrics": lambda: metrics(app, application)},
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
                open_network_server(app.make_server(), options)
            )
        except OSError as error:
            raise SettingsError(f"Cannot listen on {settings.http}: {error.strerror or error}.") from None
        authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        log.setLevel(logging.INFO)  # with port 0, this line is the only way to learn the address
        if token_file:
            # A terminal is the user's own, but a log may be collected and read by others.
            secret = tokens[""] if sys.stderr.isatty() else "TOKEN"
            log.info("clients must send `Authorization: Bearer %s`; the token is in %s", secret, token_file)
        log.info("listening on %s://%s/mcp", "https" if options.tls else "http", authority)
        yield
        log.info("draining")


def _address(text: str) -> tuple[str, int]:
    if not (match := _ADDRESS.fullmatch(text)) or int(match[3]) > 65535:
        raise SettingsError("--http is not valid. Valid values: HOST:PORT, such as 127.0.0.1:8000.")
    return match[1] or match[2] or "127.0.0.1", int(match[3])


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
    return ResourceServer(issuer, audience, app[Fetcher])


def _tokens(settings: Settings, oauth: "ResourceServer | None") -> dict[str, str]:
    tokens = {name: secret.strip() for name, secret in settings.tokens.items()}
    if settings.token:
        if "default" in tokens:
            raise SettingsError(
                "tokens has one named default, which is the name of TROTLINE_TOKEN. Rename it."
            )
        tokens["default"] = settings.token.strip()
    if not all(tokens) or not all(tokens.values()) or len(set(tokens.values())) < len(tokens):
        raise SettingsError("Each of tokens needs a name, and a secret of its own.")
    subjects = {
        name
        for name in (*tokens, *settings.token_rate_limits, *settings.access)
        if oauth and name.startswith(oauth.prefix)
    }
    if taken := subjects & tokens.keys():
        raise SettingsError(f"tokens has one named {min(taken)!r}, which names an OAuth subject. Rename it.")
    for setting in ("token_rate_limits", "access"):
        if unknown := getattr(settings, setting).keys() - tokens.keys() - subjects:
            valid = [*tokens, *([f"{oauth.prefix}SUBJECT"] if oauth else [])]
            raise SettingsError(
                f"{setting} names {min(unknown)!r}. Valid values: {', '.join(valid) or 'none'}."
            )
    return tokens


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
