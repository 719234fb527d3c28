"""How many model-written programs give the right answer on their first run. It needs Node.js.

They run against the real filesystem server and a server on the official SDK. The first twenty were written
knowing only the tool's description.
"""

import sys
import tempfile
import tomllib
from pathlib import Path

from bench.driver import Driver, drive
from bench.report import Report
from tests.support.gateway import entry, servers
from tests.support.node import peer
from tests.support.web import Web

_HERE = Path(__file__).parent
_SETS = ("first", "later")


def is_right(server: Driver, program: dict[str, str], site: str) -> bool:
    result = server.call("run_code", code=program["code"].replace("SITE", site))
    text = "\n".join(block["text"] for block in result["content"]).rstrip("\n")
    if text != program["answer"]:
        print(f"{'Failed' if result.get('isError') else 'Wrong'}: {program['name']}: {text[:400]!r}")
    return text == program["answer"]


def main() -> None:
    report = Report()
    data = tomllib.loads((_HERE / "data" / "first_programs.toml").read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as name, Web(folder := Path(name)) as web:
        for path, text in data["files"].items():
            (file := folder / "files" / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        for path, text in data["pages"].items():
            web.serve(path, text, content_type="application/json" if path.endswith(".json") else "text/html")
        children = {
            "files": entry(peer("server-filesystem", folder / "files")),
            "shop": entry([sys.executable, str(_HERE / "peers" / "sdk_shop.py")]),
        }
        with drive(
            [sys.executable, "-m", "trotline", "serve", "--allow-private", *servers(folder, **children)]
        ) as server:
            for key in _SETS:
                right = sum(is_right(server, program, web.base) for program in data[key])
                report.at_least(f"right answers of the {key} {len(data[key])}", right, 0.9 * len(data[key]))
    report.finish()
