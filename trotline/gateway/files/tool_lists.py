"""An entry lists the tools that it allows and denies. A list that is not understood is never ignored."""

import re
from difflib import get_close_matches
from functools import lru_cache

from trotline.gateway.files.codex import tool_settings
from trotline.gateway.files.fields import BadEntry, Fields, plain

_ALLOWING = ("allow", "allowed", "include", "included", "allowlist", "whitelist")
_DENYING: tuple[str, ...] = ("deny", "denied", "exclude", "excluded", "block", "blocked")
_DENYING += ("disallow", "disallowed", "denylist", "blocklist", "blacklist")
_ALLOW = (*_ALLOWING, *(f"{word}tools" for word in (*_ALLOWING, "enable", "enabled")))
DENY = (*_DENYING, *(f"{word}tools" for word in (*_DENYING, "disable", "disabled")))
_GROUPS = ("tools", "toolfilter", "permissions")
_OTHER_KEYS = frozenset(
    {"command", "args", "env", "envfile", "cwd", "url", "serverurl", "httpurl", "headers", "requestoptions"}
    | {"name", "description", "type", "transport", "transporttype", "timeout", "idletimeout"}
    | {"disabled", "enabled", "autoapprove", "alwaysallow", "sandbox", "sandboxenabled"}
    | {"confirm", "readonlytools", "oauth", "environment", "httpheaders", "envhttpheaders"}
    | {"shared", "roots"}
)
KNOWN_KEYS = _OTHER_KEYS | {*_ALLOW, *DENY, *_GROUPS}
_RESTRICTS = re.compile(
    r"den[yi]|disall|exclu|forbid|(block|black|white|allow)list|^(disabl|block)"
    r"|(?=.*tool).*(allow|includ|enabl|disabl|block|ban|hid|ignor|skip|only|filter|restrict|remov)"
)


def tool_lists(server: str, fields: Fields) -> tuple[tuple[str, ...] | None, tuple[str, ...]]:
    allowed, denied = fields.every(*_ALLOW), fields.every(*DENY)
    for key, value in fields.given.items():
        if plain(key) not in KNOWN_KEYS:
            for each in (key, *(value if isinstance(value, dict) else ())):
                if _resembles_restriction(plain(each)):
                    raise BadEntry(
                        f"{each} is not understood; write allow, deny, confirm or disabled in the entry"
                    )
    for key, value in fields.every(*_GROUPS).items():
        if plain(key) == "tools" and not isinstance(value, dict):
            allowed[key] = [value] if value == "*" else value
            continue
        if plain(key) == "tools" and tool_settings(fields):
            continue
        group = Fields(value, key)
        allows, denies = group.every(*_ALLOW, "enabled"), group.every(*DENY, "disabled")
        if unknown := [each for each in group.given if each not in allows | denies]:
            raise BadEntry(f"{key}.{unknown[0]} is not understood; write allow or deny")
        allowed |= {f"{key}.{each}": names for each, names in allows.items()}
        denied |= {f"{key}.{each}": names for each, names in denies.items()}
    if len(allowed) > 1:
        raise BadEntry(f"{' and '.join(allowed)} both list allowed tools; keep one of them")
    allow = next((_names(server, key, value) for key, value in allowed.items()), None)
    return allow, tuple(name for key, value in denied.items() for name in _names(server, key, value))


def confirmed_tools(server: str, fields: Fields) -> tuple[str, ...]:
    value = fields.get("confirm")
    if isinstance(value, bool):
        return ("*",) if value else ()
    return () if value is None else _names(server, "confirm", value)


def read_only_tools(server: str, fields: Fields) -> tuple[str, ...] | None:
    value = fields.get("read_only_tools")
    return None if value is None else _names(server, "read_only_tools", value)


def _names(server: str, key: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(
        isinstance(name, str) and name.strip() and not re.search(r"[,(]|\$\{", name) for name in value
    ):
        raise BadEntry(f'{key} must be a list of tool names, such as ["read_file", "write_*"]')
    names = [name.strip() for name in value]
    # People copy names as their client shows them.
    prefix = re.compile(rf"^(mcp__)?{re.escape(server)}(__|::)", re.IGNORECASE)
    return tuple(dict.fromkeys(names + [prefix.sub("", name) for name in names]))


@lru_cache(maxsize=256)
def _resembles_restriction(key: str) -> bool:
    known = (*_ALLOW, *DENY, "disabled", "enabled", "tools", "confirm")
    near = get_close_matches(key, known, 1, 0.75 if len(key) <= 5 else 0.82)
    return bool(near) or bool(_RESTRICTS.search(key.replace("identi", "")))
