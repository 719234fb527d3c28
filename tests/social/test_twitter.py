"""X's posts, profiles and search."""

import json
from functools import partial

import pytest

from tests.support.client import serve
from tests.support.shared import capture
from trotline.failures import LayoutChanged, NotFound
from trotline.fetch.messages import Response
from trotline.fetch.urls import parse_url
from trotline.routes.interpreting import interpret
from trotline.routes.route import KeyRejected, Refused
from trotline.social.platforms.twitter import (
    FxTwitter,
    OEmbed,
    RecentSearch,
    Syndication,
    Timeline,
    XPage,
    recognise,
)
from trotline.social.platforms.twitter.embeds import token
from trotline.social.route import Gone, LoginWall, Restricted

EMBED, FX = "cdn.syndication.twimg.com/tweet-result", "api.fxtwitter.com"
TIMELINE = "syndication.twitter.com/srv/timeline-profile/screen-name/*"
SEA = {"screen_name": "sea", "name": "Sea"}


def read(route, body, status=200, url="x.com/sea/status/7", at=""):
    target = recognise(parse_url(url))
    response = Response(at, status, {}, (body if isinstance(body, str) else json.dumps(body)).encode())
    return interpret(route, partial(route.parse, target), response, partial(route.vet, target))


def tweet(number, text="Tides", **more):
    return {"id_str": str(number), "text": text, "user": SEA, **more}


def status(number, parent=None, text="Tides", **more):
    return {"id": str(number), "text": text, "author": SEA, "replying_to": {"status": parent}, **more}


def article(number, parent=0):
    return f"""<article data-tweet-id="{number}" itemscope>
    <div itemprop="author" itemscope><meta itemprop="identifier" content="1">
    <meta itemprop="alternateName" content="sea"></div><meta itemprop="identifier" content="{number}">
    <meta itemprop="articleBody" content="Post {number}"><meta itemprop="commentCount" content="9">
    <meta itemprop="isPartOf" content="https://x.com/sea/status/{parent}"></article>"""


def timeline(*tweets):
    data = {"props": {"pageProps": {"timeline": {"entries": [{"content": {"tweet": t}} for t in tweets]}}}}
    return f'<script id="__NEXT_DATA__">{json.dumps(data)}</script>'


def tombstone(notice):
    return {"__typename": "TweetTombstone", "tombstone": {"text": {"text": notice}}}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("mobile.Twitter.com/sea/Status/7/photo/1?s=20", "sea/status/7"),
        ("x.com/i/web/status/7", "i/status/7"),
        ("twitter.com/#!/sea/statuses/7", "sea/status/7"),
        ("fixupx.com/sea/status/007/", "sea/status/7"),
        ("x.com/@Sea/with_replies/", "Sea"),
        ("x.com/intent/follow?screen_name=sea", "sea"),
        *(
            (f"x.com/{path}", None)
            for path in ("", "Home", "search?q=a", "sea/status/x", "i/lists/1", "a%3Fb")
        ),
        ("help.x.com/en", None),
    ],
)
def test_urls(url, expected):
    target = recognise(parse_url(url))
    assert (target and target.url) == (expected and f"https://x.com/{expected}")


def test_tokens():
    assert (token("20"), token("1903142823316049977")) == ("6dq1a2xwd93", "4m2wdrnity2")


@pytest.mark.parametrize(
    ("route", "body", "code", "failure", "words"),
    [
        (Syndication, {}, 200, NotFound, "no such post"),
        (Syndication, tombstone("This Post was deleted by the Post author."), 200, Gone, "deleted by"),
        (Syndication, tombstone("Age-restricted adult content."), 200, Restricted, "age-limited"),
        (Syndication, tombstone("This account owner limits who can view"), 200, Restricted, "private"),
        (Syndication, tweet(8), 200, LayoutChanged, "other than"),
        (XPage, article(8), 200, LayoutChanged, "layout"),
        (XPage, '<div id="react-root"></div>', 200, LoginWall, "login"),
        (XPage, "<title>Just a moment...</title>", 403, Refused, "challenge"),
        (OEmbed, {}, 403, LoginWall, "login"),
        (Timeline, timeline(), 200, NotFound, "no posts"),
        (FxTwitter, {"code": 401}, 401, Restricted, "private"),
        (FxTwitter, {"status": {"type": "tombstone", "reason": "deleted"}}, 200, Gone, "deleted"),
        (partial(RecentSearch, {"X_BEARER_TOKEN": "k"}), {}, 401, KeyRejected, "key"),
    ],
)
def test_refusals(route, body, code, failure, words):
    with pytest.raises(failure, match=words):
        read(route(), body, code)


def test_a_redirect_to_the_login_is_not_content():
    with pytest.raises(LoginWall):
        read(XPage(), article(7), at="https://x.com/i/flow/login?redirect_after_login=x")


def test_links_media_and_quotes():
    variants = [{"url": "list"}, {"url": "best", "bitrate": 9}, {"url": "poor", "bitrate": 1}]
    body = tweet(
        7,
        "A &amp; B https://t.co/a https://t.co/ab",
        entities={"urls": [{"url": "https://t.co/a", "expanded_url": "https://sea.example/?a&amp;b"}]},
        mediaDetails=[{"url": "https://t.co/ab", "type": "video", "video_info": {"variants": variants}}],
        quoted_tweet=tweet(6, "Moon"),
        parent={"odd": 1},
    )
    post = read(Syndication(), body).post
    assert (post.text, post.quoted.text) == ("A & B https://sea.example/?a&amp;b", "Moon")
    assert (post.media[0].url, post.engagement) == ("best", None)


def test_a_timeline_names_the_author_of_a_repost():
    moon = tweet(5, "Whole", user={"screen_name": "moon"})
    page = timeline(None, tweet(6, "RT", retweeted_status=moon), tweet(7))
    posts = read(Timeline(), page, url="x.com/SEA").posts
    assert [(p.author.username, p.text, p.reposted_by) for p in posts] == [
        ("moon", "Whole", "sea"),
        ("sea", "Tides", ""),
    ]


def test_oembed_says_what_it_lacks():
    html = (
        '<blockquote><p>See<br><a href="https://t.co/a">https://t.co/a</a></p><a>May 2, 2026</a></blockquote>'
    )
    found = read(
        OEmbed(), {"url": "https://x.com/sea/status/7", "author_url": "https://x.com/sea", "html": html}
    )
    assert (found.post.text, found.post.timestamp) == ("See\nhttps://t.co/a", "2026-05-02")
    assert found.missing.keys() == {"counts", "replies", "media", "links"}


async def test_routes_complete_and_replace_each_other(internet):
    internet.serve("t.co/abc", status=301, location="https://twitter.com/sea/status/7")
    internet.serve(EMBED, tweet(7, "The start", note_tweet={"id": "n"}, favorite_count=3))
    page = (
        article(6) + article(7, 6) + article(99) + article(9, 8) + article(8, 7) + "<article data-tweet-id>"
    )
    internet.serve("x.com/sea/status/7", page)
    internet.serve(f"{FX}/sea/status/7", {"tweet": status(7, text="The start and the end")})
    chain = [status(number + 1, str(number)) for number in range(10, 1010)]
    internet.serve(f"{FX}/2/conversation/10", {"status": status(10), "replies": [None, *chain]})
    internet.serve(f"{FX}/2/profile/sea", {"user": SEA | {"followers": 4}})
    internet.serve(f"{FX}/2/profile/sea/statuses", {"results": [status(7, quote={"type": "tombstone"})]})
    hit = {"id": "7", "text": "Cut", "note_tweet": {"text": "Whole"}, "author_id": "1"}
    users = [{"id": "1", "username": "sea"}]
    internet.serve("api.x.com/2/tweets/search/recent", {"data": [hit], "includes": {"users": users}})
    async with serve(env={"TWITTER_BEARER_TOKEN": "sesame"}) as client:
        long = await client.json("social_scrape", url="t.co/abc")
        data = long["data"]
        assert (data["text"], data["engagement"]) == ("The start and the end", {"likes": 3, "replies": 9})
        assert [(each["id"], each["depth"]) for each in data["replies"]] == [("8", 1), ("9", 2)]
        assert (data["parents"][0]["id"], long["third_party"], list(long["missing"])) == (
            "6",
            "FxTwitter",
            ["replies"],
        )

        deep = await client.json("social_scrape", url="x.com/i/status/10")
        assert (deep["data"]["replies"][2]["depth"], "next_cursor" in deep) == (3, True)
        sea = (await client.json("social_scrape", url="x.com/sea"))["data"]
        assert (sea["followers"], sea["posts"][0]["id"]) == (4, "7")

        [result] = (await client.json("social_search", query="a&b", platforms=["twitter"]))["results"]
        assert (result["url"], result["data"]["text"]) == ("https://x.com/sea/status/7", "Whole")
    asked = internet.requests[-1]
    assert (asked.query["query"], asked.headers["authorization"]) == ("a&b", "Bearer sesame")


async def test_captures(internet):
    async def scrape(url, place, name):
        internet.pages.clear()
        internet.serve(place, capture(f"twitter/{name}"))
        data = (await client.json("social_scrape", url=url, max_tokens=20_000))["data"]
        return data, data.get("author", data)["username"]

    reply, first = "x.com/GuyFisherMoney/status/1903142823316049977", "x.com/jack/status/20"
    async with serve(env={"TROTLINE_CACHE_TTL": "0"}) as client:
        for place, name, counts, replies in (
            (EMBED, "syndication-01.json", {}, 0),
            (reply, "status-02.html", {"reposts": 1, "quotes": 0, "views": 7483}, 3),
        ):
            data, user = await scrape(reply, place, name)
            assert (user, data["engagement"]) == ("GuyFisherMoney", {"likes": 193, "replies": 5} | counts)
            assert data["text"].endswith("holding a rifle.")
            assert [parent["id"] for parent in data["parents"]] == ["1903136743634723031"]
            assert len(data.get("replies", ())) == replies

        data, user = await scrape(first, first, "status-01.html")
        assert (user, data["text"], data["timestamp"]) == (
            "jack",
            "just setting up my twttr",
            "2006-03-21T20:50:14Z",
        )
        assert data["engagement"] == {"likes": 307897, "replies": 17962, "reposts": 124852, "quotes": 6813}
        assert (data["replies"][0]["text"], data["replies"][0]["media"][0]["type"]) == ("@jack", "image")

        data, user = await scrape(first, "publish.x.com/oembed", "oembed-01.json")
        assert (user, data["text"], "engagement" in data) == ("jack", "just setting up my twttr", False)

        data, user = await scrape("x.com/i/status/440322224407314432", f"{FX}/i/*", "fxtwitter-01.json")
        assert (user, data["engagement"]["reposts"], data["hashtags"]) == (
            "TheEllenShow",
            2532422,
            ["oscars"],
        )
        assert "views" not in data["engagement"]

        for place, name, followers, posts, likes in (
            (TIMELINE, "timeline-01.html", 92219501, 20, 3101),
            ("x.com/nasa", "profile-01.html", 92219228, 5, 2274),
        ):
            data, user = await scrape("x.com/nasa", place, name)
            assert (user, data["followers"], len(data["posts"])) == ("NASA", followers, posts)
            assert (data["joined_date"], data["website"]) == ("2007-12-19T20:20:32Z", "http://www.nasa.gov/")
            assert data["posts"][0]["text"].endswith("million years: https://go.nasa.gov/4yE0X5z")
            assert data["posts"][0]["engagement"]["likes"] == likes
