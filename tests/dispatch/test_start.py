"""A start imports no heavy library, and starts no actor that the lists do not need."""

import json
import subprocess
import sys

from tests.support.app import app

LISTS = ("tools/list", "prompts/list", "resources/list")
LIGHT = "attr attrs backports brotli idna msgspec outcome platformdirs sniffio sortedcontainers trio"


def test_the_lists_import_no_heavy_library():
    requests = [json.dumps({"jsonrpc": "2.0", "id": method, "method": method}) for method in LISTS]
    program = (
        "import atexit, sys; before = set(sys.modules);"
        "atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr));"
        "from trotline.__main__ import main; main()"
    )
    command = [sys.executable, "-c", program, "serve", "--tools", "all"]
    ran = subprocess.run(command, input="\n".join(requests), capture_output=True, text=True, check=True)
    replies = [json.loads(line) for line in ran.stdout.splitlines()]
    assert {reply["id"] for reply in replies if "result" in reply} == set(LISTS)
    imported = {name.partition(".")[0] for name in ran.stderr.splitlines()[-1].split()}
    assert "trotline_protocol" in imported
    late = ("sites.sites", "browsing.session", "data.columns", "research.answer", "research.structured")
    assert not {f"trotline.{name}" for name in late} & {*ran.stderr.split()}
    libraries = {
        name for name in imported - sys.stdlib_module_names if not name.startswith(("trotline", "_"))
    }
    assert libraries - {"cython_runtime", "typing_extensions"} <= set(LIGHT.split())


async def test_each_actor_is_spawned_once_and_none_runs_before_it_is_asked(home):
    async with app() as services:
        actors = services.supervisor.snapshots()
        assert {actor.state for actor in actors} == {"dormant"}
    names = [actor.name for actor in actors]
    assert len(set(names)) == len(names) and {"reader", "call log", "index writer"} <= set(names)
    assert not home.exists()
