"""TikTok: videos, photo posts and profiles."""

import re
from typing import Any
from urllib.parse import unquote, urlsplit

from trotline.failures import Blocked, Failure, NotFound
from trotline.fetch.messages import Request, Response, get
from trotline.fetch.urls import Url
from trotline.routes.route import Refused
from trotline.search.markup import attribute_at, parse_html
from trotline.social.markup import scripts
from trotline.social.model import Author, Engagement, Found, Media, Post, Profile, Target
from trotline.social.route import NAVIGATION, Platform, SocialRoute
from trotline.social.values import count, dig, utc

SITE = "https://www.tiktok.com"

_HOSTS = re.compile(r"(?:(?:www|m)\.)?tiktok\.com\.?")
_PATH_FLAGS = re.ASCII | re.IGNORECASE
_POST = re.compile(
    r"/(?:@(?P<user>[\w.-]{0,100})/(?P<form>video|photo)|v|embed(?:/v2)?|player/v1|share/video)"
    r"/(?P<id>\d{6,20})(?:\.html)?/*",
    _PATH_FLAGS,
)
_PROFILE = re.compile(r"/(?:embed/)?@([\w.]{1,40})/*", _PATH_FLAGS)
_COUNTS = {
    "likes": "diggCount",
    "comments": "commentCount",
    "shares": "shareCount",
    "saves": "collectCount",
    "views": "playCount",
}
_ROUNDED_FROM = 10_000
_ROUNDED = "TikTok rounds those of 10,000 and more"
_SIGNED = "TikTok gives them only to signed requests"
_WITHHELD, _PRIVATE_POST, _NO_ACCOUNT, _PRIVATE_ACCOUNT = 10204, 10216, 10221, 10222


def recognise(url: Url) -> Target | None:
    if not _HOSTS.fullmatch(url.origin.host):
        return None
    path = unquote(url.path)
    if post := _POST.fullmatch(path):
        user = post["user"] or ""
        address = _post_url(user, post["id"], (post["form"] or "video").lower())
        return Target(platform="tiktok", kind="post", id=post["id"], url=address, user=user)
    if profile := _PROFILE.fullmatch(path):
        name = profile[1].lower()
        return Target(platform="tiktok", kind="profile", id=name, url=f"{SITE}/@{name}")
    return None


def _post_url(user: str, post_id: str, form: str = "video") -> str:
    """The id alone finds a post, so any name will do. A photo post's data is at its `video` address."""
    return f"{SITE}/@{user or '_'}/{form}/{post_id}"


class TikTokRoute(SocialRoute):
    platform = "tiktok"
    operator = "TikTok"
    checked_against = "capture"
    probe = _post_url("scout2015", "6718335390845095173")

    def check(self, response: Response) -> None:
        if urlsplit(response.url).path.startswith("/login"):
            raise self.login_wall()
        super().check(response)


class TikTokPage(TikTokRoute):
    name = "tiktok-page"
    kinds = ("post", "profile")
    interval = 2.0
    terms = "Its terms forbid automated access"
    forbids_automation = True

    def request(self, query: Target) -> Request:
        return get(_post_url(query.user, query.id) if query.kind == "post" else query.url, headers=NAVIGATION)

    def parse(self, query: Target, response: Response) -> Found:
        state = next(scripts(parse_html(response.text), "script#__UNIVERSAL_DATA_FOR_REHYDRATION__"), None)
        if state is None:
            raise Refused("TikTok answered with a challenge, or a page without its data")
        detail = state["__DEFAULT_SCOPE__"][f"webapp.{'video' if query.kind == 'post' else 'user'}-detail"]
        if status := detail.get("statusCode"):
            raise self._refusal(int(status), detail.get("statusMsg") or "")
        if query.kind == "profile":
            return _read_profile(detail["userInfo"])
        item = detail["itemInfo"]["itemStruct"]
        if item.get("isContentClassified"):
            raise self.restricted("the post is age-limited")
        return _read_post(item)

    def _refusal(self, status: int, message: str) -> Failure:
        if status in (_PRIVATE_POST, _PRIVATE_ACCOUNT):
            return self.restricted(f"the {'post' if status == _PRIVATE_POST else 'account'} is private")
        if status == _NO_ACCOUNT:
            return self.gone("the account has been closed, or never existed")
        if status == _WITHHELD and "doesn't exist" in message:
            return self.gone()
        # The same code also covers a post under review and a blocked address, so another route may do better.
        return Blocked(f"TikTok withheld it (status {status}): it may be hidden, or blocked at this address")


class OEmbed(TikTokRoute):
    name = "tiktok-oembed"
    kinds = ("post",)
    terms = "Offered only for embedding; its terms forbid other automated access"
    forbids_automation = True

    def request(self, query: Target) -> Request:
        return get(f"{SITE}/oembed", {"url": _post_url(query.user, query.id)})

    def check(self, response: Response) -> None:
        if response.status == 400:
            raise NotFound("TikTok will not embed it", "Check the URL; it may be deleted or private")
        if response.status in (401, 403):
            raise self.login_wall()
        super().check(response)

    def parse(self, query: Target, response: Response) -> Found:
        if response.body.lstrip().startswith(b"<"):
            raise self.challenge()
        embed = response.json()
        post_id = attribute_at(parse_html(embed["html"]), "[data-video-id]", "data-video-id")
        address = embed.get("author_url") or ""
        user = address.partition("/@")[2]
        post = Post(
            id=post_id,
            url=_post_url(user, post_id),
            text=embed["title"] or "",
            author=Author(username=user, display_name=embed.get("author_name") or "", profile_url=address),
            media=[Media(type="video", thumbnail=cover)] if (cover := embed.get("thumbnail_url")) else [],
        )
        absent = dict.fromkeys(("counts", "timestamp"), "an embed has only the caption and its author")
        return Found(post=post, missing=absent | {"replies": _SIGNED})


def _read_post(item: dict[str, Any]) -> Found:
    stats = (item.get("stats") or {}) | (item.get("statsV2") or {})
    counts = {name: count(stats.get(key)) for name, key in _COUNTS.items()}
    author = Author(**_person(item.get("author") or {}, item.get("authorStats") or {}))
    photos = [dig(image, "imageURL", "urlList", 0) for image in dig(item, "imagePost", "images") or ()]
    media = [Media(type="image", url=url) for url in photos if url]
    # A video's own address works only with the cookies of the visit that got it.
    if not photos and (cover := dig(item, "video", "cover")):
        media = [Media(type="video", thumbnail=cover)]
    post = Post(
        id=item["id"],
        url=_post_url(author.username, item["id"], "photo" if photos else "video"),
        title=dig(item, "imagePost", "title") or "",
        text=item["desc"] or "",
        timestamp=utc(item.get("createTime")),
        author=author,
        engagement=Engagement(**counts),
        media=media,
        duration_seconds=count(dig(item, "video", "duration")) or None,
    )
    missing = {} if counts["comments"] == 0 else {"replies": _SIGNED}
    return Found(post=post, missing=missing | _rounding(author.followers, *counts.values()))


def _read_profile(info: dict[str, Any]) -> Found:
    user, exact = info["user"], info.get("statsV2")
    stats = exact or info.get("stats") or {}
    profile = Profile(
        **_person(user, stats),
        bio=user.get("signature") or "",
        following=count(stats.get("followingCount")),
        posts_count=count(stats.get("videoCount")),
        likes=count(stats.get("heartCount")),
        website=dig(user, "bioLink", "link") or "",
        joined_date=utc(user.get("createTime")),
    )
    rounding = {} if exact else _rounding(profile.followers, profile.likes)
    why = "the account is private" if user.get("privateAccount") else _SIGNED
    return Found(profile=profile, missing={"posts": why} | rounding)


def _person(user: dict[str, Any], stats: dict[str, Any]) -> dict[str, Any]:
    name = user.get("uniqueId") or ""
    return {
        "id": user.get("id") or "",
        "username": name,
        "display_name": user.get("nickname") or "",
        "avatar": user.get("avatarThumb") or "",
        "verified": user.get("verified"),
        "followers": count(stats.get("followerCount")),
        "profile_url": name and f"{SITE}/@{name}",
    }


def _rounding(*counts: int | None) -> dict[str, str]:
    return {"counts": _ROUNDED} if any((each or 0) >= _ROUNDED_FROM for each in counts) else {}


PLATFORM = Platform(
    title="TikTok",
    recognise=recognise,
    routes=(TikTokPage, OEmbed),
    short_links=r"(?i)v[mt]\.tiktok\.com\.?/\w|(?:(?:www|m)\.)?tiktok\.com\.?/t/\w",
    readable="A post's caption and author; its counts and date, and profiles, when TikTok serves the page",
    unreadable="Comments, transcripts, a profile's posts, search, and private or age-limited posts",
    terms="Its terms forbid automated access",
)
