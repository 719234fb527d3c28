"""The names under which children's tools and prompts are listed and called."""

import re
from hashlib import blake2b

from trotline_protocol.declarations import LISTABLE_NAME

BUILTIN = "builtin:"

_LONGEST = 48
_SHORTEST_SERVER = 10


def full_name(server: str, own_name: str) -> str:
    return f"{server.removeprefix(BUILTIN)}__{own_name}"


def listed_name(server: str, own_name: str) -> str:
    """The full name if every client accepts it, or else a likeness that ends in a digest of it."""
    full = full_name(server, own_name)
    if LISTABLE_NAME.fullmatch(full):
        return full
    digest = f"_{blake2b(full.encode(errors='replace'), digest_size=3).hexdigest()}"
    room = _LONGEST - len(digest)
    head = plain(server)[: max(_SHORTEST_SERVER, room - len(own_name) - 2)]
    return f"{head}__{plain(own_name)}"[:room] + digest


def spellings(server: str, own_name: str) -> set[str]:
    """Every name that reaches it, apart from the bare one."""
    full = full_name(server, own_name)
    qualified = {f"{each}::{own_name}" for each in (server, server.removeprefix(BUILTIN))}
    return {full, plain(full), listed_name(server, own_name), *qualified}


def server_spellings(server: str) -> set[str]:
    short = server.removeprefix(BUILTIN)
    return {server, short, plain(short)}


def may_belong_to(name: str, server: str) -> bool:
    """Whether one of the spellings could be this, so that only that server's catalogue is needed."""
    short = server.removeprefix(BUILTIN)
    if name.startswith((f"{server}::", f"{short}::", f"{short}__", f"{plain(short)}__")):
        return True
    cut = len(short) > _SHORTEST_SERVER and re.search(r"_[0-9a-f]{6}$", name)
    return bool(cut) and name.startswith(plain(short)[:_SHORTEST_SERVER])


def plain(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)
