"""Channels and playlists without a key: their pages, and their feeds."""

import json
import re
from functools import partial
from typing import Any
from urllib.parse import unquote

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import FollowUp, parse_each
from trotline.search.markup import xml_root
from trotline.social.model import Engagement, Found, Post, Profile, Target
from trotline.social.platforms.youtube.route import YouTubeRoute, channel
from trotline.social.platforms.youtube.urls import SITE, video_url
from trotline.social.route import NAVIGATION
from trotline.social.values import count, dig, having, utc

Json = dict[str, Any]

_DATA = re.compile(r"ytInitialData(?:\"\])?\s*=\s*(?=\{)")


class ChannelPage(YouTubeRoute):
    name = "youtube-page"
    kinds = ("profile", "listing")
    probe = f"{SITE}/@YouTube"
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        return get(f"{query.url}/videos" if query.kind == "profile" else query.url, headers=NAVIGATION)

    def parse(self, query: Target, response: Response) -> Found | FollowUp[Found]:
        data = json.JSONDecoder().raw_decode(_DATA.split(response.text, 1)[1])[0]
        if "metadata" not in data and any(
            each["type"] == "ERROR" for each in having(data.get("alerts"), "type")
        ):
            raise self.gone("it is private, has been deleted, or never existed")
        items = (each for key in ("videoId", "contentId") for each in having(data.get("contents"), key))
        posts = list({post.id: post for post in parse_each(items, _tile)}.values())[: query.limit]
        found = Found(
            posts=posts, missing={"posts": f"these are the first {len(posts)}, without dates or counts"}
        )
        if query.kind == "listing":
            found.title = data["metadata"]["playlistMetadataRenderer"]["title"]
            return found
        found.profile = _profile(data)
        found.missing["counts"] = "YouTube rounds them"
        return FollowUp(
            _feed("channel_id", found.profile.id), partial(_with_feed, found), partial(_as_it_is, found)
        )


def _tile(tile: Json) -> Post | None:
    """Reads a video in a list, in YouTube's older form or its newer."""
    if tile.get("contentType") == "LOCKUP_CONTENT_TYPE_VIDEO":
        video_id, title = tile["contentId"], tile["metadata"]["lockupMetadataViewModel"]["title"]["content"]
    else:
        video_id, title = (
            tile.get("videoId"),
            dig(tile, "title", "runs", 0, "text") or dig(tile, "title", "simpleText"),
        )
    return Post(id=video_id, url=video_url(video_id), title=title) if video_id and title else None


def _profile(data: Json) -> Profile:
    about = data["metadata"]["channelMetadataRenderer"]
    words = [str(each["content"]).rpartition(" ") for each in having(data.get("header"), "content")]
    counts = {noun.rstrip("s"): value for number, _, noun in words if (value := count(number)) is not None}
    return Profile(
        id=about["externalId"],
        username=unquote((about.get("vanityChannelUrl") or "").partition("/@")[2]),
        display_name=about["title"],
        bio=about.get("description") or "",
        avatar=dig(about, "avatar", "thumbnails", 0, "url") or "",
        followers=counts.get("subscriber"),
        posts_count=counts.get("video"),
    )


def _with_feed(found: Found, response: Response) -> Found:
    if (feed := _read_feed(response)).posts:
        found.posts, found.missing = feed.posts, found.missing | feed.missing
    return found


def _as_it_is(found: Found, _: object) -> Found:
    return found


class Feed(YouTubeRoute):
    name = "youtube-feed"
    kinds = ("profile", "listing")
    probe = f"{SITE}/channel/UCBR8-60-B28hp2BmDPdntcQ"
    checked_against = "documentation"

    @classmethod
    def declines(cls, query: Target) -> str:
        return "a feed is found only by its channel's id" if query.detail in ("@", "c/") else ""

    def request(self, query: Target) -> Request:
        return _feed({"channel/": "channel_id", "user/": "user", "": "playlist_id"}[query.detail], query.id)

    def parse(self, query: Target, response: Response) -> Found:
        found = _read_feed(response)
        if query.kind == "listing":
            found.profile = None
        else:
            found.title, found.missing["counts"] = "", "the feed has no subscribers or description"
        return found


def _feed(field: str, value: str) -> Request:
    return get(f"{SITE}/feeds/videos.xml", {field: value})


def _read_feed(response: Response) -> Found:
    feed = xml_root(response.body)
    if not feed.tag.endswith("}feed"):
        raise ValueError("not a feed")
    # The feed's own `channelId` lacks its first two letters.
    channel_id = feed.findtext("{*}author/{*}uri", "").rpartition("/")[2]
    posts = parse_each(feed.findall("{*}entry"), _entry)
    return Found(
        title=feed.findtext("{*}title", ""),
        profile=Profile(id=channel_id, display_name=feed.findtext("{*}author/{*}name", "")),
        posts=posts,
        missing={"posts": "the feed has 15 videos at most"},
    )


def _entry(entry: Any) -> Post:
    video_id = entry.find("{*}videoId").text
    numbers = {name: value for node in entry.findall(".//{*}community/*") for name, value in node.items()}
    return Post(
        id=video_id,
        url=video_url(video_id),
        title=entry.findtext("{*}title", ""),
        text=entry.findtext(".//{*}description", ""),
        timestamp=utc(entry.findtext("{*}published")),
        author=channel(entry.findtext("{*}author/{*}name"), entry.findtext("{*}channelId")),
        engagement=Engagement(views=count(numbers.get("views")), likes=count(numbers.get("count")) or None),
    )
