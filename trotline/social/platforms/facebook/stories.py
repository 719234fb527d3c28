"""Posts and comments, from the data that a page of Facebook's carries."""

import re
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from trotline.routes.route import SHAPE_ERRORS, parse_each
from trotline.social.model import Author, Engagement, Media, Post
from trotline.social.platforms.facebook.urls import SITE
from trotline.social.platforms.meta_sites import Json, destination, first
from trotline.social.values import count, dig, flatten, having, utc

_OF_OTHERS = (
    "attached_story",
    "attached_comment",
    "comment_list_renderer",
    "interesting_top_level_comments",
    "top_level_comments",
    "top_reactions",
)
"""What lies under these has the same keys as the post, but is not about it."""

_own = partial(first, skip=_OF_OTHERS)


def assembled(scripts: list[Any]) -> Json:
    """The data arrives in pieces, each with the path where it belongs."""
    whole: Json = {}
    for holder in having(scripts, "result"):
        _merge(dig(whole, *dig(holder, "result", "path") or ()), dig(holder, "result", "data"))
    return whole


def _merge(whole: Any, piece: Any) -> None:
    pending = [(whole, piece)]
    while pending:
        ours, theirs = pending.pop()
        if isinstance(ours, list) and isinstance(theirs, list):
            pending += zip(ours, theirs, strict=False)
            ours += theirs[len(ours) :]
        elif isinstance(ours, dict) and isinstance(theirs, dict):
            if "id" in ours and "id" in theirs and ours["id"] != theirs["id"]:
                continue
            for key, value in theirs.items():
                if ours.get(key) is None:
                    ours[key] = value
                else:
                    pending.append((ours[key], value))


def on_site(url: str | None) -> str:
    """Some regions are served from another host."""
    return re.sub(r"^https://\w+\.facebook\.com(?=/)", SITE, url or "")


def handle_in(url: str) -> str:
    found = re.fullmatch(r"/(?:groups/)?([^/]+)(?<!\.php)/?", urlsplit(url).path)
    return found[1] if found else ""


def story(node: Json, *, quoting: bool = True) -> Post:
    """Reads a post, a photo or a video."""
    actors = (dig(each, "actors", 0) for each in having(node, "actors", skip=_OF_OTHERS))
    actor = next((each for each in actors if dig(each, "name")), None) or _own(node, "video_owner")
    seconds = _own(node, "length_in_second")
    post = Post(
        id=node.get("post_id") or node["id"],
        url=on_site(node.get("permalink_url") or _own(node, "wwwURL")),
        text=_message(node),
        link=destination(_own(node.get("attachments"), "web_link", "url")),
        timestamp=utc(node.get("created_time") or _own(node, "creation_time")),
        author=_author(actor or node["owner"]),
        engagement=_engagement(node),
        media=_media(node),
        duration_seconds=round(seconds) if isinstance(seconds, int | float) else None,
    )
    shared = [each["attached_story"] for each in having(node, "attached_story", skip=_OF_OTHERS)]
    if quoting and any(shared):
        original: Json = {}
        for piece in shared:
            _merge(original, piece)
        with suppress(*SHAPE_ERRORS):
            post.quoted = story(original, quoting=False)
    return post


def comments(node: Json, post_id: str) -> list[Post]:
    def answers(comment: Any) -> list[Any]:
        return [dig(edge, "node") for edge in dig(comment, "feedback", "replies_connection", "edges") or ()]

    edges = first(node, "comments", "edges", skip=("attached_story",)) or ()
    return flatten([dig(edge, "node") for edge in edges], _comment, answers, post_id)


def _comment(node: Json) -> Post:
    return Post(
        id=node.get("legacy_fbid") or node["id"],
        text=_text(node["body"]),
        timestamp=utc(node.get("created_time")),
        author=_author(node.get("author") or {}),
        media=_media(node),
        engagement=Engagement(
            likes=count(dig(node, "feedback", "reactors", "count_reduced")),
            replies=count(dig(node, "feedback", "replies_fields", "total_count")),
        ),
    )


def _author(actor: Json) -> Author:
    url = on_site(actor.get("url"))
    return Author(
        id=actor.get("id") or "",
        username=handle_in(url),
        display_name=actor.get("name") or "",
        avatar=dig(actor, "profile_picture", "uri") or "",
        verified=actor.get("is_verified"),
        profile_url=url,
    )


def _message(node: Json) -> str:
    """A message is in the data several times, and only some copies say where their links lead."""
    holders = having(node, "message", skip=(*_OF_OTHERS, "attachments", "feedback"))
    copies = [each["message"] for each in holders if dig(each, "message", "text")]
    return _text(max(copies, key=lambda copy: "ranges" in copy, default=None))


def _text(message: Any) -> str:
    original = text = dig(message, "text") or ""
    for span in dig(message, "ranges") or ():
        with suppress(*SHAPE_ERRORS):
            url = destination(span["entity"]["external_url"])
            shown = original[span["offset"] : span["offset"] + span["length"]]
            if url and url not in text:
                is_cut_link = (stem := shown.rstrip(".…")) and stem in url
                text = text.replace(shown, url, 1) if is_cut_link else f"{text} ({url})"
    return text


def _engagement(node: Json) -> Engagement:
    def number(*paths: str) -> int | None:
        values = (count(_own(node, *path.split("."))) for path in paths)
        return next((value for value in values if value is not None), None)

    return Engagement(
        likes=number("reaction_count.count", "unified_reactors.count"),
        comments=number("comment_rendering_instance.comments.total_count", "total_comment_count"),
        shares=number("share_count.count", "share_count_reduced"),
        views=number("video_view_count"),
    )


def _media(node: Json) -> list[Media]:
    items = [node, _own(node, "playback_video")]
    items += [each["media"] for each in having(node.get("attachments"), "media", skip=_OF_OTHERS)]
    return list({each.url.partition("?")[0]: each for each in parse_each(items, _attachment)}.values())


def _attachment(item: Any) -> Media | None:
    sources = dig(item, "videoDeliveryLegacyFields") or item
    if video := dig(sources, "browser_native_hd_url") or dig(sources, "browser_native_sd_url"):
        return Media(type="video", url=video)
    picture = next(
        filter(None, (dig(item, key, "uri") for key in ("photo_image", "viewer_image", "image"))), ""
    )
    described = dig(item, "accessibility_caption") or ""
    return Media(type="image", url=picture, alt_text=described) if picture else None
