"""Keeps tests and benchmarks away from the network, and from the developer's own settings and keys."""

import os
import re
import runpy
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CHECKOUT = [str(ROOT / folder) for folder in ("", "actors", "protocol", "transports")]
"""Where this checkout's four packages are. They go before whichever checkout is installed."""
STRAYS = ROOT / ".pytest_cache" / "strays.log"

_HOOK = Path(__file__).with_name("loopback_only")
_PERSONAL = re.compile(
    r"(TROTLINE|JIRO|READER|REDIS|SEARXNG|EBAY|YANDEX|REDDIT|BLUESKY|YOUTUBE|OPENAI|ANTHROPIC)_.*|.*_(PROXY|KEY|TOKEN)"
    r"|OTEL_.*|CLAUDECODE|CODEX_THREAD_ID|CURSOR_AGENT|GEMINI_CLI|OPENCODE"
)


def isolate():
    for name in list(os.environ):
        if _PERSONAL.fullmatch(name.upper()):
            del os.environ[name]
    os.environ["TROTLINE_EMBEDDING_MODEL"] = "none"  # tests that want the model name it
    os.environ["TROTLINE_MODEL_DOWNLOAD"] = "false"
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys([str(_HOOK), *CHECKOUT, *inherited]))
    sys.path[:0] = [folder for folder in CHECKOUT if folder not in sys.path]
    runpy.run_path(str(_HOOK / "sitecustomize.py"))
