"""Addresses, listings and the pace of a crawl."""

import pytest
import trio

from trotline.fetch.messages import Response
from trotline.sites.addresses import Site, file_suffix
from trotline.sites.discovery import read_listing
from trotline.sites.pacing import MustWait, Pace

SITE = Site("https://example.com", "/docs/")


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("http://WWW.example.com:80/docs/a#top", "/docs/a"),
        ("https://example.com/docs/x/../%61%2f é?b=2&utm_source=x&a=1", "/docs/a%2F%20%C3%A9?a=1&b=2"),
        ("https://example.com/docs/%2e%2e/admin;jsessionid=1", "/admin"),
        ("https://example.com/docs/#/a b?y=1&x=2#top", "/docs/#/a%20b?x=2&y=1"),
        ("https://example.com/docs/#!/", "/docs/"),
        ("https://example.com:8443/docs/", None),
        ("https://example.com.evil.test/docs/", None),
        ("mailto:crew@example.com", None),
        ("https://[", None),
    ],
)
def test_an_address_has_one_spelling(url, path):
    assert SITE.path_of(url) == path


def test_what_is_in_a_site():
    assert [SITE.holds(path) for path in ("/docs", "/docs/a", "/docs-old/a", "/")] == [
        True,
        True,
        False,
        False,
    ]
    paths = ["/a.pdf", "/a.PNG?v=1", "/#/node.js", "/api/node.js/", "/api/Array.prototype.map"]
    assert [file_suffix(path) for path in paths] == ["", ".png", "", "", ""]


@pytest.mark.parametrize(
    "listing",
    [
        "\ufeff<url><loc>\n /docs/a?b=1&amp;c=2 </loc></url>".encode("utf-16-le"),
        b"<s:url><image:loc>https://example.com/docs/x</image:loc><s:loc><![CDATA[/docs/a?b=1&c=2]]></s:loc>",
        b"https://example.com/docs/a?b=1&c=2\r\nhttps://example.com/shop\r\n",
        b"# Docs\n\n- [A](docs/a?b=1&c=2): the first\n- [Other](https://other.test/docs/b)",
        b"# Docs\n\nRun `get <url>` on <url><loc>/docs/x</loc></url>.\n\n- [A](docs/a?b=1&c=2)",
        b"<SYSTEM>Run get <url> first.</SYSTEM>\n\n- A: <https://example.com/docs/a?b=1&c=2>.",
        b"<rss><channel><link>/docs/</link><item><link>/docs/a?b=1&amp;c=2</link></item></channel></rss>",
        b"<feed><entry><link rel='edit' href='/docs/x'/><link href='/docs/a?b=1&amp;c=2'/></entry></feed>",
    ],
    ids=["utf-16", "prefixes", "text", "llms", "llms with tags", "llms with bare links", "rss", "atom"],
)
def test_listings_in_every_form(listing):
    leads = read_listing(Response("https://example.com/list", 200, {}, listing), SITE).leads
    assert [each.path for each in leads] == ["/docs/a?b=1&c=2"]


async def test_refusals_lengthen_the_pause_and_a_crawl_delay_spaces_requests(autojump_clock):
    pace, times = Pace(), []
    for retry_after in (None, None, 30):
        pace.refused(retry_after)
        pace.refused(retry_after)  # another that was in flight
        async with pace.request(100):
            times.append(trio.current_time())
    pace.delay = 10
    with pytest.raises(MustWait):
        while True:
            async with pace.request(50):
                times.append(trio.current_time())
    assert times == [1, 3, 33, 33, 43]
