"""A server's change notices, with one more for whatever may have changed while its stream was down."""

from trotline_protocol.changes import LISTS, UPDATED
from trotline_protocol.client.peer import OnNotice
from trotline_protocol.jsonrpc import Json
from trotline_protocol.subscriptions import ACKNOWLEDGED


class Notices:
    def __init__(self, on_notice: OnNotice) -> None:
        self._on_notice = on_notice
        self._lists: set[str] = set()
        self._uris: set[str] = set()
        """Both have what the server has acknowledged already, so a second time follows a gap."""

    def receive(self, method: str, params: Json) -> None:
        if method != ACKNOWLEDGED or not isinstance(honoured := params.get("notifications"), dict):
            self._on_notice(method, params)
            return
        for kind in (kind for kind in LISTS if honoured.get(f"{kind}ListChanged")):
            if kind in self._lists:
                self.list_changed(kind)
            self._lists.add(kind)
        for uri in map(str, uris if isinstance(uris := honoured.get("resourceSubscriptions"), list) else ()):
            if uri in self._uris:
                self.resource_updated(uri)
            self._uris.add(uri)

    def list_changed(self, kind: str) -> None:
        self._on_notice(f"notifications/{kind}/list_changed", {})

    def resource_updated(self, uri: str) -> None:
        self._on_notice(UPDATED, {"uri": uri})

    def forget(self, uri: str) -> None:
        self._uris.discard(uri)
