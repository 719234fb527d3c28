"""A folder of 10,000 mixed files: indexing beside reading, memory, and a search after an edit.

python -m bench folders [FILES]

Reading is `read_url` on each file, eight at once, in a server of its own. The models are off, since their
time would hide that of the folder.
"""

import json
import random
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from statistics import median

from bench.driver import Driver, drive
from bench.report import Report
from tests.extract.test_office_texts import docx
from tests.support.pdfs import pdf, text
from tests.support.workbooks import xlsx_parts, zipped

ROUNDS = 15
SETTINGS = {"TROTLINE_EMBEDDING_MODEL": "none", "TROTLINE_RERANK_MODEL": "none"}
CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("bcdfglmnprstaeiouaeiou", k=CHANCE.randint(3, 9))) for _ in range(30_000)]
RANKS = [*accumulate(1 / rank for rank in range(1, len(WORDS) + 1))]
"""Words come as often as Zipf's law says."""


def sentence() -> str:
    return " ".join(CHANCE.choices(WORDS, cum_weights=RANKS, k=CHANCE.randint(6, 14))).capitalize() + "."


def paragraphs() -> list[str]:
    count = min(int(CHANCE.lognormvariate(2, 1)) + 1, 200)
    return [" ".join(sentence() for _ in range(5)) for _ in range(count)]


def sheet(rows: list[str]) -> bytes:
    cells = (
        f'<c t="inlineStr"><is><t>{each[:60]}</t></is></c><c><v>{n}</v></c>' for n, each in enumerate(rows)
    )
    return zipped(xlsx_parts(f"<sheetData>{''.join(f'<row>{each}</row>' for each in cells)}</sheetData>"))


def pages(parts: list[str]) -> bytes:
    lines = [[text(sentence(), y=700 - 14 * n) for n in range(40)] for _ in range(len(parts) // 8 + 1)]
    return pdf(lines)


KINDS: dict[str, tuple[int, Callable[[list[str]], str | bytes]]] = {
    "md": (30, lambda parts: "".join(f"## {each[:20]}\n\n{each}\n\n" for each in parts)),
    "py": (
        25,
        lambda parts: "".join(f'def f{n}():\n    """{each[:90]}"""\n\n' for n, each in enumerate(parts * 4)),
    ),
    "txt": (10, "\n\n".join),
    "html": (
        10,
        lambda parts: "<html><body>" + "".join(f"<h2>{each[:20]}</h2><p>{each}</p>" for each in parts),
    ),
    "json": (6, lambda parts: json.dumps([{"id": n, "text": each} for n, each in enumerate(parts)])),
    "csv": (6, lambda parts: "id,text\n" + "".join(f"{n},{each[:80]}\n" for n, each in enumerate(parts * 4))),
    "docx": (
        5,
        lambda parts: zipped(docx("".join(f"<w:p><w:r><w:t>{each}</w:t></w:r></w:p>" for each in parts))),
    ),
    "pdf": (5, pages),
    "xlsx": (3, lambda parts: sheet(parts * 4)),
}
"""Each has its share of a hundred files."""


def fill(folder: Path, count: int) -> list[Path]:
    (folder / ".gitignore").write_text(
        "".join(f"*.{each}\n/{each}/\n" for each in WORDS[-50:] if each not in KINDS)
    )
    paths = []
    for n, kind in enumerate(CHANCE.choices([*KINDS], [share for share, _ in KINDS.values()], k=count)):
        paths.append(path := folder / f"part{n % 20}" / f"unit{n % 500}" / f"file{n}.{kind}")
        path.parent.mkdir(parents=True, exist_ok=True)
        content = KINDS[kind][1](paragraphs())
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return paths


def search(server: Driver, folder: Path, query: str) -> tuple[float, dict]:
    started = time.perf_counter()
    answer = server.call("search_site", url=str(folder), query=query)["structuredContent"]
    return time.perf_counter() - started, answer


def index(server: Driver, folder: Path) -> tuple[float, list[float], dict]:
    """Gives the seconds until the index is complete, and the megabytes at each half second."""
    memory, done, started = [], threading.Event(), time.perf_counter()

    def watch() -> None:
        while not done.wait(0.5):
            memory.append(server.megabytes())

    (watcher := threading.Thread(target=watch)).start()
    try:
        answer = search(server, folder, WORDS[50])[1]
        while answer["notes"][0].startswith("Not read yet"):
            answer = search(server, folder, WORDS[50])[1]
    finally:
        done.set()
        watcher.join()
    return time.perf_counter() - started, memory, answer


def main() -> None:
    report, count = Report(), int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as name:
        paths = fill(folder := Path(name), count)
        command = [sys.executable, "-m", "trotline", "serve", "--allow-folder", name]
        with drive(command, SETTINGS) as server:
            reading = server.rate("read_url", ({"url": str(each), "max_tokens": 50_000} for each in paths), 8)
        with drive(command, SETTINGS) as server:
            seconds, memory, answer = index(server, folder)
            assert (answer["pages_indexed"], answer["complete"]) == (count, True), answer
            unedited, edited = [], []
            for n, path in enumerate([each for each in paths if each.suffix == ".md"][:ROUNDS]):
                unedited.append(search(server, folder, f"{WORDS[100 + n]} {WORDS[900 + n]}")[0])
                path.write_text(f"{path.read_text()}\n{WORDS[100 + n]} {WORDS[900 + n]} lighthouse{n}x\n")
                time.sleep(0.1)
                edited.append(search(server, folder, f"{WORDS[100 + n]} {WORDS[900 + n]}")[0])
                assert path.name in search(server, folder, f"lighthouse{n}x")[1]["results"][0]["url"]
        size = sum(each.stat().st_size for each in paths) / 1e6
    third = len(memory) // 3
    middle, last = max(memory[third : 2 * third]), max(memory[2 * third :])
    print(f"{count:,} files, {size:.0f} MB: read at {reading:.0f} a second, indexed at {count / seconds:.0f}")
    print(f"Most memory in each third: {max(memory[:third]):.0f}, {middle:.0f} and {last:.0f} MB")
    print(f"A search: {median(unedited) * 1000:.0f} ms, and {median(edited) * 1000:.0f} ms after an edit")
    report.at_least("indexing, over reading", count / seconds / reading, 0.7)
    report.at_most("memory in the last third, over the second", last / middle, 1.1)
    report.at_most("a search after one edit, over one after none", median(edited) / median(unedited), 2)
    report.finish()


if __name__ == "__main__":
    main()
