"""The real applications that the jobs are done in. Each starts afresh, on loopback."""

import mimetypes
import random
import re
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench.browsing.servers import absent, node_packages
from bench.driver import bare_environment
from bench.peers.install import python_peer
from tests.support.web import Handler, Web

PASSWORD = "slack-water-at-noon"
SAVED = "Saved."
_BENCH = Path(__file__).parents[1]
_PAGES = _BENCH / "data/widgets"
_LIBRARIES = (
    "react@18.3.1", "react-dom@18.3.1", "react-select@5.10.2", "esbuild@0.28.2",
    "@shoelace-style/shoelace@2.20.1", "ag-grid-community@36.3.0",
)  # fmt: skip
_PORTS = ("Dover", "Calais", "Ostend", "Harwich", "Dieppe", "Cork", "Bergen", "Kiel")
_SHIPS = ("Auk", "Curlew", "Dunlin", "Fulmar", "Gannet", "Petrel", "Puffin", "Skua", "Tern")
_START_SECONDS = 120


def voyages() -> list[dict]:
    chance = random.Random(1)
    return [
        {
            "id": number,
            "ship": chance.choice(_SHIPS),
            "port": chance.choice(_PORTS),
            "day": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            "fare": fare,
        }
        for number, fare in enumerate(chance.sample(range(100, 9000), 500), 1)
    ]


@contextmanager
def django(database: Path) -> Iterator[str]:
    script = str(_BENCH / "peers/django_admin.py")
    with _running(database.parent, "django==5.2.20", script, str(database), PASSWORD) as base:
        yield base


@contextmanager
def datasette(database: Path) -> Iterator[str]:
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE voyages (id INTEGER PRIMARY KEY, ship, port, day, fare INTEGER)")
        connection.executemany("INSERT INTO voyages VALUES (:id, :ship, :port, :day, :fare)", voyages())
    with _running(database.parent, "datasette==0.65.7", "-m", "datasette", str(database), "-p0") as base:
        yield base


def serve_widgets(web: Web) -> None:
    """Each library has a page of its name, which posts what the person has chosen to /save."""
    modules = node_packages("widgets", _LIBRARIES)

    def module(visit: Handler) -> None:
        path = modules / visit.seen.place.removeprefix("/modules/")
        if path.is_file():
            visit.reply(path.read_bytes(), content_type=mimetypes.guess_type(path)[0])
        else:
            visit.reply("No such file", 404)

    for page in _PAGES.glob("*.html"):
        web.serve(f"/{page.stem}", page.read_bytes())
    web.serve("/modules/*", module)
    web.serve("/modules/react-select.bundle.js", _bundled(modules), content_type="text/javascript")
    web.serve("/voyages.json", voyages())
    web.serve("/favicon.ico", status=204)
    web.serve("/save", SAVED)


def _bundled(modules: Path) -> bytes:
    node, source = shutil.which("node") or absent("Node.js"), (_PAGES / "react-select.jsx").read_bytes()
    command = [node, "esbuild/bin/esbuild", "--bundle", "--minify", "--loader=jsx", "--jsx=automatic"]
    environment = bare_environment(str(modules))
    return subprocess.check_output(command, input=source, cwd=modules, env=environment)


@contextmanager
def _running(folder: Path, requirement: str, *arguments: str) -> Iterator[str]:
    """Gives the address that the application prints."""
    try:
        python = python_peer(requirement)
    except (OSError, subprocess.CalledProcessError):
        absent(requirement)
    log, deadline = folder / "application.log", time.monotonic() + _START_SECONDS
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [python, *arguments], stdout=output, stderr=output, cwd=folder, env=bare_environment(str(folder))
        ) as process,
    ):
        try:
            while not (found := re.search(r"(http://127\.0\.0\.1:\d+)\s", log.read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise SystemExit(f"{requirement} did not start: {log.read_text()}")
                time.sleep(0.1)
            yield found[1]
        finally:
            process.terminate()
