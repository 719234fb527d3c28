"""The page that a visitor is served: its data if it has any, and otherwise its preview."""

import re
from contextlib import suppress
from urllib.parse import unquote

from trotline.fetch.messages import Response
from trotline.routes.route import SHAPE_ERRORS, parse_each
from trotline.social.model import Author, Found, Post, Profile, Target
from trotline.social.platforms.facebook.stories import assembled, comments, handle_in, on_site, story
from trotline.social.platforms.facebook.urls import SITE
from trotline.social.platforms.meta_sites import (
    NUMBER,
    PREVIEW_ONLY,
    Json,
    MetaPage,
    MetaRoute,
    counted,
    first,
    rounding,
)
from trotline.social.values import dig, having

_SUBJECTS = ("node_v2", "currMedia", "video", "node")
_VIDEO_COUNTS = re.compile(rf"{NUMBER} (?:views?|reactions?)\b[^|]*(?=\|)")


class FacebookPage(MetaRoute):
    name = "facebook-page"
    platform = "facebook"
    operator = "Facebook"
    kinds = ("post", "profile")
    probe = f"{SITE}/NASA"
    checked_against = "capture"

    @classmethod
    def is_what_was_asked(cls, target: Target, found: Found) -> bool:
        """Dots in a name mean nothing."""
        if target.kind == "profile" and found.profile:
            names = (found.profile.username, found.profile.id)
            return target.id.replace(".", "").casefold() in (
                name.replace(".", "").casefold() for name in names
            )
        return super().is_what_was_asked(target, found)

    def parse(self, query: Target, response: Response) -> Found:
        page = MetaPage(response)
        data = assembled(page.data)
        if found := _post(query, page, data) if query.kind == "post" else _profile(page, data):
            return found
        if refusal := self.refusal(page):
            raise refusal
        if found := _previewed_post(query, page) if query.kind == "post" else _previewed_profile(page):
            return found
        raise self.not_understood()


def _names(url: str) -> list[str]:
    return re.split(r"[/?&=]", url)


def _is_asked(query: Target, page: MetaPage, node: Json) -> bool:
    """A post has many `pfbid` tokens, so for those the router's word is taken."""
    routed = dig(page.route, "params", "story_token") == query.id
    return query.id in (node.get("post_id"), node.get("id"), *_names(node.get("permalink_url") or "")) or (
        routed
        and query.id.startswith("pfbid")
        and dig(page.route, "rootView", "props", "storyID") == node.get("id")
    )


def _post(query: Target, page: MetaPage, data: Json) -> Found:
    for node in filter(None, map(data.get, _SUBJECTS)):
        with suppress(*SHAPE_ERRORS):  # the preview may still do
            if _is_asked(query, page, node):
                return _with_comments(query, page, node)
    return Found()


def _with_comments(query: Target, page: MetaPage, node: Json) -> Found:
    post = story(node)
    post.id, post.url = query.id, query.url
    found = Found(post=post, replies=comments(node, query.id))
    if not post.text and _is_video(query, page):
        # Only for a video: the preview of a photo without words describes its owner instead.
        post.text = _caption(page) if query.id in _names(page.tag("og:url")) else ""
        found.missing["text"] = (
            "it is from the page's preview, and may be cut short"
            if post.text
            else "the page gave no caption; the video may have none"
        )
    if post.engagement:
        headline = _VIDEO_COUNTS.match(page.tag("og:title"))
        if headline and post.engagement.views is None:
            post.engagement.views = counted(headline[0], "view")
        found.missing["counts"] = "likes are reactions of every kind; large counts may be rounded"
        if post.engagement.comments != len(found.replies):
            found.missing["replies"] = f"visitors are shown only some; the page had {len(found.replies)}"
    return found


def _is_video(query: Target, page: MetaPage) -> bool:
    return page.tag("og:type").startswith("video") or query.url.startswith(
        (f"{SITE}/reel/", f"{SITE}/watch/")
    )


def _caption(page: MetaPage) -> str:
    """A video's title is `counts | caption | owner`, and is often fuller than its description."""
    title, description = page.tag("og:title"), page.tag("og:description")
    counts = _VIDEO_COUNTS.match(title)
    titled = title[counts.end() + 1 if counts else 0 :].rpartition(" | ")[0].strip()
    if not titled or not description:
        return titled or description
    shorter, longer = sorted((titled, description), key=lambda text: len(_comparable(text)))
    return longer if _comparable(shorter) in _comparable(longer) else f"{titled}\n\n{description}"


def _comparable(text: str) -> str:
    return " ".join(text.rstrip(".… ").split())


def _previewed_post(query: Target, page: MetaPage) -> Found:
    title = page.tag("og:title")
    text = _caption(page) if _is_video(query, page) else page.tag("og:description")
    if not text or query.id not in _names(page.tag("og:url")):
        return Found()
    # A video's title is its counts and caption, with its owner last.
    name = title.rpartition(" | ")[2] if "/videos/" not in page.tag("og:url") or " | " in title else ""
    post = Post(id=query.id, url=query.url, text=text, author=Author(display_name=name))
    missing = dict.fromkeys(("timestamp", "counts", "replies", "media"), PREVIEW_ONLY)
    return Found(post=post, missing={"text": f"it may be cut short: {PREVIEW_ONLY}"} | missing)


def _profile(page: MetaPage, data: Json) -> Found:
    header = dig(data, "user", "profile_header_renderer", "user")
    if not dig(header, "name"):
        return Found()
    lines = (each["text"] for each in having(header.get("profile_social_context"), "text"))
    counts = " · ".join(line for line in lines if isinstance(line, str))
    url = on_site(header.get("url"))
    profile = Profile(
        id=header["id"],
        username=unquote(handle_in(url)),
        display_name=header["name"],
        avatar=dig(header, "profilePicLarge", "uri") or "",
        verified=header.get("show_verified_badge_on_profile"),
        profile_url=url,
        bio=first(data["user"], "best_description", "text") or "",
        followers=counted(counts, "follower"),
        following=counted(counts, "following"),
        likes=counted(_summary(page), "like"),
    )
    found = Found(
        profile=profile, missing={"posts": "the rest of the timeline needs a login"} | rounding(counts)
    )
    with suppress(*SHAPE_ERRORS):
        edges = data["user"]["timeline_list_feed_units"]["edges"]
        found.posts = parse_each(edges, lambda edge: story(edge["node"]))
    return found


def _summary(page: MetaPage) -> str:
    """Returns the sentence of counts, without the name before it or the owner's own words after it."""
    rest = page.tag("og:description").removeprefix(page.tag("og:title"))
    found = re.match(rf"[^.]*\. ({NUMBER} [^.]*(?:\.\d[^.]*)*)", rest)
    return found[1] if found else ""


def _previewed_profile(page: MetaPage) -> Found:
    url = on_site(page.tag("og:url"))
    if not url or not page.tag("og:title"):
        return Found()
    number = re.search(r"fb://(?:profile|page|group)/(?:\?id=)?(\d+)", page.tag("al:ios:url"))
    counts, description = _summary(page), page.tag("og:description")
    profile = Profile(
        id=number[1] if number else "",
        username=unquote(handle_in(url)),
        display_name=page.tag("og:title").removesuffix(" | Facebook"),
        avatar=page.tag("og:image"),
        profile_url=url,
        bio=description.partition(counts)[2].lstrip(". ") if counts else description,
        followers=counted(counts, "follower"),
        likes=counted(counts, "like"),
    )
    return Found(profile=profile, missing=dict.fromkeys(("posts", "counts"), PREVIEW_ONLY))
