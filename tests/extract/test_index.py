import pytest

from trotline.extract.document import Options
from trotline.extract.html.index import Index
from trotline.extract.html.page import extract_html
from trotline.extract.html.parsing import parse

PAGE = """<!doctype html><link rel="Next up" href="/2" id="top"><body class="tabs">
<div class="Pager\twide" id="one"><a href="/a.b#c" accesskey="N" role="gridcell">A</a><!-- note -->
<span class="pagers" role="tab" hidden><b class="wide" role="tablist">B</b></span></div>
<p class="" id="one"><a href="/axb#c" accesskey="nn" role="cells">C</a></p>"""


@pytest.mark.parametrize(
    "selector",
    [
        "a, span, div",
        ".wide",
        "b.wide, .pagers",
        "[hidden]",
        "[class]",
        "[class*=pager]",
        "[class*=pager i]",
        "[role=tab]",
        "[role^=tab]",
        "[role$=cell]",
        "[accesskey=n i]",
        'a[href*="/a.b#"]',
        ":is(a, link)[href]:is([rel~=next i], [accesskey=n i])",
        ":is(p, :is(b, div):is(.wide, [hidden]))",
    ],
)
def test_the_index_finds_what_the_parser_does(selector):
    tree = parse(PAGE)
    expected = list(dict.fromkeys(node.mem_id for node in tree.css(selector)))
    assert expected
    assert [node.mem_id for node in Index(tree).css(selector)] == expected


@pytest.mark.parametrize("selector", ["div a", "div > a", "a:not([href])", "#one"])
def test_a_selector_that_the_index_cannot_answer_is_refused(selector):
    with pytest.raises(ValueError, match="cannot answer"):
        Index(parse(PAGE)).css(selector)


def test_the_index_follows_what_is_removed_and_added():
    index = Index(parse(PAGE))
    assert [node.tag for node in index.css("[id]", in_body=True)] == ["div", "p"]
    assert not index.css(".new")
    index.css("div")[0].decompose()
    added = index.tree.create_node("i")
    added.attrs["class"] = "new"
    index.tree.body.insert_child(added, move=True)
    index.add(added)
    assert [node.tag for node in index.css(".wide, .new")] == ["i"]
    assert [node.tag for node in index.with_id("one")] == ["p"]


@pytest.mark.parametrize(
    "html",
    [
        '<p style="text-decoration: line-through">Old <span class="gone">secret</span></p>',
        '<dl class="toc"><dt>One <span class="gone">secret</span></dt></dl>',
        '<div><template shadowrootmode="open">One <span hidden>secret</span></template></div>',
        '<iframe srcdoc="<p>One <span hidden>secret</span>"></iframe>',
        '<iframe class="gone" src="https://example.org/secret"></iframe>',
        '<svg class="gone"><text>secret</text><text>words</text></svg>',
        '<math id="gone"><mi>secret</mi></math>',
        '<button id="gone" aria-controls="p" aria-expanded="false">secret?</button><div id="p">One</div>',
    ],
)
def test_what_is_hidden_stays_so_when_a_step_rewrites_it(html):
    def text(markup):
        page = f"<style>.gone, #gone {{display: none}}</style><p>Some words that are shown.</p>{markup}"
        return extract_html(page, "https://example.org/", Options("body")).markdown

    assert "secret" not in text(html)
    assert "secret" in text(html.replace("gone", "here").replace(" hidden", ""))
