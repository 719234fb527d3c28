"""The same code gives the same value, or the same kind of error, in the sandbox and in CPython."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.programs.test_run_code import needs_interpreter
from tests.properties.effort import examples
from trotline.programs import interpreter
from trotline.programs.hints import way_that_works

pytestmark = needs_interpreter


def pieces(*choices, most=10):
    return st.lists(st.sampled_from(choices), max_size=most).map("".join)


TEXT = pieces("a", "é", "😀", " ", ",", ";", '"', "\n", "\r", "\r\n", "\t", "\x0c", "\u2028", "1")
URL = pieces(
    *[
        "http:",
        "//",
        "/",
        "a.b",
        "A.c",
        ":",
        "80",
        "@",
        "?",
        "#",
        "&",
        "=",
        ";",
        "+",
        "%",
        "%C3%A9",
        "%ff",
        "..",
        "é",
        "[",
        "]",
        "[::1]",
    ],
    " ",
    most=12,
)
PLACE = st.integers(-1, 12)
STEP = st.one_of(
    st.sampled_from(
        ["read()", "readline()", "readlines()", "__next__()", "tell()", "getvalue()", "truncate()"]
    ),
    TEXT.map("write({!r})".format),
    st.builds("{}({})".format, st.sampled_from(["read", "readline", "seek", "truncate"]), PLACE),
    st.sampled_from(["seek(0)", "seek(0, 1)", "seek(0, 2)", "seek(1, 2)", "write(1)", "close()"]),
)


def run(code):
    interpreter.open_session(interpreter.Limits(60, 1 << 28, 1 << 20, 1))
    step = interpreter.start(code)
    assert step.error is None, step.error
    return step.printed


def assert_same(setup, *expressions):
    code = f"{setup}\nseen = []\n" + "".join(
        f"try:\n    seen.append(repr({each}))\nexcept Exception as e:\n    seen.append(type(e).__name__)\n"
        for each in expressions
    )
    exec(code, names := {})
    assert run(code + "print('\\n'.join(seen))").split("\n")[:-1] == names["seen"]


@examples(200)
@given(TEXT, st.sampled_from([None, "", "\n", "\r", "\r\n"]), st.lists(STEP, min_size=1, max_size=12))
def test_string_io(text, newline, steps):
    assert_same(
        f"import io\nf = io.StringIO({text!r}, newline={newline!r})", *(f"f.{each}" for each in steps)
    )


@examples(100)
@given(TEXT, st.lists(st.lists(TEXT | st.none() | st.integers() | st.floats(-9, 9), max_size=3), max_size=3))
def test_csv(text, rows):
    assert_same(
        f"import csv, io\ntext = {text!r}\nout = io.StringIO(newline='')\n"
        f"csv.writer(out).writerows({rows!r})",
        "list(csv.reader(io.StringIO(text)))",
        "list(csv.reader(io.StringIO(text, newline=''), delimiter=';'))",
        "list(csv.DictReader(io.StringIO(text, newline='')))",
        "out.getvalue()",
        "(out.seek(0), list(csv.reader(out)))",
    )


@examples(150)
@given(URL, URL)
def test_urls(url, other):
    assert_same(
        f"import urllib.parse\nfrom urllib import parse as p\nu, v = {url!r}, {other!r}",
        *(
            f"p.{name}(u)"
            for name in [
                "urlparse",
                "urlsplit",
                "urldefrag",
                "quote",
                "quote_plus",
                "unquote",
                "unquote_plus",
            ]
        ),
        *(
            f"p.urlparse(u).{name}"
            for name in ["hostname", "username", "password", "path", "geturl()", "_asdict()"]
        ),
        "urllib.parse.urljoin(u, v)",
        "(p.parse_qs(u), p.parse_qsl(u, keep_blank_values=True), p.quote(u, safe=''))",
        "(tuple(p.urlsplit(u)), p.urlsplit(u)[1:3], p.urlsplit(u) == p.urlsplit(v), p.urldefrag(u).url)",
        "(p.urlunparse(p.urlparse(u)._replace(query=v)), p.urlunsplit(p.urlsplit(u)), v in p.urlsplit(u))",
        "p.urlencode({u: v, 'n': [1, u], 2: None})",
        "p.urlencode([(u, {v: 1}.keys()), ('n', (True, b'\\xff')), (1, 2.5)], True, '/', quote_via=p.quote)",
        "p.urlsplit('//a:81' + u).port == 81 if u[:1] in '/?#' else None",
    )


@examples(40)
@given(TEXT)
def test_getters_and_text(text):
    assert_same(
        f"import datetime, heapq, html, string, textwrap\n"
        f"from operator import attrgetter, itemgetter\nt = {text!r}",
        "(itemgetter(0)(t), itemgetter(1, -1)(t))",
        "sorted(t.split(','), key=itemgetter(0))",
        "[heapq.nlargest(n, t, key=str.isalpha) + heapq.nsmallest(n, t) for n in (-1, 1, 3)]",
        "attrgetter('year', 'day')(datetime.date(2024, 2, 29))",
        "(html.unescape(html.escape(t)), html.escape(t), string.punctuation, string.capwords(t))",
        "(textwrap.wrap(t, 4), textwrap.dedent(t), textwrap.indent(t, '>'), textwrap.shorten(t, width=8))",
    )


def test_a_long_file_of_urls_is_read_within_the_limits():
    code = (
        "import csv, io\nfrom urllib.parse import urlsplit\n"
        "text = ''.join([f'{n},http://é{n % 7}.test/\\n' for n in range(20_000)])\n"
        "print(len({urlsplit(url).hostname for _, url in csv.reader(io.StringIO(text))}))"
    )
    assert run(code) == "7\n"


@pytest.mark.parametrize("name", re.split(", | or ", way_that_works("No module named", [])[12:]))
def test_each_module_that_an_error_offers_is_there(name):
    assert run(f"import {name}\nprint('ok')") == "ok\n"
