"""The next page's address, and warnings where there is more but no address."""

import pytest

from tests.extract.test_main_content import article, prose, site
from trotline.extract.document import Options
from trotline.extract.html.page import extract_html

SITE = "https://example.com"
ROWS = "".join(f"<tr><td>Boat {n}<td>Kirkwall<td>{n} tonnes" for n in range(100))
TABLE = f"<h1>Boats</h1><table><tr><th>Name<th>Port<th>Weight{ROWS}</table>"


def read(html, path="/boats", selector=""):
    return extract_html(html, SITE + path, Options(selector))


@pytest.mark.parametrize("selector", ["", "table"])
@pytest.mark.parametrize(
    ("path", "pager", "address"),
    [
        ("/boats", '<a href="/boats-b.html">Next page</a>', "/boats-b.html"),
        ("/boats", '<p><a href="?page=2">Next »</a> <a href="?page=9">»</a></p>', "/boats?page=2"),
        ("/boats", '<p>1 <a href="/boats/2">2</a> <a href="/old">Older entries</a></p>', "/old"),
        ("/boats?start=20", '<p><a href="?start=0">1</a> 2 <a href="?start=40">3</a></p>', "/boats?start=40"),
        ("/boats", '<a href="?after=x7">More</a>', "/boats?after=x7"),
        ("/boats", '<a href="/feed/x7">Load more</a>', "/feed/x7"),
        ("/boats", '<button data-url="?page=2">Show more</button>', "/boats?page=2"),
        ("/boats", '<a href="?page=2"><svg></svg><span class="sr-only">Next</span></a>', "/boats?page=2"),
        ("/boats", '<link rel="next" href="/boats/page/2/">', "/boats/page/2/"),
        ("/boats", '<a rel="next" href="/boats/page/2/">Go on</a>', "/boats/page/2/"),
        ("/boats", '<p>Page 1 of 4 <a href="/b">Next</a></p>', "/b"),
        ("/boats", '<p class="pager"><a href="/a">1</a> 2 <a href="/c">3</a></p>', "/c"),
    ],
)
def test_the_next_page(path, pager, address, selector):
    document = read(site(TABLE + pager), path, selector)
    assert (document.next_page, document.warnings) == (SITE + address, ())


@pytest.mark.parametrize(
    ("path", "html"),
    [
        (
            "/boats?page=2",
            '<p class="pager"><a href="?page=1">1</a> <b>2</b> <a class="disabled">Next</a></p>',
        ),
        ("/boats?page=2", '<p><a href="?page=1">Next page</a></p>'),
        ("/boats", "<button disabled>Load more</button><button hidden>Load more</button>"),
        ("/?p=12", '<a rel="next" href="/?p=13">Eels at night</a>'),
        ("/boats", '<p class="pagination"><a rel="next" href="/eels">Next</a></p>'),
        ("/boats", '<a href="/boats/2">More</a>'),
        ("/chapter/2", '<a href="/chapter/3">Next</a>'),
        ("/boats", '<a href="https://other.example/boats?page=2">Next page</a>'),
        ("/boats", '<p>Show <a href="?per_page=2">2</a></p><a href="/shop">View more products</a>'),
        ("/boats", '<div id="comments"><a href="?cpage=2">Next</a><button>Load more</button></div>'),
        ("/boats", "<aside><h3>Popular</h3><button>Load more</button></aside>"),
        ("/boats", f"<button>Read more</button><div hidden>{prose(7, 8)}</div>"),
        ("/boats", f"<button>Load more</button><div hidden>{prose(7, 8)}</div>"),
        ("/boats", '<div class="clamped">Some text</div><button>Show more</button>'),
        ("/boats", '<div class="carousel"><div class="pager"><button>Next</button></div></div>'),
        ("/boats", '<div class="animate-infinite"></div>'),
    ],
)
def test_what_is_no_sign_of_more(path, html):
    document = read(article(prose(0, 6) + html), path)
    assert (document.next_page, document.warnings) == ("", ())


def test_a_manuals_next_chapter_is_no_next_page():
    page = '<meta name="generator" content="Sphinx">' + article(f'{prose(0, 6)}<a href="nets">Next page</a>')
    assert read(page).next_page == ""


@pytest.mark.parametrize(
    ("html", "step"),
    [
        ("<button>Load more</button>", "browse can click"),
        ("<button>Load more</button><div hidden>Loading…</div>", "browse can click"),
        ('<button aria-controls="boats">Load more</button>', "browse can click"),
        ('<div class="load-more">Show more results</div>', "browse can click"),
        ('<input type="button" value="Load 20 more">', "browse can click"),
        ('<p class="pager"><button class="active">1</button><button>2</button></p>', "browse can click"),
        ("""<p>1 <a href="javascript:__doPostBack('g','Page$2')">2</a></p>""", "browse can click"),
        ("<p>1–100 of 950 <button>Next</button></p>", "browse can click"),
        ('<div hx-get="/rows/x7" hx-trigger="revealed">Loading…</div>', "engine=browser"),
        ('<div class="infinite-scroll-component"></div>', "engine=browser"),
    ],
)
def test_more_with_no_address_gets_one_warning(html, step):
    document = read(site(f'<div id="boats">{TABLE}</div>{html}'))
    [warning] = document.warnings
    assert step in warning and not document.next_page
