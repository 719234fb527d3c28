"""What may be quoted from a page, and whether it is taken for an answer."""

import pytest
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from tests.support.pages import page_of
from trotline.extract.document import Options
from trotline.extract.html.page import extract_html
from trotline.research.answer.evidence import find_evidence
from trotline.research.answer.plain import runs_of
from trotline.research.answer.result import Answer, Finding, SourceLink, with_quotations
from trotline.research.answer.verdict import seems_answered, worth_quoting

LINK = "https://shop.example/kettle?" + "&amp;".join(f"k{n}=a9x{n}" for n in range(60))
WORDY = " ".join(f"spout number {n} pours well" for n in range(40))
PAGE = f"""<title>Kettles</title><article><h1>Kettles</h1>
<p>A steel kettle boils a litre of water in three minutes, and sunlight does not fade its paint.</p>
<p>These are the prices of our kettles:</p><ul><li>Small, 20 euros</li><li>Large, 35 euros</li></ul>
<h2>Advice</h2><ul><li>Our choice is <a href="{LINK}">the blue kettle</a>, which whistles.</li>
<li><img src="{LINK}" alt="A photo. It shows a kettle. {WORDY}"> The red kettle stays quiet.</li></ul>
<div class="alert alert-warning" role="alert"><p>Never boil an empty kettle.</p></div>
<table><tr><th>Name</th><th>Notes</th><th>Year</th></tr>
<tr><td><a href="{LINK}">Copper kettle</a></td><td>{WORDY}</td><td>1962</td></tr>
<tr><td>Tin kettle</td><td>Light</td><td>1970</td></tr></table></article>"""


MANUAL = """<title>Manual</title><main><h1>Manual</h1>
<ul><li><a href="/a">How to descale a kettle with vinegar</a></li>
<li><a href="/b">How to descale a kettle with lemons</a></li></ul>
<h2 id="heat">Heating</h2><p>The heater warms the water from below, and a switch stops it at the boil.</p>
<dl><dt id="heater.warm">warm(degrees)</dt><dd><p>Holds the water at one temperature.</p>
<p>This keeps tea hot:</p><pre><code class="language-python">if tea:
    warm(80)  # ```</code></pre></dd></dl>
<h2 id="care">Care</h2><p>Unplug the heater before you wipe it, and let the base dry.</p>
<p>Can a kettle poach an egg?</p></main>"""


def evidence(question, html=PAGE):
    page = page_of("", extract_html(html, "https://shop.example/", Options()))
    return find_evidence(question, [page], 60)[0]


def quoted(*found):
    base = Answer(
        answer="", answered=True, mode="quotations", citations=[], search_results=[], provider="", model=None,
        deadline_exceeded=False,
    )  # fmt: skip
    pages = [SourceLink("Manual", "https://shop.example/manual#old")]
    return with_quotations(base, pages, [Finding("", True, list(found), list(found))], 1000)


def test_passages_keep_their_order_headings_anchors_and_fences():
    answer = quoted(evidence("unplug", MANUAL)[0], evidence("keep tea hot", MANUAL)[0])
    assert answer.answer.splitlines()[1:] == [
        "## Manual > Heating",
        "“warm(degrees)” [1]",
        "“Holds the water at one temperature.” [1]",
        "“This keeps tea hot:” [1]",
        "````python",
        "if tea:",
        "    warm(80)  # ```",
        "````",
        "[1]",
        "## Manual > Care",
        "“Unplug the heater before you wipe it, and let the base dry.” [2]",
    ]
    assert [link.url.partition("manual")[2] for link in answer.citations] == ["#heater.warm", "#care"]


@pytest.mark.parametrize("question", ["How to descale a kettle with vinegar", "Can a kettle poach an egg?"])
def test_links_and_the_question_itself_are_no_answer(question):
    found = evidence(question, MANUAL)
    assert not seems_answered(question, found)
    assert not any("descale" in each.text or "poach" in each.text for each in found)


def test_a_complete_answer_is_not_padded():
    found = evidence("When do I unplug the heater?", MANUAL)
    assert sum(each.score > 0 for each in found) > 1
    assert [each.text[:6] for each in worth_quoting("When do I unplug the heater?", found, True)] == [
        "Unplug"
    ]


@pytest.mark.parametrize(("logit", "answered"), [(6, True), (-6, False)])
def test_the_cross_encoder_overrules_matching_words(logit, answered):
    found = [replace(each, judged=logit) for each in evidence("steel kettle water")]
    assert seems_answered("steel kettle water", found) is answered


def test_no_markup_is_quoted_even_where_a_list_or_a_row_is_cut():
    visible = "".join(LexborHTMLParser(PAGE).text().split())
    runs = [run for each in evidence("kettle") for run in runs_of(each.text)]
    assert [run for run in runs if "".join(run.split()) not in visible] == []
    for words in ("the blue kettle, which whistles", "stays quiet", "Never boil", "Copper kettle", "1962"):
        assert any(words in run for run in runs)


def test_a_lead_in_brings_what_it_introduces():
    runs = runs_of(evidence("What are the prices?")[0].text)
    assert runs == [
        "These are the prices of our kettles:",
        "Small, 20 euros",
        "Large, 35 euros",
    ]


@pytest.mark.parametrize(
    ("question", "absent", "answered"),
    [
        ("Could you please tell me how long a steel kettle would boil water?", (), True),
        ("does sun fade a kettle's paint", (), True),
        ("Does A Steel Kettle Boil Water Quickly", ("Quickly",), True),
        ("Roughly how many minutes does a steel kettle boil water?", ("Roughly",), True),
        ("Does a steel kettle boil water in Bolivia?", ("Bolivia",), False),
        ("steel kettle prices in 1987", ("1987",), False),
        ("who invented the steel kettle", ("invented",), False),
    ],
)
def test_being_on_the_subject_is_not_answering(question, absent, answered):
    found = evidence(question)
    assert found[0].absent == absent
    assert seems_answered(question, found) is answered
