"""Each client's entry for a Trotline that serves over HTTP. It refers to the token, and never holds it."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from trotline.cli.clients.limits import CALL_TIMEOUT, RESULT_TOKENS, Limits
from trotline.cli.clients.own_entry import Table
from trotline.cli.clients.places import Place
from trotline.gateway.files.entries import URL_KEYS
from trotline.settings.model import SettingsError

_VARIABLE = "TROTLINE_TOKEN"
VSCODE_INPUT = {
    "type": "promptString",
    "id": "trotline-token",
    "description": "Your token for Trotline",
    "password": True,
}
"""VS Code documents only inputs for headers. It asks once, and keeps the answer as a secret."""
_REFERENCES = {
    **dict.fromkeys(("claude-code", "gemini-cli"), f"${{{_VARIABLE}}}"),
    **dict.fromkeys(("cursor", "windsurf"), f"${{env:{_VARIABLE}}}"),
    "vscode": f"${{input:{VSCODE_INPUT['id']}}}",
    "opencode": f"{{env:{_VARIABLE}}}",
}
_TYPES = {"claude-code": "http", "vscode": "http", "continue": "http", "opencode": "remote"}
_URL_KEYS = {"gemini-cli": "httpUrl", "windsurf": "serverUrl"}


class Remote(NamedTuple):
    url: str
    has_token: bool

    def entry(self, place: Place) -> Table:
        client, entry = place.client, dict[str, object]()
        if place.path.suffix == ".yaml":
            entry = {"name": place.name, "type": "streamable-http", "url": self.url}
            headers = {"Authorization": f"Bearer ${{{{ secrets.{_VARIABLE} }}}}"}
            return entry | ({"requestOptions": {"headers": headers}} if self.has_token else {})
        if client in _TYPES:
            entry["type"] = _TYPES[client]
        entry[_URL_KEYS.get(client, "url")] = self.url
        if self.has_token and client == "codex":
            entry["bearer_token_env_var"] = _VARIABLE
        elif self.has_token and client in _REFERENCES:
            entry["headers"] = {"Authorization": f"Bearer {_REFERENCES[client]}"}
        if self.has_token and client == "opencode":
            entry["oauth"] = False
        return entry

    def needs_input(self, place: Place) -> bool:
        return self.has_token and place.client == "vscode"

    def extending(self, theirs: Table | None, ours: Table) -> Table:
        """The user's own keys stay if the host does. Their token must not go to another one."""
        urls = [str(theirs[key]) for key in URL_KEYS if key in theirs] if theirs else []
        if not (theirs and urls and all(urlsplit(each)[:2] == urlsplit(self.url)[:2] for each in urls)):
            return ours
        return ours | {key: value for key, value in theirs.items() if key not in (*URL_KEYS, "type")}

    def notes(self, place: Place, limits: Limits) -> Iterator[str]:
        client, parts = place.client, urlsplit(self.url)
        if self.has_token:
            if client == "vscode":
                yield "VS Code asks for the token when it first connects."
            elif place.path.suffix == ".yaml":
                yield f"Put {_VARIABLE}=YOUR_TOKEN in {place.path.with_name('.env')}."
            elif client == "codex" or client in _REFERENCES:
                yield f"Set {_VARIABLE} to your token in the environment that starts the client."
            else:
                yield (
                    f"{client} cannot take a token from a variable here, so the entry has none. "
                    'Add it yourself: "headers": {"Authorization": "Bearer YOUR_TOKEN"}'
                )
            if parts.scheme == "http" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
                yield "With http://, the token crosses the network unencrypted."
        fitted = limits.fitted({})
        yield (
            "The entry cannot set the server's limits. To fit this client, give the server at most "
            f"{RESULT_TOKENS}={fitted[RESULT_TOKENS]} and {CALL_TIMEOUT}={fitted[CALL_TIMEOUT]}."
        )


def waits_of(limits: Limits) -> Table:
    """These are the client's own keys. Codex must still start while the network is down."""
    return {key: each for key, each in limits.fitted({}).items() if not key.isupper() and key != "required"}


def remote_for(client: str, url: str, *, has_token: bool) -> Remote:
    if client == "claude-desktop":
        raise SettingsError(
            "Claude Desktop takes no remote server from its file. Add the URL under Settings, Connectors. "
            "Or run `trotline config claude-desktop --write`, and `trotline servers add NAME URL --header …`."
        )
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or " " in url or parts.path.rstrip("/").endswith("/sse"):
        raise SettingsError("--url must be the server's address for HTTP, such as https://example.com/mcp.")
    if "@" in parts.netloc:
        raise SettingsError("--url must not hold a login. The entry refers to the token instead.")
    return Remote(url if parts.path.strip("/") else parts._replace(path="/mcp").geturl(), has_token)
