"""This module reads an entry's `oauth` object, in any client's spelling."""

import re

from trotline.failures import InvalidArgument
from trotline.fetch.urls import parse_url
from trotline.gateway.entry import Entry, OAuthOptions
from trotline.gateway.files.fields import BadEntry, Fields, file_text, plain, text
from trotline.gateway.files.variables import Variables

_GRANTS = {"": "authorization_code", "authorizationcode": "authorization_code"}
_GRANTS |= {"clientcredentials": "client_credentials"}
_METHODS = ("", "none", "client_secret_basic", "client_secret_post", "private_key_jwt")


def oauth_options(entry: Entry, fields: Fields, variables: Variables) -> OAuthOptions | None:
    """The result is None for an entry that does not use OAuth."""
    has_own = any(name.lower() == "authorization" for name in entry.headers)
    if entry.transport not in ("http", "sse") or has_own or re.search(r"^\w+://[^/?#]*@", entry.url):
        return None
    given, cursors = fields.get("oauth"), fields.get("auth")
    if given is None and isinstance(cursors, dict):
        given = cursors
    if given is None or isinstance(given, bool | str):
        if not fields.switch("oauth", True):
            return None
        given = {}
    table = Fields(given, "oauth")
    if not table.every("scopes", "scope") and (codex_scopes := fields.get("scopes")):
        table = Fields(table.given | {"scopes": codex_scopes}, "oauth")
    return _options(table, variables) if table.switch("enabled", True) else None


def _options(table: Fields, variables: Variables) -> OAuthOptions:
    def value(*names: str) -> str:
        return variables.substitute(table.text(*names)).strip()

    def address(*names: str) -> str:
        if (url := value(*names)) and not _is_web_address(url):
            raise BadEntry(f"oauth.{names[0]} must be a whole address that begins with http:// or https://")
        return url

    if (port := value("callbackPort")) and not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise BadEntry("oauth.callbackPort must be a number from 1 to 65535")
    if not (grant := _GRANTS.get(plain(value("grantType", "grant")))):
        raise BadEntry("oauth.grantType must be authorization_code or client_credentials")
    if (method := value("tokenEndpointAuthMethod")) not in _METHODS:
        raise BadEntry(f"oauth.tokenEndpointAuthMethod must be one of {', '.join(_METHODS[1:])}")
    listed = table.get("scopes", "scope") or []
    scopes = " ".join(
        text(each, "oauth.scopes") for each in (listed if isinstance(listed, list) else [listed])
    )
    key_file = table.text("privateKeyFile")
    key = (
        file_text(variables.path(key_file), "privateKeyFile", "replace") if key_file else value("privateKey")
    )
    options = OAuthOptions(
        client_id=value("clientId"),
        client_secret=value("clientSecret"),
        client_metadata_url=address("clientMetadataUrl", "clientIdMetadataUrl"),
        scopes=tuple(variables.substitute(scopes).replace(",", " ").split()),
        redirect_uri=address("redirectUri", "callbackUrl") or (port and f"http://localhost:{port}/callback"),
        grant=grant,
        auth_method=method,
        private_key=key,
        algorithm=value("signingAlgorithm"),
        key_id=value("keyId"),
        issuer=address("issuer"),
        metadata_url=address("authServerMetadataUrl"),
        authorization_url=address("authorizationUrl"),
        token_url=address("tokenUrl"),
    )
    if options.client_secret and not options.client_id:
        raise BadEntry("oauth has a clientSecret, but no clientId")
    if options.unattended and not (options.client_id and (options.client_secret or options.private_key)):
        raise BadEntry("client_credentials needs a clientId in oauth, and a clientSecret or privateKey")
    return options


def _is_web_address(url: str) -> bool:
    try:
        parse_url(url)
    except InvalidArgument:
        return False
    return url.startswith(("http://", "https://"))
