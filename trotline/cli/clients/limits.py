"""Some values in our entry keep a result within what the client takes, and a call within its patience.

A name in capitals is one of the entry's variables. Any other is a key of the client's.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from trotline.settings.model import Settings

RESULT_TOKENS, CONFIRM = "TROTLINE_MAX_RESULT_TOKENS", "TROTLINE_CONFIRM"
CALL_TIMEOUT = "TROTLINE_CALL_TIMEOUT"
_SERVER_TIMEOUT, _SERVER_MAX_TIME = "TROTLINE_SERVER_TIMEOUT", "TROTLINE_SERVER_MAX_TIME"
_VARIABLES = (RESULT_TOKENS, CONFIRM, CALL_TIMEOUT, _SERVER_TIMEOUT, _SERVER_MAX_TIME)

_WANTED = 660
"""A program or a question may take ten minutes."""
_MARGIN = 3
_ENDLESS = 100_000
"""This is how long Claude Code waits. It also stands for a client that never gives up."""

_CODEX_MODELS = re.compile(r"gpt-(5\.[5-9]|[6-9])")
"""Codex takes a quarter as much for a model that is not in its catalogue."""
_CODEX_START = {"startup_timeout_sec": 30, "required": True}
"""Codex waits one second for a server that is not required, and then begins without its tools."""


class _Patience(NamedTuple):
    usual: float
    """The client gives a server this many seconds, unless it is told otherwise."""
    most: float = float("inf")
    key: str = ""
    per_second: int = 1000
    setting: str = ""
    """This setting of the client's replaces `usual` for every server."""
    renewed_by_progress: bool = False


_PATIENCE = {
    "claude-desktop": _Patience(60, most=60),
    "claude-code": _Patience(_ENDLESS, key="timeout"),
    "cursor": _Patience(300, most=300),
    "vscode": _Patience(_ENDLESS),
    "continue": _Patience(60, key="connectionTimeout"),
    "codex": _Patience(300, key="tool_timeout_sec", per_second=1),
    "gemini-cli": _Patience(600, key="timeout"),
    "windsurf": _Patience(300, most=300),
    "zed": _Patience(60, most=600, key="timeout", per_second=1, setting="context_server_timeout"),
    "opencode": _Patience(60, key="timeout", setting="experimental.mcp_timeout", renewed_by_progress=True),
}


def chosen_in(settings: Settings) -> dict[str, object]:
    """This returns the values that the user has set in Trotline's own settings."""
    defaults, names = Settings(), {each: each.removeprefix("TROTLINE_").lower() for each in _VARIABLES}
    return {
        variable: str(getattr(settings, name)).removesuffix(".0")
        for variable, name in names.items()
        if getattr(settings, name) != getattr(defaults, name)
    }


@dataclass(frozen=True)
class Limits:
    client: str
    suffix: str
    settings: Mapping[str, Any]
    """These are the other settings in the client's file."""

    @property
    def names(self) -> tuple[str, ...]:
        start = (*_CODEX_START, "startup_timeout_ms") if self.client == "codex" else ()
        return (*_VARIABLES, *filter(None, [self._patience.key]), *start)

    def fitted(self, chosen: Mapping[str, object], adopted: Iterable[object] = ()) -> dict[str, object]:
        """This works out the values that the user has not chosen, to suit those that they have."""
        patience, values = self._patience, dict[str, object]()
        silence = longest = max(map(self.wait_for, adopted), default=0)
        if silence and patience.renewed_by_progress:
            longest = _ENDLESS
        needed = max(longest, _number(chosen.get(CALL_TIMEOUT)) or 0) + _MARGIN
        wait = self.wait_for(chosen) if patience.key in chosen else min(max(_WANTED, needed), patience.most)
        values[RESULT_TOKENS] = str(self._result_tokens())
        values[CALL_TIMEOUT] = _text(max(wait - _MARGIN, wait / 2))
        if silence:
            values[_SERVER_TIMEOUT] = _text(silence)
        if longest > Settings().server_max_time:
            values[_SERVER_MAX_TIME] = _text(longest)
        if patience.key:
            values[patience.key] = round(wait * patience.per_second)
        if self.client == "codex":
            values |= _CODEX_START
            if "startup_timeout_ms" in chosen:
                del values["startup_timeout_sec"]
        return {name: value for name, value in values.items() if name not in chosen}

    def wait_for(self, entry: object) -> float:
        """The client gives this many seconds to the server of that entry."""
        patience = self._patience
        own = _number(entry.get(patience.key)) if isinstance(entry, Mapping) else None
        given = own or self._setting(patience.setting)
        return min(given / patience.per_second if given else patience.usual, patience.most, 10 * _ENDLESS)

    def cuts_short(self, entry: object, chosen: Mapping[str, object]) -> str:
        """This names a chosen value that would give that server less time than it has now, if any."""
        seconds = {name: _number(chosen.get(name)) for name in (CALL_TIMEOUT, _SERVER_MAX_TIME)}
        if self._patience.key in chosen:
            seconds[self._patience.key] = self.wait_for(chosen)
        needed = self.wait_for(entry) - _MARGIN
        return next((name for name, each in seconds.items() if each and each < needed), "")

    @property
    def _patience(self) -> _Patience:
        if self.client == "continue" and self.suffix == ".json":  # Only its YAML has a key for this.
            return _Patience(60, most=60)
        return _PATIENCE[self.client]

    def _result_tokens(self) -> int:
        """A result has at most five bytes for each token, and one line for five tokens."""
        size = 40_000.0
        if self.client == "codex":
            usual = 10_000 if _CODEX_MODELS.match(str(self.settings.get("model", "gpt-6"))) else 2_500
            size = 4 * (self._setting("tool_output_token_limit") or usual)
        elif self.client == "gemini-cli":
            threshold = self._setting("tools.truncateToolOutputThreshold")
            size = 40_000 if threshold is None else min(threshold or 65_536, 65_536)
        elif self.client == "opencode":
            lines = self._setting("tool_output.max_lines") or 2_000
            size = min(self._setting("tool_output.max_bytes") or 51_200, 25 * lines)
        elif self.client == "claude-code":
            size = 50_000
        # A twentieth is left for what the client wraps around a result.
        return max(100, min(int(size * 0.95 / 5), 100_000))

    def _setting(self, path: str) -> float | None:
        value: object = self.settings
        for key in path.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        return _number(value)


def _number(value: object) -> float | None:
    """A negative number means the same to clients as zero."""
    with suppress(ValueError):
        return min(max(0.0, float(str(value))), 1e12)
    return None


def _text(seconds: float) -> str:
    return str(round(seconds, 3)).removesuffix(".0")
