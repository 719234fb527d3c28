"""LinkedIn: public posts, and the pages of organisations and members."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Request, Response, get
from trotline.fetch.urls import Url
from trotline.routes.route import SHAPE_ERRORS, Refused, parse_each
from trotline.search.markup import attribute, attribute_at, parse_html, text_at
from trotline.social.markup import meta, scripts
from trotline.social.model import Author, Engagement, Found, Media, Post, Profile, Target
from trotline.social.route import NAVIGATION, Platform, SocialRoute
from trotline.social.values import count, dig, flatten, utc

SITE = "https://www.linkedin.com"
"""Without `www`, LinkedIn serves a stub."""

_HOSTS = re.compile(r"(?:(?:www|m|[a-z]{2})\.)?linkedin\.com\.?")
_FORMS = {"activity": "activity", "share": "share", "ugcpost": "ugcPost"}
_SLUG = re.compile(r"/posts/([^/]*?(?:activity|share|ugcPost)-([0-9]{15,20})(?:-[\w-]{1,8})?)/*", re.I)
_URN = re.compile(r"(?:/embed)?/feed/update/urn:li:(?a:(activity|share|ugcPost)):([0-9]{15,20})/*", re.I)
_PAGE = re.compile(
    r"/(?a:(in|company|school|showcase))/(?!\.)([^/?#\s]{1,200})"
    r"(?:/(?:about|posts|recent-activity(?:/all)?|[a-z]{2}))?/*",
    re.I,
)
_POSTINGS = ("SocialMediaPosting", "DiscussionForumPosting", "VideoObject", "Article")
_CARD = "article.main-feed-activity-card"


def recognise(url: Url) -> Target | None:
    if not _HOSTS.fullmatch(url.origin.host):
        return None
    path = re.sub(r"^/(?:mwlite|comm)(?=/)", "", unquote(url.path))
    if slug := _SLUG.fullmatch(path):
        return Target(platform="linkedin", kind="post", id=slug[2], url=f"{SITE}/posts/{quote(slug[1])}")
    if urn := _URN.fullmatch(path):
        address = f"{SITE}/feed/update/urn:li:{_FORMS[urn[1].lower()]}:{urn[2]}"
        return Target(platform="linkedin", kind="post", id=urn[2], url=address)
    if page := _PAGE.fullmatch(path):
        address = f"{SITE}/{page[1].lower()}/{quote(page[2])}"
        return Target(platform="linkedin", kind="profile", id=page[2], url=address)
    return None


class LinkedInRoute(SocialRoute):
    platform = "linkedin"
    operator = "LinkedIn"
    interval = 3.0
    terms = "Its terms forbid automated access"
    forbids_automation = True
    checked_against = "capture"

    def request(self, query: Target) -> Request:
        return get(query.url, headers=NAVIGATION)

    def check(self, response: Response) -> None:
        path = urlsplit(response.url).path
        if path.startswith("/checkpoint/challenge"):
            raise self.challenge()
        # Members' pages are refused as a rule, which says nothing of the others.
        if (
            path.startswith(("/authwall", "/login", "/uas/login", "/signup", "/checkpoint"))
            or response.status in (401, 403)
            or (response.status == 999 and path.startswith("/in/"))
        ):
            raise self.login_wall()
        super().check(response)

    def without_data(self, page: LexborHTMLParser) -> Exception:
        tags = meta(page)
        if re.search("auth_?wall|login|registration", tags.get("pageKey", "")):
            return self.login_wall()
        if "og:url" in tags:
            return self.not_understood()
        return Refused("LinkedIn sent a page without its data, as it does when it throttles an address")


class PostPage(LinkedInRoute):
    name = "linkedin-post"
    kinds = ("post",)
    probe = f"{SITE}/feed/update/urn:li:activity:7463608443963318272"

    def parse(self, query: Target, response: Response) -> Found:
        page = parse_html(response.text)
        if not (postings := list(_things(page, *_POSTINGS))):
            raise self.without_data(page)
        # One post has an activity's id and a share's, and the page's first card gives both.
        card, address = page.css_first(_CARD), meta(page).get("og:url", "")
        urns = [attribute(card, f"data-{name}-urn") for name in ("activity", "attributed")] if card else []
        is_ours = query.id in map(_id_in, [address, *urns])
        ids = {query.id, "", *map(_id_in, [address, *urns])} if is_ours else {query.id}
        ours = [each for each in postings if _id_in(each.get("@id") or each.get("url") or "") in ids]
        if not ours:
            return Found()
        post = _posting(ours[0])
        post.id, post.url = query.id, query.url
        if card and is_ours:
            with suppress(*SHAPE_ERRORS):
                shown = _card(card)
                post.quoted, post.link, post.media = shown.quoted, shown.link, shown.media or post.media
        replies = flatten(_listed(ours[0].get("comment")), _comment, lambda _: (), post.id)
        missing = _short_links([post, *replies])
        total = post.engagement.comments if post.engagement else None
        if total is None or total > len(replies):
            missing["replies"] = "LinkedIn shows only a few without a login"
        return Found(post=post, replies=replies, missing=missing)


class ProfilePage(LinkedInRoute):
    name = "linkedin-profile"
    kinds = ("profile",)
    probe = f"{SITE}/company/linkedin"

    @classmethod
    def is_what_was_asked(cls, target: Target, found: Found) -> bool:
        """An organisation's number redirects to its name."""
        return target.id.isdecimal() or super().is_what_was_asked(target, found)

    def parse(self, query: Target, response: Response) -> Found:
        page = parse_html(response.text)
        is_member = query.url.startswith(f"{SITE}/in/")
        if not (about := next(_things(page, "Person" if is_member else "Organization"), None)):
            raise self.without_data(page)
        address = _bare(about.get("url") or response.url)
        followers = re.search(r"\| ([\d,]+) followers on LinkedIn", meta(page).get("description", ""))
        place = [dig(about, "address", part) for part in ("addressLocality", "addressCountry")]
        profile = Profile(
            username=_handle(address),
            display_name=about["name"],
            avatar=dig(about, "logo", "contentUrl") or dig(about, "image", "contentUrl") or "",
            followers=count(followers[1]) if followers else _counted(about, "Follow"),
            profile_url=address,
            bio=about.get("description") or "",
            location=", ".join(filter(None, place)),
            website="" if is_member else dig(_listed(about.get("sameAs")), 0) or "",
        )
        posts = []
        with suppress(*SHAPE_ERRORS):
            posts = parse_each(page.css(_CARD), _card)
        missing = {"posts": "LinkedIn shows only the latest, if any, without a login"}
        return Found(profile=profile, posts=posts, missing=missing | _short_links(posts))


def _things(page: LexborHTMLParser, *types: str) -> Iterator[dict[str, Any]]:
    for data in scripts(page, 'script[type="application/ld+json"]'):
        yield from (each for each in _listed(dig(data, "@graph") or data) if dig(each, "@type") in types)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _counted(thing: dict[str, Any], action: str) -> int | None:
    for counter in _listed(thing.get("interactionStatistic")):
        if str(dig(counter, "interactionType")).endswith(f"/{action}Action"):
            return count(counter.get("userInteractionCount"))
    return None


def _posting(data: dict[str, Any]) -> Post:
    by = dig(_listed(data.get("author") or data.get("creator")), 0) or {}
    author = _author(by.get("name") or "", by.get("url") or "")
    author.avatar, author.followers = dig(by, "image", "url") or "", _counted(by, "Follow")
    comments = count(data.get("commentCount"))
    media = [Media(type="image", url=url) for each in _listed(data.get("image")) if (url := dig(each, "url"))]
    if video := data.get("contentUrl"):
        media = [Media(type="video", url=video, thumbnail=dig(_listed(data.get("thumbnailUrl")), 0) or "")]
    return Post(
        text=data.get("articleBody") or data.get("text") or data.get("description") or "",
        timestamp=utc(data.get("datePublished") or data.get("uploadDate")),
        author=author,
        engagement=Engagement(
            likes=_counted(data, "Like"), comments=_counted(data, "Comment") if comments is None else comments
        ),
        media=media,
    )


def _comment(data: dict[str, Any]) -> Post | None:
    return comment if (comment := _posting(data)).text else None


def _card(card: LexborNode) -> Post:
    """Takes a reshared post out of the card, so that its parts are not taken for the card's own."""
    quoted = None
    if inner := card.css_first('[data-test-id="feed-reshare-content"]'):
        quoted = _card_itself(inner)
        quoted.engagement = None  # its counts are not shown
        inner.decompose()
    post = _card_itself(card)
    post.quoted = quoted
    if "reposted" in text_at(card, 'p:has(> a[href*="reaction-header"])'):
        post.reposted_by = text_at(card, 'a[href*="reaction-header"]')
        post.timestamp = _time_in(attribute(card, "data-attributed-urn"))  # the activity may be the reposting
    return post


def _card_itself(card: LexborNode) -> Post:
    urn = attribute(card, "data-featured-activity-urn") or attribute(card, "data-activity-urn")
    for line_break in card.css("br"):
        line_break.replace_with("\n")
    words, name = card.css_first('[data-test-id$="__commentary"]'), 'a[href*="actor-name"]'
    images = card.css('[data-test-id="feed-images-content"] img')
    addresses = (attribute(image, "data-delayed-url") or attribute(image, "src") for image in images)
    media = [Media(type="image", url=url) for url in addresses if url]
    if poster := attribute_at(card, "[data-poster-url]", "data-poster-url"):
        media.append(Media(type="video", thumbnail=poster))
    return Post(
        id=urn.split(":")[3],
        url=f"{SITE}/feed/update/{urn}",
        text=words.text().strip() if words else "",
        link=_destination(attribute_at(card, 'a[data-test-id="article-content"]', "href")),
        timestamp=_time_in(urn),
        author=_author(text_at(card, name), attribute_at(card, name, "href")),
        engagement=Engagement(
            likes=count(attribute_at(card, "[data-num-reactions]", "data-num-reactions")),
            comments=count(attribute_at(card, "[data-num-comments]", "data-num-comments")),
        ),
        media=media,
    )


def _author(name: str, address: str) -> Author:
    return Author(username=_handle(address), display_name=name, profile_url=_bare(address))


def _handle(address: str) -> str:
    return unquote(dig(urlsplit(address).path.split("/"), 2) or "")


def _bare(address: str) -> str:
    return address.partition("?")[0]


def _destination(link: str) -> str:
    wrapped = re.search(r"linkedin\.com/redir/redirect/?\?url=([^&]+)", link)
    return unquote(wrapped[1]) if wrapped else re.sub(r"[?&]trk=[\w-]+$", "", link)


def _id_in(address: str) -> str:
    return dig(re.findall(r"(?:activity|share|ugcPost)[-:]([0-9]{15,20})", unquote(address)), -1) or ""


def _time_in(urn: str) -> str:
    """An id's upper bits are its time in milliseconds."""
    return utc((int(_id_in(urn) or 0) >> 22) / 1000)


def _short_links(posts: list[Post]) -> dict[str, str]:
    shortened = any("//lnkd.in/" in post.text for post in posts)
    return {"links": "LinkedIn gives long links only as lnkd.in addresses"} if shortened else {}


PLATFORM = Platform(
    title="LinkedIn",
    recognise=recognise,
    routes=(PostPage, ProfilePage),
    short_links=r"(?:www\.)?lnkd\.in\.?/.",
    readable="Public posts with a few comments, and organisations with their latest posts",
    unreadable="Most members' profiles, the other comments, and search",
    terms="Its terms forbid automated access",
)
