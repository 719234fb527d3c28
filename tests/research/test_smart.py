import pytest

from tests.support.client import serve
from tests.support.web import article

ENV = {
    "TROTLINE_BROWSER_PATH": "none",
    "TROTLINE_DISABLED_ROUTES": "parallel,exa,keenable,duckduckgo,tavily",
    "SERPER_API_KEY": "key",
}


@pytest.mark.quick
async def test_queries_reach_their_engine_or_reader_and_fall_back_on_the_web(internet):
    page = internet.serve("www.reddit.com/r/tides", article())
    internet.serve("github.com/fastapi", article("FastAPI"))
    hit = {"title": "Tides", "link": page, "snippet": "Tides", "price": "$5"}
    internet.serve("google.serper.dev/search", {"organic": [hit]})
    internet.serve("google.serper.dev/shopping", {"shopping": [hit]})
    internet.serve("export.arxiv.org/*", "down", 500)
    async with serve(env=ENV) as client:
        classified = await client.json("smart_classify", q="github.com/fastapi")
        assert internet.requests == []
        read = await client.json("smart_search", query="github.com/fastapi")
        shopping = await client.json("smart_search", query="buy iphone 16 pro max")
        papers = await client.json("smart_search", query="tides on arxiv")
        social = await client.json("smart_search", query="tides on reddit")
        alert = await client.json("smart_search", query="alert me when tides turn")
        fields = await client.json("smart_search", query="tides", schema={"title": {}})
        assert "empty" in await client.failure("smart_search", query=" ")
    assert (classified["target"], classified["extracted"]) == (
        "scrape",
        {"url": "https://github.com/fastapi"},
    )
    assert (read["intent"], read["title"]) == ("scrape", "FastAPI")
    assert (shopping["intent"], shopping["organic_results"][0]["price"]) == ("shopping", "$5")
    assert internet.seen("google.serper.dev/shopping")[0].json["q"] == "iphone 16 pro max"
    assert (papers["search_metadata"]["status"], papers["organic_results"][0]["link"]) == ("partial", page)
    assert "papers failed" in papers["search_metadata"]["notes"][-1]
    assert (social["query"], social["results"][0]["url"]) == ("tides", page)
    assert social["routes"]["reddit"]["route"] == "web-index:serper"
    assert "Nothing is being monitored" in alert["search_metadata"]["notes"][-1]
    assert (fields["intent"], fields["data"]) == ("search", {"title": "Tides"})
