"""How much of the structure in real manuals survives extraction, and whether a term finds its definition.

It needs Debian's postgresql-doc, python3-doc, git-doc, mkdocs-doc and libeigen3-doc.

Each heading, code block, table cell and contents entry in a page's main element must be in our Markdown. A
lookup passes a term that its page defines once as `query`, and must get the start of the definition within
1,000 tokens. There are 200 in each of three manuals.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from bench import lookups
from bench.manuals import MANUALS, Manual
from bench.report import Report
from trotline.extract.document import Options
from trotline.extract.html.page import extract_html
from trotline.failures import Failure

KINDS = ("headings", "code blocks", "table cells", "contents entries")
_TARGET = re.compile(r"\]\((?:[^\s()]|\([^\s()]*\))*\)")
_FENCE = re.compile(r"^[ >]*(?:(?:-|\d+\.) +)?(?:```|~~~).*$", re.M)
_NUMBERING = re.compile(r"^[ >]*\d+\. |\[!\w+\]|!\[[^\]]*\]", re.M)


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _words(markdown: str) -> str:
    """Code may look like Markdown, so both sides of a comparison lose their link targets and fences."""
    return _FENCE.sub("", _TARGET.sub("]", markdown))


def expected(manual: Manual, html: str, url: str) -> Iterator[tuple[str, str]]:
    """The kind and the text of each thing in the main element. An entry of the contents is its address."""
    tree = LexborHTMLParser(html)
    for unseen in tree.css("script, style, .lineno, .linenos, .ttc, .headerlink"):
        unseen.decompose(recursive=False)
    for main in tree.css(manual.main):
        yield from (("headings", node.text()) for node in main.css("h1, h2, h3, h4, h5, h6"))
        yield from (("code blocks", node.text()) for node in main.css("pre, div.fragment"))
        yield from (("table cells", node.text()) for node in main.css("td, th") if _is_innermost(node))
        for link in main.css(manual.contents):
            if href := link.attributes.get("href"):
                yield "contents entries", urljoin(url, href)


def _is_innermost(cell: LexborNode) -> bool:
    return cell.css_first("table") is None


def survivors(manual: Manual, html: str, url: str) -> Iterator[tuple[str, str, bool]]:
    """A thing survives if all its letters and digits are there in order: a heading's in a heading."""
    try:
        markdown = extract_html(html, url, Options()).markdown
    except Failure:
        markdown = ""
    words = _words(markdown)
    whole, unnumbered = letters(words), letters(_NUMBERING.sub("", words))
    headings = Counter(map(letters, re.findall(r"^[ >]*(?:- )?#+ (.*)", words, re.M)))
    addresses = set(_TARGET.findall(markdown))
    for kind, text in expected(manual, html, url):
        if kind == "contents entries":
            yield kind, text, f"]({text})" in addresses
        elif not (wanted := letters(_words(text))):
            continue
        elif kind == "headings":
            headings[wanted] -= 1
            yield kind, text, headings[wanted] >= 0
        else:
            yield kind, text, wanted in whole or wanted in unnumbered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, help="a seeded sample of so many from each manual")
    parser.add_argument("--losses", action="store_true", help="list the pages that lose something")
    options, report = parser.parse_args(), Report()
    for manual in MANUALS:
        found, kept = Counter(), Counter()
        for url, html in manual.pages(options.pages):
            things = list(survivors(manual, html, url))
            found.update(kind for kind, _, _ in things)
            kept.update(kind for kind, _, survives in things if survives)
            if options.losses and (lost := [(kind, text) for kind, text, survives in things if not survives]):
                counts, first = Counter(kind for kind, _ in lost), " ".join(lost[0][1].split())
                print(f"  {url}: {dict(counts)}, {first[:70]!r}")
        for kind in filter(found.get, KINDS):
            report.at_least(f"{manual.name}, {found[kind]:,} {kind}", kept[kind] / found[kind], 0.99)
    lookups.measure(report, show_misses=options.losses)
    report.finish()


if __name__ == "__main__":
    main()
