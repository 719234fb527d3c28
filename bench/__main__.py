"""Lists the benchmarks, or runs one. Each is imported only when it is run."""

import sys
from importlib import import_module
from typing import NamedTuple


class Benchmark(NamedTuple):
    module: str
    about: str
    has_help: bool = False
    """The others would take `--help` as a reason to run."""


BENCHMARKS = {
    "all": Benchmark("all", "Every figure of docs/benchmarks.md, with one summary", True),
    "load": Benchmark("load.command", "How much an MCP server holds, and which limits to set", True),
    "overload": Benchmark("load.overload", "Throughput, refusals, fairness and recovery past capacity", True),
    "soak": Benchmark("load.soak", "Mixed requests for a long time under seeded faults", True),
    "stdio": Benchmark("stdio", "Start-up, idle memory and call rate, beside the Python SDK"),
    "session": Benchmark(
        "session", "The memory of a session that reads, searches a site and uses the browser"
    ),
    "network": Benchmark("network", "Call rate over HTTP and WebSocket, beside the Python SDK"),
    "gateway": Benchmark("gateway", "Call rate and added latency, beside FastMCP's proxy"),
    "pauses": Benchmark("pauses", "The event loop's longest pause while 15 MB is cut"),
    "reading": Benchmark("reading", "Pages a second, beside mcp-server-fetch"),
    "browse_pages": Benchmark("browsing.pages", "Tokens, controls and clicks on 20 pages, beside Playwright"),
    "browse_jobs": Benchmark("browsing.jobs", "Tokens for five jobs in real applications, beside Playwright"),
    "extraction": Benchmark("extraction", "Accuracy and CPU time of HTML to Markdown, beside trafilatura"),
    "structure": Benchmark("structure", "What survives of real manuals, and lookups in them", True),
    "lookups": Benchmark("lookups", "How often a query for a term gives its definition"),
    "training": Benchmark("training.main_content", "Retrains the main-content scorer, and scores it"),
    "tables": Benchmark("tables", "Whether labelled tables on real pages are kept"),
    "sums": Benchmark("sums", "Sums by SQL over real tables, beside an independent calculation"),
    "questions": Benchmark("questions", "Tokens for five questions to data, and SQL beside csv and sqlite3"),
    "rows": Benchmark("rows", "A query on a CSV file of 200,000 rows, beside the csv module"),
    "workbooks": Benchmark("workbooks", "A workbook of 200,000 rows read to its end, beside openpyxl"),
    "pdf_tables": Benchmark("pdf_tables", "Table F1 on labelled PDFs"),
    "pdf_layout": Benchmark("pdf_layout", "Reading order, tables and headings of PDFs", True),
    "documents": Benchmark("documents", "PDF pages a second beside MarkItDown, and long PDFs"),
    "site": Benchmark("site", "search_site on a real site, beside plain FTS5", True),
    "names": Benchmark("names", "How often search_site gives a defined name's own section first", True),
    "folders": Benchmark("folders", "Indexing 10,000 local files beside reading them, and edits"),
    "programs": Benchmark("programs", "Tokens that a program saves, and what an empty one costs"),
    "first_programs": Benchmark("first_programs", "How many model-written programs are right at once"),
    "miniwob": Benchmark("miniwob.command", "MiniWoB++ tasks solved from the text of browse", True),
    "passages": Benchmark("passages", "How often an answer survives a small token budget"),
    "tokens": Benchmark("tokens", "The token estimate, beside the real count"),
    "search_faults": Benchmark("search_faults", "Searches while routes refuse, hang or answer junk", True),
    "ranking": Benchmark("ranking", "The ranker on retrieval sets, beside BM25"),
    "discovery": Benchmark("discovery", "How well plain words find tools, beside BM25"),
    "tool_requests": Benchmark("tool_requests", "What mcp_discover answers, with eight real servers"),
    "research": Benchmark("research", "Cited answers with no language model"),
    "languages": Benchmark("languages", "Questions in another language than the pages"),
    "intents": Benchmark("intents", "Intent accuracy on model-labelled queries"),
}


def listing() -> str:
    lines = "\n".join(f"  {name:16}{each.about}" for name, each in BENCHMARKS.items())
    return f"usage: python -m bench NAME [OPTION ...]\n\n{lines}\n\n`python -m bench NAME --help` says more."


def main() -> None:
    name, *options = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(listing())
        return
    if not (benchmark := BENCHMARKS.get(name)):
        print(f"There is no benchmark called {name!r}.\n\n{listing()}", file=sys.stderr)
        sys.exit(2)
    sys.argv = [f"python -m bench {name}", *options]
    try:
        module = import_module(f"bench.{benchmark.module}")
    except ModuleNotFoundError as error:
        sys.exit(f"{name} needs {error.name}. Try: uv run --group bench python -m bench {name}")
    if not benchmark.has_help and {"-h", "--help"} & set(options):
        print(module.__doc__.strip())
    else:
        sys.exit(module.main())


if __name__ == "__main__":
    main()
