import random
import re

import msgspec
import pytest

from tests.support.pages import each_written
from trotline.extract.document import Options
from trotline.extract.html.page import extract_html
from trotline.failures import Failure, TooLarge

URL = "https://example.org/"
TEXT = "The words at the very bottom of the page."


def read(html, selector="body"):
    return extract_html(html, URL, Options(selector, details=True))


@pytest.mark.parametrize(
    "opening", ["<div>", "<span>", "<ul><li>", "<table><tr><td>", "<blockquote>", "<x-y>"]
)
def test_extreme_nesting_is_refused(opening):
    with pytest.raises(TooLarge, match="nests"):
        read(opening * 100_000 + TEXT)


@pytest.mark.parametrize("selector", ["", "body"])
@pytest.mark.parametrize(
    "opening",
    [
        "<div>",
        "<ul><li>",
        "<table><tr><td>",
        "<blockquote>",
        "<dl><dd>",
        "<h2><span>",
        "<pre>",
        "<sup>",
        "<q>",
    ],
)
def test_nesting_past_the_recursion_limit_keeps_the_text(opening, selector):
    assert TEXT in read(opening * 1200 + TEXT, selector).markdown


def test_a_template_inside_a_drawing_is_no_shadow_root():
    assert TEXT in read(f'<svg><x-y><template shadowrootmode="open"></template></x-y></svg>{TEXT}').markdown


def test_deep_mathml_keeps_the_text():
    assert "x" in read("<math>" + "<mrow>" * 2000 + "<mi>x</mi>").markdown


@pytest.mark.parametrize("unclosed", [1000, 3000])
def test_unclosed_formatting_is_not_copied_into_every_paragraph(unclosed):
    html = "<p>" + "".join(f"<b id={number}>" for number in range(unclosed)) + "<p>word</p>" * 1000
    document = read(html)
    assert document.markdown.count("word") == 1000
    assert len(document.markdown) < len(html)


def test_tags_that_need_no_closing_are_not_nesting():
    assert read("<ul>" + "<li><span>item<br>" * 6000).markdown.count("item") == 6000


def test_huge_spans_are_bounded():
    markdown = read("<table>" + "<tr><td colspan=999999 rowspan=999999>a<td>b" * 1000).markdown
    assert markdown.count("b") == 1000
    assert len(markdown) < 200_000


def test_tag_soup_gives_a_document_or_a_named_failure():
    tags = re.findall(
        r"<(.*?)>",
        """<a><a href=#n><a href=/x><b><i><sup><code><pre><br><p id=n><ul><ol><li><table><tr><td rowspan=0>
        <th colspan=3><h2><dd><dt><math><mfrac><msup><span class=math><div hidden><noscript><img alt=x src=y>
        <blockquote><button><svg><summary><hr><div class=gutter><frameset><span style=font-size:0>""",
    )
    pieces = [f"<{tag}>" for tag in tags] + [f"</{tag.split()[0]}>" for tag in tags]
    pieces += ["word", " ", "1", "*", "\u200b", "[", "\\(", "$$", "\n"] * 4
    chance = random.Random(1)
    documents = 0
    for _ in range(500):
        try:
            document = read("".join(chance.choices(pieces, k=60)))
        except Failure:
            continue
        documents += 1
        assert msgspec.msgpack.encode(document)
        assert all(each.strip() and "\x00" not in each for each in each_written(document.blocks))
    assert documents > 300
