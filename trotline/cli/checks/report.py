"""The files of a bug report, without keys, cookies or IP addresses."""

import json
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from trotline import __version__
from trotline.cli.checks.finding import Finding
from trotline.fetch.messages import Response
from trotline.fetch.redaction import without_secrets

_SAVED_HEADERS = ("content-type", "content-language", "server", "retry-after")
_ADDRESS = re.compile(
    r"(?<![\d.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)"
    r"|(?<![\w:])[23][0-9a-f]{3}(?::[0-9a-f]{0,4}){2,7}(?![\w:])",
    re.IGNORECASE,
)
_SECRET_FIELD = re.compile(
    r'("[\w-]*(?:token|jwt|secret|api[_-]?key|password)"\s*:\s*)"[^"]*"', re.IGNORECASE
)
_USER_INFO = re.compile(r"(?<=://)[^/\s\"@]+@")


@dataclass(frozen=True)
class Report:
    folder: str
    every_failure: bool
    """Otherwise it holds only the responses that were not understood."""

    def wants(self, finding: Finding) -> bool:
        return not finding.ok if self.every_failure else finding.outcome in ("layout_changed", "junk")

    def save_response(self, route: str, response: Response, secrets: Iterable[str]) -> str:
        about = {"route": route, "url": response.url.partition("?")[0], "status": response.status}
        head = json.dumps(about | {name: response.headers.get(name) for name in _SAVED_HEADERS})
        return self._write(f"{route}.txt", redact(f"{head}\n\n{response.text}", secrets))

    def save_findings(self, findings: Sequence[Finding]) -> str:
        about = {"trotline": __version__, "python": platform.python_version(), "system": platform.system()}
        rows = [
            msgspec.structs.replace(
                each, detail=_private(each.detail), remedy=_private(each.remedy), saved=Path(each.saved).name
            )
            for each in findings
        ]
        return self._write(
            "findings.json", json.dumps(about | {"findings": msgspec.to_builtins(rows)}, indent=2)
        )

    def _write(self, name: str, text: str) -> str:
        path = Path(self.folder).expanduser() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
        return str(path)


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Pages often echo the visitor's key or address."""
    text = without_secrets(text, secrets)
    text = _USER_INFO.sub("[key]@", _SECRET_FIELD.sub(r'\1"[key]"', text))
    return _ADDRESS.sub("[address]", text)


def _private(text: str) -> str:
    home = Path.home()
    return redact(text.replace(str(home), "~") if home.name else text)
