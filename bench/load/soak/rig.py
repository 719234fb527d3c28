"""The server under soak, and what it stands on: Redis, three children, a collector and the loopback web."""

import secrets
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.load.origins import Origins, open_origins
from bench.load.soak.collector import Collector, open_collector
from bench.load.soak.family import Family
from bench.load.soak.files import Files, open_files
from bench.load.target import as_variables
from tests.support.client import TROTLINE
from tests.support.gateway import FIXTURES, entry, plain
from tests.support.network import Listening, listening
from tests.support.programs import Redis
from tests.support.team import Team
from trotline.browser.find import find_browser
from trotline.failures import NeedsBrowser
from trotline.programs.settings import has_interpreter
from trotline.search.registry import search_routes

HOSTS = 6
PER_HOST = 4
CACHE_BYTES = 2 << 20
"""Small, so that the warm-up can fill it."""
CHILDREN = ("legacy", "modern")
RECORDER = "recorder"
WORKERS = 2
"""In each pool."""
INTERPRETERS = 2
SESSIONS = 24
DENIED = "legacy__crash"
"""No token may call it, and a call that got through would be a crash that no kill explains."""

_SETTINGS = {
    "cache_type": "redis",
    "cache_memory_bytes": CACHE_BYTES,
    "per_host_requests": PER_HOST,
    "workers": WORKERS,
    "session_idle": 3,  # the sessions of clients that vanished must end before we measure
    "browser_sessions": SESSIONS,
    "browse_idle": 1,
    "code_programs": INTERPRETERS,
    "task_after": 0.05,
    "tasks_max_bytes": 128 << 10,  # or an hour's results would be kept, and look like a leak
}
_PATIENT_SECONDS = 60
_DEADLINES = ("route_timeout", "search_timeout", "read_timeout", "parse_timeout", "site_timeout")


@dataclass
class Rig:
    server: Listening
    redis: Redis
    web: Origins
    files: Files
    tokens: dict[str, str]
    journal: Path
    team: Team
    collector: Collector
    family: Family

    def edit(self, child: str) -> None:
        """It saves both files, with a new entry for the child, another guest's token and a rule for that."""
        guest, settings = f"guest-{secrets.token_hex(4)}", self.team.settings
        self.team.servers[child] = self.team.servers[child] | {"env": {"GUEST": guest}}
        settings["tokens"] = self.tokens | {guest: secrets.token_hex(16)}
        settings["access"] = {name: settings["access"][name] for name in self.tokens} | {
            guest: {"allow": ["search"]}
        }
        self.team.write()

    def runs(self) -> Counter[str]:
        """How often the recorder has run its tool for each mark."""
        return Counter(self.journal.read_text(encoding="utf-8").split())


def missing_program() -> str:
    """What the soak needs and this machine lacks, if anything."""
    if not has_interpreter():
        return "the extra trotline[code]"
    try:
        find_browser("")
    except NeedsBrowser:
        return "Chromium, Chrome or Edge"
    return (
        ""
        if shutil.which("redis-server") or shutil.which("redis-server", path="/usr/sbin")
        else "redis-server"
    )


@asynccontextmanager
async def open_rig(*, patient: bool) -> AsyncIterator[Rig]:
    """A `patient` server has deadlines so long that only a fault reaches them, even on a busy machine."""
    tokens = {name: secrets.token_hex(16) for name in ("ada", "bo", "cy")}
    # The first host is the search engine's.
    async with open_origins(HOSTS + 1) as web, open_files() as files:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
            Redis() as redis,
            open_collector() as collector,
        ):
            settings = _SETTINGS | {
                "home": home,
                "confirm": "none",  # Only the recorder's list asks, so every question is one that is checked.
                "redis_url": redis.url,
                "allow_host": ",".join(f"127.0.0.1:{port}" for port in (*web.ports, files.port)),
                "searxng_url": web.searxng(delay=0.02),
                # Or a search that fails would go on to the real engines.
                "disabled_routes": ",".join(each.name for each in search_routes() if each.name != "searxng"),
            }
            (journal := Path(home, "journal")).touch()
            recorder = entry([*_script("recorder"), str(journal)], confirm=["act"], shared=True)
            children = {
                "legacy": plain(shared=True),
                "modern": FIXTURES | {"shared": True},
                RECORDER: recorder,
            }
            rule = {"allow": ["*"], "deny": [DENIED], "folders": [str(files.folder)], "metrics": True}
            team = Team(Path(home), children, {"tokens": tokens, "access": dict.fromkeys(tokens, rule)})
            program = [*_script("patient_server"), str(_PATIENT_SECONDS)] if patient else TROTLINE
            settings |= dict.fromkeys(_DEADLINES if patient else (), _PATIENT_SECONDS)
            tracing = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.port}"}
            with listening([*program, *team.arguments], as_variables(settings) | tracing) as server:
                yield Rig(
                    server, redis, web, files, tokens, journal, team, collector, Family(server.process.pid)
                )


def _script(name: str) -> list[str]:
    return [sys.executable, "-P", str(Path(__file__).with_name(f"{name}.py"))]
