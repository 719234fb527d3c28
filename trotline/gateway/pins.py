"""What each server's tools said when they were first seen, or last trusted."""

import json
from collections.abc import Collection, Mapping
from typing import NamedTuple

from trotline.gateway.entry import Entry
from trotline.gateway.listing import Listing
from trotline.storage.actor import Transact
from trotline.storage.database import Schema, Transaction
from trotline_actors.ref import Ref
from trotline_protocol.apps import without_app

INSTRUCTIONS = ""
"""The name under which a server's instructions are pinned, which no tool has."""
SCHEMA = Schema(
    b"TROP",
    migrations=(
        ("CREATE TABLE pins (server TEXT, tool TEXT, definition TEXT NOT NULL, PRIMARY KEY (server, tool))",),
        (
            "ALTER TABLE pins RENAME TO by_name",
            """CREATE TABLE pins (server TEXT, identity TEXT, tool TEXT, definition TEXT NOT NULL,
                                  PRIMARY KEY (server, identity, tool))""",
            "INSERT INTO pins SELECT server, '', tool, definition FROM by_name",
            "DROP TABLE by_name",
        ),
    ),
)


class Change(NamedTuple):
    """Both definitions are JSON."""

    before: str
    after: str


class Pins:
    def __init__(self, database: Ref) -> None:
        self._database = database
        self._in_use: set[str] = set()

    def in_use(self, servers: Collection[str]) -> None:
        """The pins under any other name may be those of a server that was renamed."""
        self._in_use = set(map(_key, servers))

    async def changes(self, entry: Entry, listing: Listing, *, if_pinned: bool = False) -> dict[str, Change]:
        """Return the changes by tool. New tools are pinned, but with `if_pinned` not for a new server."""

        def compare(file: Transaction) -> dict[str, Change]:
            own = _pins(file, _key(entry.name), _instance(entry))
            pinned = own or self._inherited(file, entry)
            if if_pinned and not pinned:
                return {}
            now = _definitions(listing)
            pinned = {_key(name): definition for name, definition in now} | pinned
            for tool in pinned.keys() - own.keys():
                _write(file, entry, tool, pinned[tool])
            changes = {name: Change(pinned[_key(name)], text) for name, text in now}
            return {name: each for name, each in changes.items() if _matters(each)}

        return await self._database.ask(Transact(compare, may_create=not if_pinned)) or {}

    async def trust(self, entry: Entry, changes: Mapping[str, Change]) -> None:
        """Trust only these very definitions, whatever the server says by now."""

        def write(file: Transaction) -> None:
            for name, change in changes.items():
                _write(file, entry, _key(name), change.after)

        await self._database.ask(Transact(write))

    def _inherited(self, file: Transaction, entry: Entry) -> dict[str, str]:
        """A new owner's instance begins with another's pins, and a renamed server with its old ones."""
        query = "SELECT server, identity FROM pins WHERE identity LIKE ? ORDER BY rowid DESC"
        for name, instance in file.rows(query, f"{entry.identity}%"):
            if name == _key(entry.name) or name not in self._in_use:
                return _pins(file, name, instance)
        return _pins(file, _key(entry.name), "")  # Those of format 1 have a name and no identity.


def _matters(change: Change) -> bool:
    """A tool may have been pinned before we declared MCP Apps, and so without the app that it now names."""
    if change.before == change.after:
        return False
    return change.before != json.dumps(without_app(json.loads(change.after)), sort_keys=True)


def _instance(entry: Entry) -> str:
    """A tool's description may depend on who is signed in."""
    return entry.identity + _key(entry.owner)


def _pins(file: Transaction, server: str, identity: str) -> dict[str, str]:
    return dict(
        file.rows("SELECT tool, definition FROM pins WHERE server = ? AND identity = ?", server, identity)
    )


def _write(file: Transaction, entry: Entry, tool: str, definition: str) -> None:
    file.execute(
        "REPLACE INTO pins VALUES (?, ?, ?, ?)", _key(entry.name), _instance(entry), tool, definition
    )


def _definitions(listing: Listing) -> list[tuple[str, str]]:
    """Every field, since a listing shows every field."""
    named = [(tool["name"], {key: tool[key] for key in tool if key != "name"}) for tool in listing.tools]
    named.append((INSTRUCTIONS, {"instructions": listing.instructions}))
    return [(name, json.dumps(definition, sort_keys=True)) for name, definition in named]


def _key(name: str) -> str:
    return json.dumps(name)  # SQLite takes no lone surrogate
