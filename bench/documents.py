"""PDF pages a second beside MarkItDown, and how long the first part of a long PDF takes.

The rate is over the 119 pages of the ICDAR PDFs. The first part is timed over stdio, without the cache. The
libraries' size is that on disk, without bytecode.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pypdfium2

from bench.driver import compile_sources, drive
from bench.peers.install import python_peer
from bench.report import Report
from tests.support.web import Web

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "documents" / "tables"
ROUNDS = 5
TIMED = """
import sys, time
{}
read(sys.argv[1])
started = time.process_time()
for path in sys.argv[1:]:
    read(path)
print(time.process_time() - started)
"""
OURS = """
from trotline.extract.content import extract
from trotline.extract.document import Options
read = lambda path: extract(open(path, "rb").read(), "", path, Options()).markdown
"""
THEIRS = "from markitdown import MarkItDown\nread = MarkItDown().convert"


def cpu_seconds(python: str, reader: str, paths: list[Path]) -> float:
    done = subprocess.run([python, "-c", TIMED.format(reader), *paths], capture_output=True, check=True)
    return float(done.stdout)


def joined(paths: list[Path], count: int, folder: Path) -> bytes:
    """Real pages, over and over."""
    whole, sources = pypdfium2.PdfDocument.new(), [pypdfium2.PdfDocument(path) for path in paths]
    while len(whole) < count:
        for source in sources:
            if wanted := min(len(source), count - len(whole)):
                whole.import_pages(source, list(range(wanted)))
    whole.save(folder / "joined.pdf")
    return (folder / "joined.pdf").read_bytes()


def first_part_seconds(paths: list[Path]) -> dict[int, float]:
    command = ["env", "TROTLINE_CACHE_TTL=0", sys.executable, "-m", "trotline", "serve", "--allow-private"]
    with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web, drive(command) as server:
        smallest = sorted(paths, key=lambda path: path.stat().st_size)[:12]
        urls = {count: web.serve(f"/{count}", joined(smallest, count, Path(folder))) for count in (20, 1000)}
        times = {count: [] for count in urls}
        for _ in range(ROUNDS + 1):
            for count, url in urls.items():
                started = time.perf_counter()
                assert "[Page 2]" in server.call("read_url", url=url)["content"][0]["text"]
                times[count].append(time.perf_counter() - started)
    return {count: median(each[1:]) for count, each in times.items()}


def main() -> None:
    if not (paths := sorted(FOLDER.glob("*.pdf"))):
        raise SystemExit("This needs the PDFs in ../shared/documents.")
    compile_sources()
    pages, report = sum(len(pypdfium2.PdfDocument(path)) for path in paths), Report()
    theirs = cpu_seconds(python_peer("markitdown[pdf]"), THEIRS, paths)
    ours = cpu_seconds(sys.executable, OURS, paths)
    print(f"{pages} pages. A second of CPU reads {pages / ours:.1f}, and MarkItDown's {pages / theirs:.1f}")
    report.at_least("pages a second, ours over MarkItDown's", theirs / ours, 5)
    seconds = first_part_seconds(paths)
    print(f"The first part: {seconds[20]:.2f} s of 20 pages, {seconds[1000]:.2f} s of 1,000")
    report.at_most("the first part of 1,000 pages, over that of 20", seconds[1000] / seconds[20], 3)
    report.finish()
