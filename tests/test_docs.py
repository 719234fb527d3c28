import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from docs.generate import DOCS, regenerated

PAGES = [DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


@pytest.mark.parametrize("page", sorted(DOCS.glob("*.md")), ids=lambda page: page.name)
def test_generated_tables_are_current(page):
    assert page.read_text(encoding="utf-8") == regenerated(page), "run: python -m docs.generate"


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors_of(page):
    """GitHub drops a heading's punctuation, and numbers the headings that repeat."""
    tokens, slugs = tokens_of(page), []
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(each.content for each in inline.children).lower()
            slugs.append(re.sub(r"[^\w -]", "", words).replace(" ", "-"))
    return {f"{slug}-{n}" if (n := slugs[:at].count(slug)) else slug for at, slug in enumerate(slugs)}


def broken_links(page):
    inlines = (each for token in tokens_of(page) for each in token.children or ())
    for link in filter(None, (each.attrGet("href") or each.attrGet("src") for each in inlines)):
        parts = urlsplit(link)
        if parts.scheme or parts.netloc:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        has_anchor = parts.fragment and target.suffix == ".md"
        if not target.exists() or (has_anchor and unquote(parts.fragment) not in anchors_of(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "tides.md"
    page.write_text("# What `--neap` does\n\n[a](#what---neap-does) [b](tides.md#spring) ![c](gone.png)")
    assert list(broken_links(page)) == ["tides.md#spring", "gone.png"]
