import json

import msgspec
import pytest

from trotline.dates import iso_date
from trotline.extract.html.metadata import read_metadata
from trotline.extract.html.parsing import parse


def metadata(html):
    return read_metadata(parse(html), "https://www.example.org/a/b")


def script(text):
    return f'<script type="application/ld+json">{text}</script>'


def test_meta_elements():
    found = metadata(
        '<html lang="de_AT"><base href="/root/"><link rel="canonical" href="c">'
        '<meta name="Author" content="Ada">'
        '<meta property="article:published_time" content="2024-03-01T10:00:00+0100">'
        '<meta name="description" content="Two\n lines">'
    )
    assert (found.language, found.canonical) == ("de-AT", "https://www.example.org/root/c")
    assert (found.author, found.published) == ("Ada", "2024-03-01T10:00:00+01:00")
    assert found.description == found.tags["description"] == "Two lines"


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Rain | Example</title>", "Rain"),
        ('<title>Rain - Daily Post</title><meta property="og:site_name" content="The Daily Post">', "Rain"),
        ("<title>Rain - a history — Post</title><h1>Rain - a history</h1>", "Rain - a history"),
        ("<title>Paris - Berlin</title>", "Paris - Berlin"),
        ("<title>Example | Pricing</title><h1>Example</h1>", "Example | Pricing"),
        ("<svg><title>Icon</title></svg><h1>Rain</h1>", "Rain"),
    ],
)
def test_a_title_loses_the_site_only_where_that_is_clear(html, title):
    assert metadata(html).title == title


def test_json_ld_gives_authors_by_reference():
    graph = [
        {"@type": "Article", "author": [{"@id": "#a"}, "Bo"], "datePublished": "May 3, 2021"},
        {"@id": "#a", "name": "Ada"},
    ]
    found = metadata(script("{broken") + script(json.dumps({"@graph": graph})))
    assert (found.author, found.published, found.json_ld) == ("Ada, Bo", "2021-05-03", [{"@graph": graph}])


@pytest.mark.parametrize(
    "value",
    ["9" * 5000, '"\\ud800"', '{"\\udc00": NaN}', "[" * 500 + "]" * 500, "[" * 50_000, f'"{"x" * 300_000}"'],
    ids=["integer", "surrogate", "key", "deep", "deeper", "long"],
)
def test_odd_json_ld_can_still_be_sent(value):
    found = metadata(script(f'{{"@type": {value}, "author": {value}}}') + script('{"name": "next"}'))
    assert found.json_ld[-1] == {"name": "next"}
    assert len(msgspec.msgpack.encode(found)) < 20_000


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2020-01-02", "2020-01-02"),
        ("2020/1/2", "2020-01-02"),
        ("Thu, 2 Jan 2020 10:00 GMT", "2020-01-02"),
        ("Thu, 09/25/2025 - 11:38", "2025-09-25"),
        ("03/04/2020", "03/04/2020"),
        ("2020-13-45", "2020-13-45"),
    ],
)
def test_dates(written, iso):
    assert iso_date(written) == iso
