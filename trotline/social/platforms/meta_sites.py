"""What Threads, Instagram and Facebook share: pages built alike, their refusals, and one shape of post."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from trotline.failures import Failure
from trotline.fetch.messages import Request, Response, get
from trotline.fetch.urls import Url
from trotline.routes.route import Refused, parse_each
from trotline.search.markup import parse_html, text_at
from trotline.social.markup import meta, scripts
from trotline.social.model import Author, Media, Post, Target
from trotline.social.route import NAVIGATION, SocialRoute
from trotline.social.values import count, dig, having, utc

Json = dict[str, Any]

HANDLE = r"(?!\.+(?:/|$))[A-Za-z0-9_.]{1,30}"
SHORTCODE = r"[A-Za-z0-9_-]{5,64}"
NUMBER = r"[0-9][0-9.,]{0,18}[KMB]?"
PREVIEW_ONLY = "only the page's preview was served"

_LOGIN_TITLE = re.compile(
    r"log ?in(?:to| to| or sign up| •)|Threads • Log ?in|Facebook [-\u2013] log in", re.I
)
_REDIRECTOR = re.compile(r"https?://lm?\.(?:facebook|instagram|threads)\.(?:com|net)/")


class MetaPage:
    def __init__(self, response: Response) -> None:
        self.html = parse_html(response.text)
        self.tags = meta(self.html)
        self.data = list(scripts(self.html, 'script[type="application/json"]'))
        self.route: Json = (
            dig(next(having(self.data, "initialRouteInfo"), None), "initialRouteInfo", "route") or {}
        )
        """The route says what the site's router made of the address, and which view it shows."""

    def tag(self, name: str) -> str:
        return self.tags.get(name, "").strip()


class MetaRoute(SocialRoute):
    terms = "Meta's terms forbid automated collection without permission"
    forbids_automation = True
    interval = 2.0
    burst = 10

    def request(self, query: Target) -> Request:
        return get(query.url, headers=NAVIGATION)

    def check(self, response: Response) -> None:
        path = urlsplit(response.url).path
        if re.match(r"/(?:checkpoint|challenge)(?:/|$)", path):
            raise self.challenge()
        if re.match(r"/(?:accounts/)?login(?:/|\.php|$)", path) or path == "/":
            raise self.login_wall()
        if response.status in (401, 403):
            if b"wait a few minutes" in response.body:
                raise self.too_many_requests()
            raise self.login_wall()
        super().check(response)

    def too_many_requests(self) -> Refused:
        return Refused(f"{self.operator} answered: too many requests")

    def refusal(self, page: MetaPage) -> Failure | None:
        """Explains a page that lacks the data asked for, so its words cannot be mistaken for a post's."""
        view = page.route.get("rootView")
        if dig(view, "props", "restricted_age"):
            return self.restricted("it is age-limited")
        if "Error" in str(dig(view, "resource", "__dr")):
            said = str(dig(view, "props", "title")).lower()
            if "blocked" in said:
                return self.too_many_requests()
            return self.login_wall() if re.search(r"\blog(?:ged)? in", said) else self.unavailable()
        if page.html.css_first('form[action^="/checkpoint"], form[action^="/challenge"]'):
            return self.challenge()
        title = page.tag("og:title") or text_at(page.html, "title")
        return self.login_wall() if _LOGIN_TITLE.match(title) else None

    def unavailable(self) -> Failure:
        """These sites answer alike for what is deleted, private or hidden from visitors."""
        return self.gone("it is unavailable: deleted, private, or hidden from visitors")


def plain_path(url: Url) -> str:
    """Returns the URL's path decoded, without empty parts or a slash at either end."""
    return "/".join(unquote(part) for part in url.path.split("/") if part)


def destination(link: str | None) -> str:
    """Outward links go through a redirector."""
    if link and _REDIRECTOR.match(link):
        return parse_qs(urlsplit(link).query).get("u", [link])[0]
    return link or ""


def first(root: Any, key: str, *path: str | int, skip: Iterable[str] = ()) -> Any:
    """Finds the first value under that key and path at any depth, since the paths above it keep moving."""
    values = (dig(holder, key, *path) for holder in having(root, key, skip=skip))
    return next((value for value in values if value is not None), None)


def counted(text: str, noun: str) -> int | None:
    """Reads a count from text such as `1.2K likes, 5 comments`."""
    found = re.search(rf"(?<![\w.,])({NUMBER}) {noun}s?\b", text, re.IGNORECASE)
    return count(found[1]) if found else None


def rounding(text: str) -> dict[str, str]:
    """Returns what `missing` must say of the counts in that text."""
    return {"counts": "large ones are rounded"} if re.search(r"\d[KMB]\b", text) else {}


def account(user: Json, prefix: str) -> Author:
    """Reads an account on Threads or Instagram. `prefix` comes before a handle in its address."""
    name = user.get("username") or ""
    return Author(
        id=str(user.get("pk") or user.get("id") or ""),
        username=name,
        display_name=user.get("full_name") or "",
        avatar=user.get("profile_pic_url") or "",
        verified=user.get("is_verified"),
        profile_url=f"{prefix}{name}" if name else "",
    )


def captioned(item: Json, prefix: str) -> Post:
    """Reads what a post on Threads and one on Instagram both have."""
    return Post(
        id=item["code"],
        text=dig(item, "caption", "text") or "",
        timestamp=utc(item.get("taken_at")),
        author=account(item["user"], prefix),
        media=parse_each(item.get("carousel_media") or [item], _attachment),
    )


def shown_likes(item: Json, likes: object) -> int | None:
    """Where the author hides the likes, the number sent is not the real one."""
    number = count(likes)
    return None if item.get("like_and_view_counts_disabled") or (number or 0) < 0 else number


def _attachment(item: Any) -> Media | None:
    picture = dig(item, "image_versions2", "candidates", 0, "url") or ""
    described = dig(item, "accessibility_caption") or ""
    if video := dig(item, "video_versions", 0, "url"):
        return Media(type="video", url=video, thumbnail=picture, alt_text=described)
    return Media(type="image", url=picture, alt_text=described) if picture else None
