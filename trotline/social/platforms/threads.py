"""Threads: posts with their first replies, and profiles, from the pages served to visitors."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import asdict

from trotline.fetch.messages import Response
from trotline.fetch.urls import Url
from trotline.routes.route import SHAPE_ERRORS, parse_each
from trotline.social.model import Engagement, Found, Post, Profile, Target
from trotline.social.platforms.meta_sites import (
    HANDLE,
    NUMBER,
    PREVIEW_ONLY,
    SHORTCODE,
    Json,
    MetaPage,
    MetaRoute,
    account,
    captioned,
    counted,
    destination,
    plain_path,
    rounding,
    shown_likes,
)
from trotline.social.route import Platform
from trotline.social.values import count, dig, flatten, having

SITE = "https://www.threads.com"

_HOSTS = re.compile(r"(?:(?:www|m)\.)?threads\.(?:com|net)\.?")
_POST = re.compile(rf"(?:@({HANDLE})/post|t)/({SHORTCODE})(?:/[^/]+)?", re.IGNORECASE)
_PROFILE = re.compile(rf"@({HANDLE})(?:/(?:replies|media|reposts))?", re.IGNORECASE)
_TITLE = re.compile(rf"(?:(.*) \()?@({HANDLE})\)? (?:on|•) Threads")
_SUMMARY = re.compile(rf"({NUMBER} Followers? • {NUMBER} Threads?)(?: • (.*))?\. See the latest", re.DOTALL)
_UNRELATED = ("relatedPosts",)


def recognise(url: Url) -> Target | None:
    if not _HOSTS.fullmatch(url.origin.host):
        return None
    if post := _POST.fullmatch(plain_path(url)):
        user = (post[1] or "").lower()
        return Target(platform="threads", kind="post", id=post[2], user=user, url=_address(user, post[2]))
    if profile := _PROFILE.fullmatch(plain_path(url)):
        user = profile[1].lower()
        return Target(platform="threads", kind="profile", id=user, url=f"{SITE}/@{user}")
    return None


def _address(user: str, code: str) -> str:
    return f"{SITE}/@{user}/post/{code}" if user else f"{SITE}/t/{code}"


class ThreadsPage(MetaRoute):
    name = "threads-page"
    platform = "threads"
    operator = "Threads"
    kinds = ("post", "profile")
    probe = f"{SITE}/@zuck/post/DPCXhCwkqEe"
    checked_against = "capture"

    def check(self, response: Response) -> None:
        if "error=invalid_post" in urlsplit(response.url).query:
            raise self.unavailable()
        super().check(response)

    def parse(self, query: Target, response: Response) -> Found:
        page = MetaPage(response)
        if found := self._thread(query, page) if query.kind == "post" else self._profile(query, page):
            return found
        if refusal := self.refusal(page):
            raise refusal
        if found := _previewed_post(query, page) if query.kind == "post" else _previewed_profile(page):
            return found
        raise self.not_understood()

    def _thread(self, query: Target, page: MetaPage) -> Found | None:
        for holder in having(page.data, "edges", skip=_UNRELATED):
            chains = _chains(holder)
            for index, chain in enumerate(chains):
                if query.id in (codes := [dig(item, "code") for item in chain]):
                    place = codes.index(query.id)
                    found = self._alone(chain[place])
                    earlier = [item for each in (*chains[:index], chain[:place]) for item in each]
                    with suppress(*SHAPE_ERRORS):
                        found.parents = parse_each(earlier, _post)
                    if len(found.parents) < len(earlier):
                        found.missing["parents"] = "some are unavailable"
                    found.replies = _replies([chain[place + 1 :], *chains[index + 1 :]], query.id)
                    return _noting_replies(found)
        for item in having(page.data, "text_post_app_info", skip=_UNRELATED):
            if item.get("code") == query.id:
                return _noting_replies(self._alone(item))
        return None

    def _alone(self, item: Json) -> Found:
        if not (post := _post(item)):
            raise self.unavailable()
        hidden = item.get("like_and_view_counts_disabled")
        return Found(post=post, missing={"counts": "the author hides the likes"} if hidden else {})

    def _profile(self, query: Target, page: MetaPage) -> Found | None:
        users = [user for user in having(page.data, "username") if user["username"] == query.id]
        if any(user.get("text_post_app_is_private") for user in users):
            raise self.restricted("the profile is private")
        if user := next((user for user in users if "follower_count" in user), None):
            profile = Profile(**asdict(account(user, f"{SITE}/@")))
            profile.followers, profile.bio = count(user["follower_count"]), user.get("biography") or ""
            profile.website = destination(dig(user, "bio_links", 0, "url"))
            found = Found(profile=profile)
        elif not users or not (found := _previewed_profile(page)):
            return None
        items = (item for chain in _chains(page.data) for item in chain)
        theirs = (item for item in items if dig(item, "user", "username") == query.id)
        with suppress(*SHAPE_ERRORS):
            found.posts = list({post.id: post for post in parse_each(theirs, _listed)}.values())
        found.missing["posts"] = (
            "visitors are shown only the latest few" if found.posts else "none were served"
        )
        return found


def _chains(root: Any) -> list[list[Any]]:
    """In a chain, each post answers the one before it."""
    nodes = having(root, "thread_items", skip=_UNRELATED)
    return [[dig(item, "post") for item in node["thread_items"] or ()] for node in nodes]


def _replies(chains: list[list[Any]], parent_id: str) -> list[Post]:
    return flatten(
        [(chain, 0) for chain in chains if chain],
        lambda at: _post(at[0][at[1]]),
        lambda at: [(at[0], at[1] + 1)] if at[1] + 1 < len(at[0]) else [],
        parent_id,
    )


def _noting_replies(found: Found) -> Found:
    total = found.post.engagement.replies if found.post and found.post.engagement else None
    answered = any(reply.engagement and reply.engagement.replies for reply in found.replies)
    if total is None or answered or total > sum(reply.depth == 1 for reply in found.replies):
        found.missing["replies"] = f"visitors are shown only some; the page had {len(found.replies)}"
    return found


def _listed(item: Json) -> Post | None:
    original = dig(item, "text_post_app_info", "share_info", "reposted_post")
    if (post := _post(original or item)) and original:
        post.reposted_by = item["user"]["username"]
    return post


def _post(item: Json, *, quoting: bool = True) -> Post | None:
    about = item.get("text_post_app_info") or {}
    if about.get("is_post_unavailable"):
        return None
    post = captioned(item, f"{SITE}/@")
    post.url = _address(item["user"].get("username"), post.id)
    post.text = "".join(map(_fragment, dig(about, "text_fragments", "fragments") or ())) or post.text
    post.link = destination(dig(about, "link_preview_attachment", "url"))
    post.engagement = Engagement(
        likes=shown_likes(item, item.get("like_count")),
        replies=count(about.get("direct_reply_count")),
        reposts=count(about.get("repost_count")),
        quotes=count(about.get("quote_count")),
        shares=count(about.get("reshare_count")),
    )
    quoted = dig(about, "share_info", "quoted_post") or dig(about, "share_info", "quoted_attachment_post")
    if quoting and quoted:
        with suppress(*SHAPE_ERRORS):
            post.quoted = _post(quoted, quoting=False)
    return post


def _fragment(part: Any) -> str:
    return destination(dig(part, "link_fragment", "uri")) or dig(part, "plaintext") or ""


def _previewed_post(query: Target, page: MetaPage) -> Found:
    title = _TITLE.match(page.tag("og:title"))
    if not title or query.id not in urlsplit(page.tag("og:url")).path.split("/"):
        return Found()
    author = account({"username": title[2], "full_name": title[1]}, f"{SITE}/@")
    post = Post(id=query.id, url=_address(title[2], query.id), text=page.tag("og:description"), author=author)
    missing = dict.fromkeys(("timestamp", "counts", "replies", "media"), PREVIEW_ONLY)
    return Found(post=post, missing={"text": f"it may be cut short: {PREVIEW_ONLY}"} | missing)


def _previewed_profile(page: MetaPage) -> Found:
    title, summary = _TITLE.match(page.tag("og:title")), _SUMMARY.match(page.tag("og:description"))
    if not title or not summary:
        return Found()
    profile = Profile(
        username=title[2],
        display_name=title[1] or "",
        avatar=page.tag("og:image"),
        bio=summary[2] or "",
        followers=counted(summary[1], "follower"),
        posts_count=counted(summary[1], "thread"),
    )
    return Found(profile=profile, missing={"posts": PREVIEW_ONLY} | rounding(summary[1]))


PLATFORM = Platform(
    title="Threads",
    recognise=recognise,
    routes=(ThreadsPage,),
    short_links=r"(?i)(?:www\.)?threads\.(?:com|net)/share/.",
    readable="Public posts with their first replies, and profiles with their latest posts",
    unreadable="Further replies, private profiles and search",
    terms=MetaRoute.terms,
)
