"""Which passage `search_site` gives first, and how it writes it."""

import pytest

from tests.sites.test_search_site import ask, page
from tests.support.app import app
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.paging.values import json_tokens
from trotline.sites.entries import entry_of
from trotline.sites.names import ASIDE_TERM, asked_in

SETTINGS = """
<h2 id=up><code>MAX_LOAD_SIZE</code></h2><p>Default: 40 tonnes.</p>
<h2 id=deck><code>DECK_MAX_LOAD_SIZE</code></h2><p>The default max load size of a deck. What is its default?
See MAX_LOAD_SIZE, since MAX_LOAD_SIZE is the max load size by default.</p>"""
GATE = """
<h2 id=open><code>gate.open(side[, wait])</code></h2>
<details><summary>History</summary><table><tr><th>Version<th>Change<tr><td>2<td>Added wait</table></details>
<p>Lets the cars through.</p>
<h2 id=shut><code>gate.shut(side)</code></h2><p>Undoes gate.open. Call gate.open again to open the gate.</p>
<h2 id=ramp><code>ramp.open()</code></h2><p>Opens the gate of the ramp, like gate.open.</p>"""
QUEUE = """
<section id=method.retain><a href=/src#1>source</a><h4>pub fn retain&lt;F&gt;(&amp;mut self, f: F)</h4>
</section><p>Keeps the cars that fit.</p>
<section id=method.retain_mut><a href=/src#2>source</a><h4>pub fn retain_mut(&amp;mut self)</h4></section>
<p>Retains what Queue::retain would retain in the queue.</p>
<section id=const.EMPTY><h4>pub const EMPTY: Queue = Queue::retain(0)</h4></section><p>It has no cars.</p>
<section id=method.len><a href=/src#3>source</a><h4>pub fn len(&amp;self)</h4></section>"""
CREW = """
<dl><dt id=ferry.Crew>class <code>Crew</code></dt><dd><p>The people on board.</p>
<dl><dt id=ferry.Crew.size><code>size</code></dt><dd><p>How many there are.</p></dd></dl><p>Methods</p>
<dl><dt id=ferry.Crew.rest><code>rest</code>()</dt><dd><p>Sends them below.</p></dd></dl></dd></dl>
<p>A crew of any size must rest.</p>
<dl><dt id=ferry.muster><code>muster</code>(crew)</dt><dd></dd></dl><p>Calls all hands on deck.</p>
<h2 id=ranks>Ranks</h2><blockquote><p>Two are left.</p><p id=ferry.DeckHand>class DeckHand</p></blockquote>"""
DECKS = """
<h2 id=FDeck>enum FDeck</h2><p>Where a car goes.</p><h3 id=values>Values</h3><table>
<tr><th><a name=low></a>F_DECK_LOW<th>An FDeck for lorries
<tr><td><a name=top></a>F_DECK_TOP<td>For cars</table>
<h2 id=i><code>i</code></h2><p>How to use the default deck index.</p>"""
NOTES = (
    "# Horn\n\nThe harbour sounds it in fog, and each blast is logged by the officer of the watch.\n\n"
    "## blast\n\nSounds it once.\n\n## Logging\n\nEach Horn.blast is a blast of the horn. Use --fog-mode.\n\n"
    "## `-f, --fog-mode`\n\nRepeats it.\n\n"
    "## Environment\n\n| Name | Meaning |\n|---|---|\n| `HORN_PITCH` | In hertz |\n\n"
    "## Tuning\n\nThe horn pitch is HORN_PITCH, and a horn of low pitch carries far.\n"
)
PAGES = {
    "settings": page("Settings", SETTINGS),
    "gate": page("Gates", GATE),
    "queue": page("Queue", QUEUE),
    "stack": page("Stack", QUEUE.replace("cars", "crates")),
    "crew": page("People", CREW),
    "decks": page("Decks", DECKS),
    "news": page("News", "<h2>Faults in muster()</h2><p>By default, muster failed to muster.</p>"),
    "tips": page("Tips", "<h2 id=a-shortcut-muster>A shortcut: <code>muster()</code></h2><p>Use muster.</p>"),
}


def serve(web, pages):
    web.serve("/", page("Manual", links=[*pages]))
    for name, body in pages.items():
        web.serve(f"/{name}", body, content_type="text/markdown" if name.endswith(".md") else "text/html")


async def results(services, web, query, **arguments):
    answer = await ask(services, url=web.base, query=query, **arguments)
    return [each | {"url": each["url"].removeprefix(f"{web.base}/")} for each in answer["results"]]


async def test_a_defined_name_comes_first_alone_and_in_a_question(web):
    serve(web, PAGES | {"horn.md": NOTES})
    expected = {
        "MAX_LOAD_SIZE": "settings#up",
        "max_load_size": "settings#up",
        "gate.open": "gate#open",
        "gate.open()": "gate#open",
        "ramp.open": "gate#ramp",
        "Queue::retain": "queue#method.retain",
        "Stack::retain": "stack#method.retain",
        "Queue::EMPTY": "queue#const.EMPTY",
        "DeckHand": "crew#ferry.DeckHand",
        "Crew.size": "crew#ferry.Crew.size",
        "ferry.Crew": "crew#ferry.Crew",
        "ferry.muster": "crew#ferry.muster",
        "`muster`": "crew#ferry.muster",
        "FDeck": "decks#FDeck",
        "F_DECK_LOW": "decks#low",
        "F_DECK_TOP": "decks#top",
        "Horn.blast": "horn.md#blast",
        "--fog-mode": "horn.md#-f---fog-mode",
        "HORN_PITCH": "horn.md#environment",
    }
    async with app(allow_private=True) as services:
        for wording in ("{}", "what is the default of {}?", "how do I use {}?"):
            found = {name: await results(services, web, wording.format(name)) for name in expected}
            assert {name: each[0]["url"] for name, each in found.items()} == expected
        assert found["gate.open"][0]["text"].endswith("Lets the cars through.")
        assert found["ferry.muster"][0]["text"] == "`muster`(crew)\n\nCalls all hands on deck."
        both = await results(services, web, "how do ramp.open and MAX_LOAD_SIZE differ?")
        assert {each["url"] for each in both[:2]} == {"gate#ramp", "settings#up"}


async def test_a_product_in_a_question_or_a_member_of_something_else_is_not_put_first(web):
    about = "<h2 id=p>SeaLink</h2><p>It books seats.</p><h2><code>map.get()</code></h2><p>Reads it.</p>"
    about += "<h2 id=About.Refund>If you cancel</h2><p>Write to us.</p><ul><li><code>pay_back</code></ul>"
    refunds = "<h2 id=r>Refunds</h2><p>SeaLink refunds a cancelled ticket in a week. Try till.get for it.</p>"
    refunds += "<p>A cancelled season ticket gets a pay_back within a month.</p>"
    serve(web, {"about": page("About", about), "money": page("Money", refunds)})
    async with app(allow_private=True) as services:
        for query, url in {
            "when does SeaLink refund a cancelled ticket?": "money#r",
            "till.get": "money#r",
            "a ticket's Refund": "money#r",
            "does a cancelled season ticket get a pay_back?": "money#r",
            "what is SeaLink?": "about#p",
        }.items():
            assert (await results(services, web, query))[0]["url"] == url


async def test_keywords_in_capitals_are_not_taken_for_other_names(web):
    options = "<dl><dt><code>true</code>, <code>on</code><dd><p>It is set.</p>"
    options += "<dt><code>conflict</code><dd><p>Two boats want one berth.</p></dl>"
    insert = "<h2 id=c><code>ON CONFLICT</code> Clause</h2><p>It says what to do instead.</p>"
    insert += "<h2 id=d>Copies</h2><p>DISTINCT ON keeps a row, and ON CONFLICT works on any conflict.</p>"
    serve(web, {"options": page("Options", options), "insert": page("Adding", insert)})
    async with app(allow_private=True) as services:
        for query, url in {
            "ON CONFLICT": "insert#c",
            "how does ON CONFLICT work?": "insert#c",
            "DISTINCT ON": "insert#d",
            "distinct ON": "insert#d",
            "CONFLICT works": "insert#d",
        }.items():
            assert (await results(services, web, query))[0]["url"] == url


async def test_a_spaced_signature_or_a_row_comes_before_an_index_or_a_neighbour(web):
    names = ["join_all", "lower", "lower_end", "mean", "text_length"]
    entries = "".join(f"<dt>{name}, <a href=/text>Text</a></dt>" for name in names)
    text = "<dl><dt id=l><code>lower</code> ( text ) → text<dd><p>Makes it small.</p>"
    text += "<dt id=e><code>lower_end</code> ( range )<dd><p>Is the lower end lower?</p></dl>"
    rows = "<tr><td><code>join_all</code> ( value ) → text<td>Yes"
    rows += "<tr><td><code>sum</code> ( value ) → real <code>mean</code> ( value ) → real<td>No"
    text += f"<h2 id=a>Totals</h2><table><tr><th>Function<th>Partial{rows}</table>"
    text += "<h2 id=m>Mean values</h2><p>The mean of a mean is what we mean. See join_all for all joins.</p>"
    serve(web, {"index": page("Index", f"<dl>{entries}<dd>See text.</dl>"), "text": page("Text", text)})
    async with app(allow_private=True) as services:
        for query, url in {"lower": "text#l", "join_all": "text#a", "mean": "text#a"}.items():
            assert (await results(services, web, query))[0]["url"] == url


async def test_a_name_that_nothing_defines_gets_a_note_and_a_member_names_its_class(web):
    classes = """<dl><dt id=port.Tug>class <code>Tug</code>(power)<dd><p>It cannot load.</p></dl>
    <dl><dt id=port.Ferry>class <code>Ferry</code>(decks, crew)<dd><p>It carries cars.</p>
    <dl><dt id=port.Ferry.load><code>load</code>(cars)<dd><p>Takes them on by_ramp.</p>
    <dl><dt>Parameters:<dd><p><b>cars</b> are counted.</p><dt>Returns:<dd>Nothing.</dl></dl></dl>"""
    serve(web, {"boats": page("Tug and Ferry", classes)})
    async with app(allow_private=True) as services:
        for query, name in {
            "Tug.load": "Tug.load",
            "Tug.cars": "Tug.cars",
            "how do Ferry.load and load_cars differ?": "load_cars",
            "Ferry.load": "",
            "port.Ferry": "",
            "by_ramp": "",
            "what carries cars?": "",
        }.items():
            notes = (await ask(services, url=web.base, query=query)).get("notes", [])
            assert [each.split()[3] for each in notes if each.startswith("No definition")] == name.split()
        [first, *_] = await results(services, web, "Ferry.load")
        assert first["section"].endswith("class Ferry > load(cars)")


async def test_no_passage_is_only_a_link_to_the_source(web):
    serve(web, PAGES)
    async with app(allow_private=True) as services:
        found = await results(services, web, "source", max_results=50, links="none")
        texts = {each["url"]: each["text"] for each in found}
        assert texts["queue#method.retain"] == "source\n\nKeeps the cars that fit."
        assert texts["queue#method.len"] == "pub fn len(&self)\n\nsource"
        assert "source" not in texts.values()
        [found] = await results(services, web, "methods")
        assert found["url"] == "crew#ferry.Crew.rest" and found["text"].endswith("Sends them below.")


async def test_listings_and_indexes_rank_below_prose_and_are_still_found(web):
    code = "def moor_boat(): return moor(boat)  # moor a boat\n" * 8 + "def weigh_anchor(): pass"
    links = "".join(f"<li><a href=/guide#{n}>moor a boat {n}</a>" for n in range(5))
    pages = {
        "src": f"<title>Source</title><main><h1>Source</h1><pre>{code}</pre></main>",
        "index": page("Index", f"<h2>M</h2><ul>{links}</ul>"),
        "guide": page("Guide", "<h2 id=m>Arriving</h2><p>To moor a boat, tie both ends to the pier.</p>"),
    }
    serve(web, pages)
    async with app(allow_private=True) as services:
        found = await results(services, web, "moor a boat")
        assert found[0]["url"] == "guide#m" and any(each["url"].startswith("src") for each in found)
        assert (await results(services, web, "weigh_anchor"))[0]["url"].startswith("src")


async def test_a_second_good_section_of_a_page_comes_before_a_poor_page(web):
    sections = "".join(
        f"<h2 id=s{n}>Winter fares {n}</h2><p>Winter fares for bicycles on route {n} are lower.</p>"
        for n in range(4)
    )
    poor = {f"p{n}": page(f"Pier {n}", f"<p>Pier {n} has racks for bicycles.</p>") for n in range(5)}
    serve(web, poor | {"fares": page("Fares", sections)})
    async with app(allow_private=True) as services:
        found = await results(services, web, "winter fares for bicycles")
        assert {each["url"] for each in found[:4]} == {f"fares#s{n}" for n in range(4)}


async def test_a_one_page_edition_does_not_repeat_a_section(web):
    whole = page("Everything", f"<h1>Gates</h1>{GATE}<h1>Settings</h1>{SETTINGS}")
    serve(web, {"all": whole, **PAGES})
    async with app(allow_private=True) as services:
        urls = [each["url"] for each in await results(services, web, "ramp.open")]
        assert urls[0] == "gate#ramp" and "all#ramp" not in urls


async def test_pieces_that_were_stored_without_names_are_found_by_their_words(web):
    serve(web, PAGES)
    async with app(allow_private=True) as services:
        await results(services, web, "cars")
        forget = "UPDATE text_1 SET section = substr(section, 1, instr(section || '§', '§') - 1)"
        await services.index.write(lambda file: file.execute(forget))
        urls = [each["url"] for each in await results(services, web, "MAX_LOAD_SIZE", max_pages=0)]
        assert set(urls[:2]) == {"settings#deck", "settings#up"}


async def test_a_name_on_a_page_that_may_not_be_stored_comes_first(web):
    web.serve("/", PAGES["settings"], cache_control="no-store")
    async with app(allow_private=True) as services:
        assert (await results(services, web, "MAX_LOAD_SIZE"))[0]["url"] == "#up"


async def test_links_are_written_as_asked_in_every_part_and_cost_less(web):
    sections = "".join(
        f"<h2 id=s{n}>Route {n}</h2><p>Boats on route {n} call at <a href=/piers/north>the north pier</a> "
        "and <a href=/piers/south#steps>the south pier</a>, weather permitting.</p>"
        for n in range(5)
    )
    web.serve("/", page("Routes", sections))
    texts, costs = {}, {}
    async with app(allow_private=True) as services:
        for links in ("inline", "relative", "none"):
            whole = await results(services, web, "boats call", links=links)
            parts = [await ask(services, url=web.base, query="boats call", links=links, max_tokens=250)]
            while cursor := parts[-1].get("next_cursor"):
                parts.append(await ask(services, cursor=cursor, max_tokens=250))
            texts[links], costs[links] = [each["text"] for each in whole], json_tokens(whole)
            assert len(parts) > 1 and len(whole) == 5
            assert [each["text"] for part in parts for each in part["results"]] == texts[links]
    assert all(f"[the north pier]({web.base}/piers/north)" in text for text in texts["inline"])
    assert all("piers/south#steps)" in text and web.base not in text for text in texts["relative"])
    assert all("at the north pier and the south pier," in text for text in texts["none"])
    assert costs["none"] < costs["relative"] < costs["inline"]


@pytest.mark.parametrize(
    "odd", ["", "::", ". . .", "``", "()", "<<>>", "a" * 5000, "§aside", "-", "x..y", "名前"]
)
def test_odd_labels_and_queries_are_taken_as_text(odd):
    body = f"# {odd}\n\nSome words.\n\n## `{odd}`\n\n- `{odd}` and more.\n".encode()
    entry = entry_of(extract(body, "text/markdown", "https://example.com/a.md", Options(), 0), "a.md", [])
    assert any("word" in piece.text_terms for piece in entry.pieces)
    assert all(ASIDE_TERM not in asked.terms for asked in asked_in(odd))
