"""The page that a visitor is served: its data if it has any, and otherwise its preview."""

import re
from urllib.parse import urlsplit

from trotline.fetch.messages import Response
from trotline.social.model import Engagement, Found, Media, Post, Profile, Target
from trotline.social.platforms.instagram.route import NO_COMMENTS, InstagramRoute
from trotline.social.platforms.instagram.urls import SITE, post_url
from trotline.social.platforms.meta_sites import (
    HANDLE,
    NUMBER,
    PREVIEW_ONLY,
    Json,
    MetaPage,
    account,
    captioned,
    counted,
    rounding,
    shown_likes,
)
from trotline.social.values import count, having, utc

_SENTENCE = re.compile(
    rf"(?:(?P<counts>{NUMBER} [^-]{{1,60}}) - )?(?P<user>{HANDLE}) on "
    r"(?P<month>\w+) (?P<day>\d+), (?P<year>\d+)"
)
_NAMED = re.compile(rf"(?:(.*) \()?@({HANDLE})")


class InstagramPage(InstagramRoute):
    name = "instagram-page"
    kinds = ("post", "profile")
    checked_against = "capture"

    def parse(self, query: Target, response: Response) -> Found:
        page = MetaPage(response)
        for item in having(page.data, "code"):
            if query.kind == "post" and item["code"] == query.id:
                if item.get("user"):
                    return _described(item)
                if item.get("gating_ruling") and not item.get("if_not_gated_logged_out"):
                    by_age = re.search(r"\bage\b|years old", str(item["gating_ruling"]), re.IGNORECASE)
                    raise self.restricted(f"the post is {'age-limited' if by_age else 'restricted'}")
        if refusal := self.refusal(page):
            raise refusal
        if found := _previewed_post(query, page) if query.kind == "post" else _previewed_profile(page):
            return found
        # The app's empty shell is what a visitor gets when the rest is kept for those who log in.
        raise self.login_wall() if page.route and not page.tag("og:url") else self.not_understood()


def _described(item: Json) -> Found:
    post = captioned(item, SITE)
    post.url = post_url(post.id)
    likes = shown_likes(item, item.get("like_count"))
    post.engagement = Engagement(
        likes=likes, comments=count(item.get("comment_count")), views=count(item.get("play_count"))
    )
    return Found(post=post, missing=NO_COMMENTS | ({"counts": "likes are hidden"} if likes is None else {}))


def _quotation(sentence: str) -> str:
    """Returns the caption or biography that ends a preview's sentence."""
    found = re.search(r': ["“](.*)["”]\.?$', sentence[:10_000], re.DOTALL)
    return found[1].strip() if found else ""


def _previewed_post(query: Target, page: MetaPage) -> Found:
    description, title = page.tag("og:description"), page.tag("og:title")
    sentence, named = _SENTENCE.match(description), _NAMED.match(page.tag("twitter:title"))
    user = sentence["user"] if sentence else named and named[2]
    if not user or query.id not in urlsplit(page.tag("og:url")).path.split("/"):
        return Found()
    counts = (sentence and sentence["counts"]) or ""
    day = utc(f"{sentence['day']} {sentence['month']} {sentence['year']} 00:00 GMT")[:10] if sentence else ""
    post = Post(
        id=query.id,
        url=query.url,
        text=max(_quotation(description), _quotation(title), key=len),
        timestamp=day,
        author=account({"username": user, "full_name": named and named[1]}, SITE),
        engagement=Engagement(likes=counted(counts, "like"), comments=counted(counts, "comment")),
        media=[Media(type="image", url=picture)] if (picture := page.tag("og:image")) else [],
    )
    missing = {"timestamp": "only the day is given" if day else PREVIEW_ONLY, "media": PREVIEW_ONLY}
    missing |= rounding(counts) if counts else {"counts": PREVIEW_ONLY}
    if not post.text or post.text.endswith(("...", "…")):
        missing["text"] = f"it may be cut short: {PREVIEW_ONLY}"
    return Found(post=post, missing=NO_COMMENTS | missing)


def _previewed_profile(page: MetaPage) -> Found:
    if not (named := _NAMED.match(page.tag("og:title"))):
        return Found()
    counts = page.tag("og:description").partition(" - ")[0]
    profile = Profile(
        username=named[2],
        display_name=named[1] or "",
        avatar=page.tag("og:image"),
        bio=_quotation(page.tag("description")),
        followers=counted(counts, "follower"),
        following=counted(counts, "following"),
        posts_count=counted(counts, "post"),
    )
    unknown = {"counts": PREVIEW_ONLY} if profile.followers is None else {}
    return Found(profile=profile, missing={"posts": PREVIEW_ONLY} | rounding(counts) | unknown)
