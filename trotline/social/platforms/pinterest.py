"""Pinterest: pins, boards, profiles and search."""

import html
import json
import re
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from trotline.failures import NotFound
from trotline.fetch.messages import Request, Response, get
from trotline.fetch.urls import Url
from trotline.routes.route import FollowUp, parse_each
from trotline.social.model import Author, Engagement, Found, Media, Post, Profile, Target
from trotline.social.route import Platform, SocialRoute
from trotline.social.values import count, dig, having, utc

SITE = "https://www.pinterest.com"

_WIDGETS = "https://widgets.pinterest.com/v3/pidgets"
_HOSTS = re.compile(r"(?:(?:www|m|[a-z]{2})\.)?pinterest\.(?:com|(?:com?\.)?[a-z]{2})\.?")
_PIN_ID = re.compile(r"(?:.*--)?([0-9]{1,25})")
_USER = re.compile(r"[a-z0-9][a-z0-9_]{2,29}")
_BOARD = re.compile(r"(?![._])[^/?#\s]{1,200}")
_SITE_PAGES = re.compile(
    "about|business|categories|discover|explore|homefeed|ideas|login|logout|news_hub|notifications|oauth"
    "|password|pin|resource|search|settings|shopping|signup|source|today|topics|url_shortener|videos"
)
_PROFILE_TABS = ("_created", "_saved", "pins", "boards")
_OWN_PAGE = {"X-Pinterest-PWS-Handler": "www/[username].js"}
_IDEAS_PAGE = {
    "X-Pinterest-PWS-Handler": "www/ideas.js",
    "X-Pinterest-AppState": "active",
    "X-Pinterest-Source-Url": "/ideas/",
}
_MAX_PAGES = 6
_NO_COMMENTS = "a pin's comments are not read"

Step = Found | FollowUp[Found]


def recognise(url: Url) -> Target | None:
    if not _HOSTS.fullmatch(url.origin.host):
        return None
    path = re.sub(r"^/amp(?=/pin/)", "", url.path)
    first, *rest = [unquote(part).lower() for part in path.split("/") if part] or [""]
    target = partial(Target, platform="pinterest")
    if first == "pin" and rest and (pin := _PIN_ID.fullmatch(rest[0])):
        return target(kind="post", id=pin[1], url=f"{SITE}/pin/{pin[1]}/")
    if [first, *rest] == ["search", "pins"] and (words := dict(parse_qsl(url.query)).get("q", "").strip()):
        return target(kind="search", id=words, url=f"{SITE}/search/pins/?{urlencode({'q': words})}")
    if _SITE_PAGES.fullmatch(first) or not _USER.fullmatch(first) or len(rest) > 1:
        return None
    if not rest or rest[0] in _PROFILE_TABS:
        return target(kind="profile", id=first, url=f"{SITE}/{first}/")
    if _BOARD.fullmatch(rest[0]):
        return target(kind="listing", id=rest[0], user=first, url=f"{SITE}/{first}/{quote(rest[0])}/")
    return None


class PinterestRoute(SocialRoute):
    platform = "pinterest"
    operator = "Pinterest"
    terms = "Its terms forbid automated access"
    forbids_automation = True
    probe = f"{SITE}/pin/664281013778109217/"

    def check(self, response: Response) -> None:
        is_page = response.body.lstrip().startswith(b"<")
        # The API's refusal of one pin is JSON. Anything else with that status is its firewall.
        refuses_one = response.status in (401, 403) and response.body.lstrip().startswith(b"{")
        if refuses_one or urlsplit(response.url).path.startswith("/login"):
            raise self.login_wall()
        super().check(response)
        if is_page:
            raise self.challenge()

    def not_shown(self) -> NotFound:
        return NotFound("Pinterest does not show it", "Check the URL; it may be deleted or secret")


class WebApi(PinterestRoute):
    name = "pinterest-web"
    kinds = ("post", "listing", "search")
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        if query.kind == "post":
            return _resource("Pin", id=query.id, field_set_key="unauth_react_main_pin")
        if query.kind == "listing":
            return _resource("Board", username=query.user, slug=query.id)
        return _resource("BaseSearch", query=query.id, bookmarks=[""])

    def parse(self, query: Target, response: Response) -> Step:
        if query.kind == "search":
            return self._gather(query, Found(), "BaseSearch", {"query": query.id}, _MAX_PAGES, response)
        if not (data := response.json()["resource_response"]["data"]):
            raise self.not_shown()
        if query.kind == "post":
            post = _pin(data)
            has_none = post.engagement and post.engagement.comments == 0
            return Found(post=post, missing={} if has_none else {"replies": _NO_COMMENTS})
        options = {"board_id": data["id"], "page_size": query.limit}
        then = partial(self._gather, query, Found(title=data["name"]), "BoardFeed", options, _MAX_PAGES)
        return FollowUp(_resource("BoardFeed", **options), then)

    def _gather(
        self,
        query: Target,
        before: Found,
        resource: str,
        options: dict[str, Any],
        left: int,
        response: Response,
    ) -> Step:
        """Turns pages until there are enough pins, or one brings no new ones."""
        answer = response.json()["resource_response"]
        items = answer["data"]["results"] if query.kind == "search" else answer["data"]
        pins = {pin.id: pin for pin in (*before.posts, *parse_each(items, _listed_pin))}
        found = Found(title=before.title, posts=list(pins.values()))
        bookmark = answer.get("bookmark")
        if bookmark in (None, "", "-end-") or not len(before.posts) < len(pins) < query.limit:
            return found
        if left == 1:
            found.missing["posts"] = f"these are only the first {len(pins)}"
            return found
        then = partial(self._gather, query, found, resource, options, left - 1)
        return self.if_possible(_resource(resource, **options, bookmarks=[bookmark]), then, found, "posts")


class Widget(PinterestRoute):
    name = "pinterest-widget"
    kinds = ("post", "listing", "profile")
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        if query.kind == "post":
            return get(f"{_WIDGETS}/pins/info/", {"pin_ids": query.id})
        if query.kind == "listing":
            return get(f"{_WIDGETS}/boards/{query.user}/{quote(query.id)}/pins/")
        return get(f"{_WIDGETS}/users/{query.id}/pins/")

    def parse(self, query: Target, response: Response) -> Found:
        data = response.json()["data"]
        if not data or (query.kind == "post" and not dig(data, 0, "images")):
            raise self.not_shown()
        missing = dict.fromkeys(("timestamp", "counts"), "the widget may leave out dates and counts")
        if query.kind == "post":
            return Found(post=_widget_pin(data[0]), missing=missing | {"replies": _NO_COMMENTS})
        posts = parse_each(data["pins"], _widget_pin)
        missing["posts"] = "the widget gives only the latest"
        if query.kind == "listing":
            return Found(title=html.unescape(dig(data, "board", "name") or ""), posts=posts, missing=missing)
        user = data["user"]
        profile = Profile(
            **_person(user),
            bio=html.unescape(user.get("about") or ""),
            location=html.unescape(user.get("location") or ""),
            posts_count=count(user.get("pin_count")),
        )
        return Found(profile=profile, posts=posts, missing=missing)


def _resource(name: str, **options: object) -> Request:
    headers = _IDEAS_PAGE if name == "BaseSearch" else _OWN_PAGE
    return get(
        f"{SITE}/resource/{name}Resource/get/", {"data": json.dumps({"options": options})}, headers=headers
    )


def _listed_pin(item: dict[str, Any]) -> Post | None:
    """Lists also hold advertisements, and `story` items that suggest other searches."""
    return _pin(item) if item.get("type", "pin") == "pin" and not item.get("is_promoted") else None


def _widget_pin(pin: dict[str, Any]) -> Post:
    post = _pin(pin)
    post.title, post.text = html.unescape(post.title), html.unescape(post.text)
    return post


def _pin(pin: dict[str, Any]) -> Post:
    saver = Author(**_person(pin.get("pinner") or {}))
    creator = Author(**_person(pin.get("native_creator") or pin.get("closeup_attribution") or {}))
    author = creator if creator.username and creator.username != saver.username else saver
    reactions, comments = pin.get("reaction_counts"), dig(pin, "aggregated_pin_data", "comment_count")
    sizes = [size for size in (pin.get("images") or {}).values() if dig(size, "url")]
    image = max(sizes, key=lambda size: size.get("width") or 0)["url"] if sizes else ""
    holder = next(having([pin.get("videos"), pin.get("story_pin_data")], "video_list"), {})
    files = [file for file in (holder.get("video_list") or {}).values() if dig(file, "url")]
    video = min(files, key=lambda file: ".m3u8" in file["url"], default=None)
    media = [Media(type="image", url=image, alt_text=pin.get("alt_text") or "")] if image else []
    return Post(
        id=pin["id"],
        url=f"{SITE}/pin/{pin['id']}/",
        title=_words(pin, "title", "grid_title"),
        text=_words(pin, "description", "closeup_unified_description"),
        link=pin.get("link") or "",
        timestamp=utc(pin.get("created_at")),
        author=author,
        reposted_by="" if author is saver else saver.username,
        engagement=Engagement(
            likes=sum(count(each) or 0 for each in reactions.values())
            if isinstance(reactions, dict)
            else None,
            comments=count(pin.get("comment_count") if comments is None else comments),
            reposts=count(pin.get("repin_count")),
            saves=count(dig(pin, "aggregated_pin_data", "aggregated_stats", "saves")),
        ),
        media=[Media(type="video", url=video["url"], thumbnail=image)] if video else media,
        duration_seconds=round((count(dig(video, "duration")) or 0) / 1000) or None,
    )


def _words(pin: dict[str, Any], *keys: str) -> str:
    """Returns the first text that is not blank. An empty description is a single space."""
    return next(filter(None, (pin[key].strip() for key in keys if isinstance(pin.get(key), str))), "")


def _person(user: dict[str, Any]) -> dict[str, Any]:
    name = user.get("username") or urlsplit(user.get("profile_url") or "").path.strip("/")
    return {
        "id": user.get("id") or "",
        "username": name,
        "display_name": html.unescape(user.get("full_name") or ""),
        "avatar": user.get("image_small_url") or "",
        "followers": count(user.get("follower_count")),
        "profile_url": name and f"{SITE}/{name}/",
    }


PLATFORM = Platform(
    title="Pinterest",
    recognise=recognise,
    routes=(WebApi, Widget),
    short_links=r"(?:www\.)?pin\.it\.?/.|api\.pinterest\.com/url_shortener/",
    readable="Pins, boards, profiles with their latest pins, and search, by unofficial APIs",
    unreadable="Comments and secret boards",
    terms="Its terms forbid automated access",
)
