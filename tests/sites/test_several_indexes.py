"""One query over several of an owner's indexes."""

from tests.sites.test_search_site import ask, page
from tests.support.app import app
from trotline.document.blocks import Heading, paragraph
from trotline.document.text import Text
from trotline.extract.document import Document, Metadata
from trotline.sites import frontier, lookup, recording
from trotline.sites.addresses import Site
from trotline.sites.discovery import lead
from trotline.sites.entries import entry_of
from trotline.sites.finding import find
from trotline.sites.index import add_site, sites_of


def write(file, origin, texts):
    """Stores each text under its heading, as a page of an index that is not crawled."""
    scope = add_site(file, "", f"{origin}/", Site(origin, "/"))
    for number, (heading, text) in enumerate(texts.items()):
        document = Document(metadata=Metadata(), blocks=(Heading(Text(heading), 1), paragraph(text)))
        frontier.add_leads(file, scope, [lead(path := f"/{number}")], None)
        reuse = recording.Reuse({}, {}, False, 0, 0, 0)
        recording.record_page(
            file, scope, frontier.find(file, scope, path), entry_of(document, path, []), reuse
        )
    return scope


async def found_in(services, scopes, query, most=5):
    found, _ = await find(services.sites._using, scopes, query, most)
    return found


async def test_several_indexes_rank_as_one_that_has_all_their_pages():
    # The word is on every page of the site that is about it, and so would count for nothing there.
    ferries = {f"Ferry {n}": f"The ferry timetable{' of the ferry' * n} changes in May." for n in range(6)}
    garden = {f"Bed {n}": f"Water bed {n} every day in summer." for n in range(40)}
    garden["Outings"] = "We once took a ferry to see some other gardens, far away, and were late for supper."
    async with app() as services:
        scopes = [
            await services.index.write(write, f"file://{name}", texts)
            for name, texts in {"a": garden, "b": ferries, "both": garden | ferries}.items()
        ]
        apart, together = [await found_in(services, own, "ferry", 7) for own in (scopes[:2], scopes[2:])]
    assert [(each.title, each.keyword) for each in apart] == [(each.title, each.keyword) for each in together]
    assert [each.origin for each in apart] == [*["file://b"] * 6, "file://a"]


async def test_a_hundred_indexes_cost_a_bounded_number_of_pieces_and_none_is_passed_over(monkeypatch):
    scored, with_pages = [], lookup._Scorer.with_pages
    monkeypatch.setattr(
        lookup._Scorer, "with_pages", lambda self, rows: scored.extend(rows) or with_pages(self, rows)
    )
    async with app() as services:
        scopes = []
        for host in range(100):
            texts = {f"Pier {host} {n}": "Boats leave the pier at noon." for n in range(25)}
            texts |= {"TIDE_LIMIT": "Boats wait for the spring tide."} if host == 87 else {}
            scopes.append(await services.index.write(write, f"file://h{host}", texts))
        found = await found_in(services, scopes, "boats at spring tide")
        assert (found[0].origin, len(found)) == ("file://h87", 5)
        assert len(scored) <= 1700
        assert (await found_in(services, scopes, "do boats leave the pier at TIDE_LIMIT?"))[0].defines
        assert await found_in(services, [], "boats") == []


async def test_overlapping_sites_on_a_host_give_each_passage_once_and_nothing_outside_them(web):
    for folder in ("/docs/", "/docs/api/", "/docs-old/", "/shop/"):
        web.serve(folder, page(folder, f"<p>The walrus of {folder} sleeps.</p>"))
    async with app(allow_private=True) as services:
        for folder in ("/docs/", "/docs/api/", "/docs-old/", "/shop/"):
            await ask(services, url=web.base + folder)
        scopes = [scope for scope, _ in await services.index.read(sites_of, "")]
        found = await found_in(services, [*scopes[:3], scopes[1]], "walrus")
    assert sorted(each.path for each in found) == ["/docs-old/", "/docs/", "/docs/api/"]
