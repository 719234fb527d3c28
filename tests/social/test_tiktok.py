"""TikTok's posts and profiles."""

import json
from functools import partial

import pytest

from tests.support.client import serve
from tests.support.shared import capture
from trotline.failures import Blocked, LayoutChanged, NotFound
from trotline.fetch.messages import Response
from trotline.fetch.urls import parse_url
from trotline.routes.interpreting import interpret
from trotline.routes.route import Refused
from trotline.social.platforms.tiktok import OEmbed, TikTokPage, recognise
from trotline.social.route import Gone, LoginWall, Restricted

SITE, ID = "www.tiktok.com", "7000000000000000001"
POST, PROFILE = f"@sea/video/{ID}", "@sea"


def page(kind="video", **detail):
    state = json.dumps({"__DEFAULT_SCOPE__": {f"webapp.{kind}-detail": detail}})
    return f'<script id="__UNIVERSAL_DATA_FOR_REHYDRATION__" type="application/json">{state}</script>'


def video(**fields):
    return page(itemInfo={"itemStruct": {"id": ID, "desc": "Tides", "author": {"uniqueId": "sea"}} | fields})


def read(route, path, body, status=200, landed=""):
    target = recognise(parse_url(f"{SITE}/{path}"))
    response = Response(landed or target.url, status, {}, body.encode())
    return interpret(route, partial(route.parse, target), response, partial(route.vet, target))


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (f"tiktok.com/{POST}/?is_from_webapp=1", POST),
        (f"m.TikTok.com/%40sea/Photo/{ID}", f"@sea/photo/{ID}"),
        *((f"m.tiktok.com/{path}", f"@_/video/{ID}") for path in (f"v/{ID}.html", f"@/video/{ID}")),
        (f"{SITE}/embed/v2/{ID}", f"@_/video/{ID}"),
        (f"{SITE}/@Sea.Side/?lang=en", "@sea.side"),
        ("ads.tiktok.com/@sea", None),
        *((f"{SITE}/{path}", None) for path in ("", "tag/sea", "@sea/live", "@sea/video/x", "@a%3Fb")),
    ],
)
def test_urls(url, expected):
    target = recognise(parse_url(url))
    assert (target and target.url) == (expected and f"https://{SITE}/{expected}")


@pytest.mark.parametrize(
    ("route", "path", "answer", "failure", "words"),
    [
        (TikTokPage, POST, [page(statusCode=10216)], Restricted, "post is private"),
        (TikTokPage, POST, [video(isContentClassified=True)], Restricted, "age-limited"),
        (TikTokPage, POST, [page(statusCode=10204, statusMsg="item doesn't exist")], Gone, "deleted"),
        (TikTokPage, POST, [page(statusCode=10204)], Blocked, "withheld"),
        (TikTokPage, POST, ["<p>Please wait"], Refused, "challenge"),
        (TikTokPage, POST, [video(), 200, f"https://{SITE}/login?redirect_url=x"], LoginWall, "login"),
        (TikTokPage, POST, [video(id="7000000000000000002")], LayoutChanged, "other than"),
        (TikTokPage, PROFILE, [page("user", statusCode=10222)], Restricted, "account is private"),
        (TikTokPage, PROFILE, [page("user", statusCode=10221)], Gone, "closed"),
        (OEmbed, POST, ["{}", 400], NotFound, "embed"),
        (OEmbed, POST, ["{}", 403], LoginWall, "login"),
        (OEmbed, POST, ["<p>Please wait"], Refused, "challenge"),
        (OEmbed, POST, ['{"title": "", "html": "<b data-video-id=1>"}'], LayoutChanged, "other than"),
    ],
)
def test_refusals_are_never_content(route, path, answer, failure, words):
    with pytest.raises(failure, match=words) as raised:
        read(route(), path, *answer)
    assert raised.type is failure


def test_a_profile_with_only_rounded_counts():
    info = {"user": {"uniqueId": "sea"}, "stats": {"followerCount": 12300}}
    found = read(TikTokPage(), PROFILE, page("user", userInfo=info))
    assert (found.profile.followers, found.profile.likes, "counts" in found.missing) == (12300, None, True)


async def test_a_shared_photo_post_and_then_its_embed(internet):
    photos = {"images": [{}, {"imageURL": {"urlList": ["https://cdn.example/1.jpg"]}}]}
    internet.serve("vm.tiktok.com/ZM1/", status=301, location=f"https://{SITE}/@sea/photo/{ID}?_r=1")
    internet.serve(f"{SITE}/{POST}", video(imagePost=photos, stats={"commentCount": 0}))
    internet.serve(f"{SITE}/@_/video/{ID}", "<p>Please wait")
    embed = {"title": "Tides", "author_url": f"https://{SITE}/@sea", "html": f"<b data-video-id={ID}>"}
    internet.serve(f"{SITE}/oembed", embed)
    async with serve() as client:
        full = await client.json("social_scrape", url="vm.tiktok.com/ZM1/")
        assert full["data"]["media"] == [{"type": "image", "url": "https://cdn.example/1.jpg"}]
        assert (full["data"]["engagement"], full.get("missing")) == ({"comments": 0}, None)
        brief = await client.json("social_scrape", url=f"m.tiktok.com/v/{ID}.html")
        assert (brief["route"], brief["data"]["url"]) == ("tiktok-oembed", f"https://{SITE}/{POST}")
        assert "engagement" not in brief["data"]
        assert "counts" in brief["missing"]


async def test_captures(internet):
    url = internet.serve(f"{SITE}/@illojuan/video/7571863205253778710", capture("tiktok/video-01.html"))
    profile_url = internet.serve(f"{SITE}/@illojuan", capture("tiktok/profile-01.html"))
    internet.serve(f"{SITE}/oembed", capture("tiktok/oembed-01.json"))
    async with serve() as client:
        scrape = partial(client.json, "social_scrape")
        result = await scrape(url=url)
        post = result["data"]
        assert (post["author"]["username"], post["timestamp"]) == ("illojuan", "2025-11-12T15:36:28Z")
        assert post["text"].startswith("La nueva locurilla de fin de año")
        counts = {"likes": 25500, "comments": 146, "shares": 2156, "saves": 1311, "views": 192100}
        assert (post["engagement"], set(result["missing"])) == (counts, {"counts", "replies"})

        user = (await scrape(url=profile_url))["data"]
        assert (user["display_name"], user["bio"]) == ("IlloJuan", "Timing, saludos desde Almería")
        assert (user["followers"], user["likes"], user["posts_count"]) == (783427, 3922256, 19)

        post = (await scrape(url=f"{SITE}/@rebelunicorncrafts/video/7134059641968872746"))["data"]
        assert post["author"]["display_name"] == "Lacey - Curious Watercolor&Art"
        assert post["text"].startswith("I've had this corn interview")
