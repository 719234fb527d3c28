"""Everything that differs between MCP revisions. Revisions are dates, so they compare as text."""

from msgspec import Struct

from trotline_protocol import apps, content, skills
from trotline_protocol.jsonrpc import INVALID_PARAMS, Json, RpcError

LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
"""Opened by `initialize`. The newest comes first."""
MODERN = "2026-07-28"
"""Stateless: each request names its revision."""
SUPPORTED = (MODERN, *LEGACY)

WITH_BATCHES = "2025-03-26"
PROGRESS_MESSAGES_SINCE = "2025-03-26"
STRUCTURED_CONTENT_SINCE = "2025-06-18"
ARGUMENT_ERRORS_AS_RESULTS_SINCE = "2025-11-25"
ERRORS_WITHOUT_ID_SINCE = "2025-11-25"

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
CLIENT_INFO_KEY = "io.modelcontextprotocol/clientInfo"
LOG_LEVEL_KEY = "io.modelcontextprotocol/logLevel"
SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
SERVER_INFO_KEY = "io.modelcontextprotocol/serverInfo"

RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
MISSING_CAPABILITY = -32021
UNSUPPORTED_VERSION = -32022

_CACHEABLE_METHODS = frozenset(
    {
        "server/discover",
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
        "resources/read",
        *skills.METHODS,
    }
)


def negotiate(requested: object) -> str:
    return requested if isinstance(requested, str) and requested in LEGACY else LEGACY[0]


def unsupported(requested: str) -> RpcError:
    return RpcError(
        UNSUPPORTED_VERSION, "Unsupported protocol version", {"supported": SUPPORTED, "requested": requested}
    )


def named_in(meta: Json) -> str | None:
    """The revision that a request names for itself, if it does."""
    if VERSION_KEY not in meta:
        return None
    revision = meta[VERSION_KEY]
    if not isinstance(revision, str):
        raise RpcError(INVALID_PARAMS, f"_meta[{VERSION_KEY!r}] must be a string")
    if revision not in SUPPORTED:
        raise unsupported(revision)
    if revision == MODERN and not isinstance(meta.get(CAPABILITIES_KEY), dict):
        raise RpcError(INVALID_PARAMS, f"_meta must hold {CAPABILITIES_KEY!r}")
    return revision


def adapt_result(revision: str, method: str, result: Json, server_info: Json, capabilities: Json) -> Json:
    """Give an era-neutral result the shape that `revision` requires."""
    if revision == MODERN:
        meta = {**result.get("_meta", {}), SERVER_INFO_KEY: server_info}
        caching = (
            {"ttlMs": 0, "cacheScope": "private"}
            if method in _CACHEABLE_METHODS and "resultType" not in result
            else {}
        )
        return {"resultType": "complete", **caching, **result, "_meta": meta}
    # Only the modern era lets structured content be something other than an object.
    structured = result.get("structuredContent", {})
    if revision < STRUCTURED_CONTENT_SINCE or not isinstance(structured, dict | Struct):
        result = {key: value for key, value in result.items() if key != "structuredContent"}
    if method == "tools/call" and revision >= STRUCTURED_CONTENT_SINCE:
        wrapped = content.with_object(result)
        if wrapped is not result and not apps.declared_in(capabilities):  # an app reads the result as it was
            result = wrapped
    return content.downgrade(revision, result) if revision < content.NEWEST else result


def adapt_error(revision: str, error: RpcError) -> RpcError:
    if revision == MODERN and error.code == RESOURCE_NOT_FOUND:
        return RpcError(INVALID_PARAMS, error.message, error.data)
    return error
