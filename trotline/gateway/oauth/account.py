"""What every step of one server's login works with."""

import hashlib
import json
from dataclasses import dataclass

from trotline.fetch.guard import AddressGuard
from trotline.fetch.streams import server_url
from trotline.fetch.urls import Url, parse_url
from trotline.gateway.entry import Entry, OAuthOptions
from trotline.gateway.oauth.endpoints import Endpoints
from trotline.gateway.oauth.needs_login import LOGIN_TOOL
from trotline.gateway.oauth.store import Store
from trotline.settings.part import Folders
from trotline.storage.system_keyring import Keyring


@dataclass(frozen=True)
class Account:
    name: str
    url: Url
    options: OAuthOptions
    endpoints: Endpoints
    store: Store
    how_to_log_in: str
    """It tells an agent what to do, and begins in lower case."""


def account_of(entry: Entry, options: OAuthOptions, guard: AddressGuard, folders: Folders) -> Account:
    url = server_url(entry.url)
    named = (options.issuer, options.metadata_url, options.authorization_url, options.token_url)
    origins = [url.origin, *(parse_url(each).origin for each in named if each)]
    # An entry that changes any of these finds no token. Two names for one URL are two accounts.
    identity = (
        entry.name,
        str(url),
        options.client_id,
        options.grant,
        *named,
        *[entry.owner] * bool(entry.owner),
    )
    path = (
        folders.folder("data") / "logins" / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}.json"
    )
    store = Store(entry.name, path, None if folders.home else Keyring(), entry.terminal_command("login"))
    return Account(
        entry.name, url, options, Endpoints(entry.name, origins, guard), store, _how_to_log_in(entry)
    )


def _how_to_log_in(entry: Entry) -> str:
    if entry.owner:  # An owner has no shell on this machine.
        return f"call {LOGIN_TOOL} with {json.dumps({'server': entry.name})}, by mcp_call"
    who = "Trotline's operator" if entry.shared else "the user"
    return f"ask {who} to run `{entry.terminal_command('login')}` in a terminal"
