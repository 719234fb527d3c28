"""After `trotline config CLIENT --write`, a real client's model searches, reads and searches a site."""

import pytest

from tests.clients.long_results import LONG_TEXTS, to_the_end
from tests.support.pdfs import pdf
from tests.support.web import article

pytestmark = pytest.mark.timeout(900)

TIDES = "The moon pulls the sea into two bulges, so most coasts see two high tides a day."
KNOTS = "A bowline makes a fixed loop at the end of a rope, and it does not slip under load."


def test_the_model_searches_reads_and_searches_a_site(user, web, subtests):
    tides = web.serve("/guide/tides", article("Tides", TIDES))
    knots = web.serve("/guide/knots", article("Knots", KNOTS))
    guide = web.serve("/guide/", article("Guide", "See <a href=tides>tides</a> and <a href=knots>knots</a>."))
    web.serve("/search", {"results": [{"url": tides, "title": "Tides", "content": "Why the sea has tides"}]})
    user.configures("--write")

    with user.starts_client() as agent:
        if user.client == "codex":
            assert '"name": "search"' in agent.call("tool_search", "", query="search the web").text
        with subtests.test("search"):
            found = agent.call("search", q="why the sea has tides").text
            assert tides in found and "Why the sea has tides" in found
        with subtests.test("read"):
            page = agent.call("read_url", url=tides).text
            assert TIDES in page and "Cookie policy" not in page
        with subtests.test("see a PDF's pages"):
            book = web.serve("/book.pdf", pdf([[(10, 700, TIDES)], [(10, 700, KNOTS)]]))
            shown = agent.call("read_url", url=book, view="image")
            assert "[Page 2] is image 2." in shown.text and len(shown.images) == 2
        with subtests.test("search a site"):
            passage = agent.call(
                "search_site", url=guide, query="a loop that does not slip", max_results=1
            ).text
            assert KNOTS in passage and knots in passage and TIDES not in passage
        for number, (kind, text) in enumerate(LONG_TEXTS.items()):
            with subtests.test("read a long page", kind=kind):
                reads_it_all(
                    agent, web.serve(f"/long/{number}", text, content_type="text/plain; charset=utf-8"), text
                )


def reads_it_all(agent, url, text):
    """The model asks for more at a time than any client takes, so the entry's limit has to hold."""

    def read(cursor=""):
        return agent.call("read_url", url=url, cursor=cursor, max_tokens=50_000)

    parts = to_the_end(read(), read)
    parts = [part.partition("Markdown Content:")[2].partition("---\nCut here")[0] for part in parts]
    assert "\n".join(parts).split() == text.split()
