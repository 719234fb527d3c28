"""Questions about a specification, and pages that display one."""

import json
import re
from functools import cache
from html import escape

import pytest

from tests.support.app import app
from tests.support.openapi import TARGET, TARGET_ID, TARGET_PARAMETERS, specification
from tests.support.pages import answer_to
from tests.support.web import article
from trotline.dispatch.call import Caller
from trotline.extract.content import extract
from trotline.extract.document import Options
from trotline.extract.openapi.viewers import viewer_in
from trotline.failures import NeedsBrowser
from trotline.paging.tokens import estimate_tokens
from trotline.reader.source import Source

NO_BROWSER = {"TROTLINE_BROWSER_PATH": "none"}
MOUNT = '<title>API</title><div id="swagger-ui"></div><script src="swagger-ui-bundle.js"></script>'
SMALL = {"openapi": "3.0.0", "info": {"title": "Tugs // and more"}, "paths": {"/tugs": {"delete": {}}}}


@cache
def harbour():
    return extract(specification(150_000).encode(), "", "https://harbour.example/api", Options())


def headings(parts):
    return [part.removeprefix("### ") for part in parts if part.startswith("#")]


async def call(services, tool="read_url", **arguments):
    return (await services.catalogue.call(Caller(""), tool, arguments))["content"][0]["text"]


@pytest.mark.parametrize(
    "query",
    [
        TARGET,
        TARGET_ID,
        f"What does `{TARGET_ID}` take?",
        "which parameters does get /harbours/:h/berths/:b/bookings accept?",
        "GET https://api.harbour.example/v1/harbours/oban/berths/7/bookings?page=2",
        "/harbours/{id}/berths/{n}/bookings",
        "how do I list a berth's bookings",
    ],
)
def test_a_query_gives_the_operation_and_no_other(query):
    parts = answer_to(query, harbour(), 2000)
    assert headings(parts) == [TARGET] and "| made_by.name | string |" in "".join(parts).replace("[].", "")


def test_further_words_choose_a_part_of_the_operation():
    text = "\n".join(answer_to(f"{TARGET} response 404", harbour(), 150))
    assert TARGET in text and "| message | string |" in text and "per_page" not in text


@pytest.mark.parametrize(
    ("query", "note"),
    [
        (TARGET.replace("GET", "PUT"), "The path has no operation with that method."),
        (TARGET.replace("bookings", "booking"), "No operation has that path."),
        (TARGET.replace("GET ", "GET /other"), "No operation has that path."),
    ],
)
def test_an_operation_that_is_not_there_is_not_replaced_by_another(query, note):
    [answer] = answer_to(query, harbour(), 2000)
    assert answer.startswith(f"[{note} Close to it: `{TARGET}`")


def test_other_queries_search_all_the_text():
    assert len(headings(answer_to("per_page", harbour(), 2000))) > 5
    assert headings(answer_to("Booking", harbour(), 2000)) == ["Booking"]
    assert TARGET in headings(answer_to('"Booking"', harbour(), 2000))


@pytest.mark.parametrize("syntax", ["json", "yaml"])
async def test_one_small_answer_has_the_parameters_and_a_cursor_has_the_rest(web, syntax):
    url = web.serve("/api", specification(300_000, syntax), content_type="text/plain")
    async with app(NO_BROWSER, allow_private=True) as services:
        by_fragment = await call(services, url=f"{url}#{TARGET_ID}", only_section=True, max_tokens=450)
        by_query = await call(services, url=url, query=TARGET, max_tokens=450)
        for text in (by_fragment, by_query):
            assert tuple(re.findall(r"\| (\w+) \| (?:path|query) \|", text)) == TARGET_PARAMETERS
            assert estimate_tokens(text) <= 450
        rest = await call(services, cursor=re.search(r"Next Cursor: (\S+)", by_query)[1])
        assert "made_by.name" in rest and re.findall("### (.*)", rest) == [TARGET]


async def test_a_pointer_gives_what_the_sections_leave_out(web):
    web.serve("/tugs", SMALL | {"paths": {"/tugs/{id}": {"get": {"x-cost": 1.5}}}})
    async with app(NO_BROWSER, allow_private=True) as services:
        for url in (f"{web.base}/tugs", web.serve("/", swagger("{url: '/tugs'}"))):
            pointer = re.search(r"left out; read (#\S+)\]", await call(services, url=url))[1]
            assert re.search(r'"x-cost": ?1.5', await call(services, url=url + pointer))


def swagger(settings, before=""):
    return f"{MOUNT}<script>{before}\nwindow.ui = SwaggerUIBundle({settings})</script>"


@pytest.mark.parametrize(
    "html",
    [
        swagger(
            "{\n// url: 'old.json',\npresets: [A.b, c.slice(1)], on() { x({url: 'no'}) }, url: '/a/b.json'}"
        ),
        swagger(r'{url: "\u002Fa/b.json", ...more}', "const more = {deepLinking: true};"),
        swagger("Object.assign({url: 'b.json'}, {deepLinking: true})"),
        swagger("{url: 'b.json'}", "function initSwaggerUi() {}"),
        swagger("{url}", "let url = window.location.origin + '/a/' + `b.json`"),
        swagger("{url: `${location.origin}/a/b.json`}"),
        swagger("c", """var c = JSON.parse('{"urls":[{"url":"b.json"}]}'); c.presets = [P];"""),
        swagger("o", "var o = {url: location.origin}; var customOptions = {url: 'b.json'};"),
        swagger("read()")
        + '<script type="application/json" id="swagger-settings">{"url": "b.json"}</script>',
        '<redoc spec-url="b.json"></redoc>',
        "<div id=c></div><script>Redoc.init('b.json', {}, document.getElementById('c'))</script>",
        '<rapi-doc spec-url="b.json" />',
        '<elements-api apiDescriptionUrl="b.json"></elements-api>',
        '<script id="api-reference" data-url="b.json"></script>',
        """<script id="api-reference" data-configuration='{"spec": {"url": "b.json"}}'></script>""",
        "<script>createApiReference('#a', {sources: [{url: 'x'}, {url: 'b.json', default: true}]})</script>",
    ],
)
def test_a_viewer_names_its_specification(html):
    assert viewer_in(html, "https://quay.example/a/", {}).offers[0].address == "https://quay.example/a/b.json"


@pytest.mark.parametrize(
    "html",
    [
        swagger("{spec: doc, url: 'other'}", f"var o = {{'doc': {json.dumps(SMALL)}}}\nvar doc = o.doc"),
        swagger(
            "{spec: {openapi: '3.0.0', info: {title: 'Tugs // and more'}, paths: {'/tugs': {delete: {},}}}}"
        ),
        f'<div id="redoc"><div class="redoc-wrap">{"Text. " * 500}</div></div><script>'
        f"const state = {json.dumps({'spec': {'data': SMALL}})}; Redoc.hydrate(state, container);</script>",
        f'<div id="redoc"><div class="redoc">{"Text. " * 500}</div></div><script type="module">'
        f'import {{ hydrate }} from "/redoc.standalone.js"; hydrate({json.dumps(SMALL)}, {{}})</script>',
        f'<script id="api-reference" type="application/json">{json.dumps(SMALL)}</script>',
    ],
)
def test_a_viewer_holds_its_specification(html):
    viewer = viewer_in(html, "https://quay.example/", {})
    assert json.loads(viewer.offers[0].text) == SMALL and not viewer.is_article


def test_another_site_s_specification_needs_the_page_s_leave():
    def shown(settings, asked):
        return viewer_in(swagger(settings), f"https://quay.example/?url={asked}", {}).offers[0].address

    assert shown("{url: 'a'}", "/b") == "https://quay.example/b"
    assert shown("{url: 'a'}", "https://other.example/b") == "https://quay.example/a"
    assert (
        shown("{url: 'a', queryConfigEnabled: true}", "https://other.example/b") == "https://other.example/b"
    )


def test_an_article_about_a_viewer_has_none():
    code = escape(swagger("{url: 'a'}") + '<redoc spec-url="a"></redoc>')
    html = article(text=f'<div id="swagger-ui">{"Set it up so. " * 9}</div><pre>{code}</pre>')
    assert viewer_in(html + '<script src="index.js"></script>', "https://quay.example/", {}) is None
    everywhere = "<script>SwaggerUIBundle({url: 'a', dom_id: '#api'})</script>"
    assert viewer_in(article() + everywhere, "https://quay.example/", {}) is None


def serve_viewer(web):
    """As springdoc has it, the initializer keeps an address that its file of settings overrides."""
    web.serve("/ui/swagger-initializer.js", "SwaggerUIBundle({url: '/sample', configUrl: '/settings'})")
    web.serve(
        "/settings", {"urls": [{"name": "Harbour", "url": "/harbour"}, {"name": "Tugs", "url": "/tugs"}]}
    )
    web.serve("/harbour", specification(40_000), content_type="application/json")
    web.serve("/tugs", SMALL)
    return web.serve(
        "/ui/", f'{MOUNT}<p>Staging only.</p><script src="swagger-initializer.js"></script>', etag="1"
    )


async def test_a_page_is_read_from_its_specification(web):
    url = serve_viewer(web)
    async with app(NO_BROWSER, allow_private=True) as services:
        text = await call(services, url=url, query=TARGET)
        assert f"Read from the specification at {web.base}/harbour. The page also offers Tugs" in text
        assert f"URL Source: {url}\n" in text and f"### {TARGET}" in text and not web.seen("/sample")
        top = await call(services, url=url, max_tokens=500)
        assert "Staging only." in top and f"- [Tugs]({web.base}/tugs)" in top
        assert "### DELETE /tugs" in await call(services, url=f"{url}?urls.primaryName=Tugs")
        url = web.serve("/with-text", article() + swagger("{url: '/tugs'}"))
        assert "DELETE" in await call(services, url=url)
        assert (await call(services, url=url, target_selector="h1")).endswith("Content:\n# Tides")


async def test_a_viewer_s_own_fragment_opens_its_section_and_the_page_can_be_seen(web):
    web.serve("/api.json", specification(20_000))
    url = web.serve("/docs", f"{MOUNT}<script>SwaggerUIBundle({{url: '/api.json'}})</script>")
    async with app(NO_BROWSER, allow_private=True) as services:
        text = await call(services, url=f"{url}#/bookings/{TARGET_ID}", only_section=True)
        assert "Content:\n### GET /harbours/{harbour}/berths/{berth}/bookings" in text.replace("`", "")
        assert "Content:\n# Harbour API" in await call(services, url=f"{url}#/")
        assert '"title":"Harbour API"' in await call(services, url=f"{url}#/info")
        with pytest.raises(NeedsBrowser):
            await call(services, url=url, view="image")


async def test_the_specification_limits_the_page_s_reuse(web):
    url = web.serve("/", swagger("{url: '/tugs'}"), cache_control="max-age=600", etag="1")
    async with app(NO_BROWSER, allow_private=True) as services:
        web.serve("/tugs", SMALL, cache_control="private, max-age=0")
        assert (await services.reader.load(Source(url))).is_private
        web.serve("/tugs", SMALL | {"paths": {"/new": {"get": {}}}}, cache_control="no-store")
        page = await services.reader.load(Source(url))
        assert "GET /new" in page.document.markdown and not page.may_store
        assert not any("if-none-match" in request.headers for request in web.seen("/"))


async def test_a_specification_that_cannot_be_had_is_explained(web):
    viewer = swagger("{url: '/tugs'}")
    async with app(NO_BROWSER, allow_private=True) as services:
        with pytest.raises(NeedsBrowser, match=r"could not be read \(.*/tugs: .* 404"):
            await call(services, url=web.serve("/empty", viewer))
        url = web.serve("/", article() + viewer, cache_control="max-age=600")
        web.serve("/tugs", article("Sign in"))
        text = await call(services, url=url)
        assert "it is not OpenAPI 3 or Swagger 2.0" in text and "two high tides" in text
        web.serve("/tugs", SMALL)
        assert "### DELETE /tugs" in await call(services, url=url)
        text = await call(services, url=web.serve("/long", article(text="The tide turns. " * 99) + viewer))
        assert f"also displays the API at {web.base}/tugs" in text and "DELETE" not in text


async def test_the_guard_covers_the_specification(web):
    other = web.serve("/tugs", SMALL).replace("127.0.0.1", "localhost")
    url = web.serve("/", article() + swagger(f"{{url: '{other}'}}"))
    async with app(NO_BROWSER) as services:
        page = await services.reader.load(Source(url, trusted=True))
    assert "could not be read" in page.warnings[0] and not web.seen("/tugs")


async def test_search_site_finds_single_operations(web, home):
    url = serve_viewer(web)
    web.serve("/tugs", SMALL | {"x-note": "onlyinthedata"})
    async with app(NO_BROWSER, allow_private=True) as services:
        for site in (url, f"{web.base}/harbour"):
            for query in (TARGET, TARGET_ID, "list the bookings of a berth"):
                answer = json.loads(await call(services, "search_site", url=site, query=query))
                assert answer["results"][0]["section"] == TARGET
            assert len({each["url"] for each in answer["results"]}) == 5
            opened = await call(services, url=answer["results"][0]["url"], only_section=True)
            assert re.findall("### (.*)", opened) == [TARGET]
        answer = json.loads(await call(services, "search_site", url=url, query="DELETE /tugs"))
        assert (
            answer["results"][0]["url"] == f"{url}?urls.primaryName=Tugs#delete-tugs" and answer["complete"]
        )
    stored = b"".join(file.read_bytes() for file in home.rglob("sites.db*"))
    assert TARGET.encode() in stored and b"onlyinthedata" not in stored
