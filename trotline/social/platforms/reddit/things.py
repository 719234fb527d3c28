"""Posts and comments in Reddit's JSON, which the archive keeps too."""

import re
from collections.abc import Iterable
from typing import Any

from trotline.routes.route import parse_each
from trotline.social.model import Engagement, Found, Media, Post
from trotline.social.platforms.reddit.route import DELETED, RedditRoute, author
from trotline.social.platforms.reddit.urls import SITE
from trotline.social.values import count, dig, flatten, having, utc

Json = dict[str, Any]

_LOCAL_LINK = re.compile(r"(?<=\]\()(?=/(?!/))")


def is_deleted(thing: Json) -> bool:
    """The archive looks twice, and marks what was deleted or restored in between."""
    removed = thing.get("removed_by_category") and not dig(thing, "_meta", "was_initially_deleted")
    marked = removed or dig(thing, "_meta", "was_deleted_later")
    return bool(marked) or thing.get("selftext", thing.get("body")) in DELETED


def restriction(thing: Json) -> str:
    """Says why a visitor is not shown the thing, if that is so."""
    if dig(thing, "subreddit_type") == "private":
        return "private"
    if dig(thing, "quarantine"):
        return "quarantined"
    return "age-limited" if dig(thing, "over_18") else ""


def refuse_if_closed(route: RedditRoute, thing: Json, *, even_deleted: bool = True) -> None:
    if why := restriction(thing):
        raise route.restricted(f"the {'post' if why == 'age-limited' else 'subreddit'} is {why}")
    if even_deleted and is_deleted(thing):
        raise route.gone("the post has been deleted or removed")


def read(thing: Json) -> Post:
    """Reads a post or a comment. What a post crossposts is its `quoted`."""
    post = _own_part(thing)
    if (original := dig(thing, "crosspost_parent_list", 0)) and _is_open(original):
        post.quoted = _own_part(original)
    return post


def _own_part(thing: Json) -> Post:
    text = DELETED[0] if is_deleted(thing) else thing["body" if "body" in thing else "selftext"] or ""
    media, link = _media(thing), "" if thing.get("is_self") else thing.get("url") or ""
    return Post(
        id=thing["id"],
        url=SITE + (thing.get("permalink") or _path(thing)),
        title=thing.get("title") or "",
        text=_LOCAL_LINK.sub(SITE, text),
        link="" if media else SITE + link if link.startswith("/") else link,
        timestamp=utc(thing.get("created_utc")),
        author=author(thing.get("author")),
        engagement=Engagement(
            score=None if thing.get("score_hidden") else count(thing.get("score")),
            comments=None if "body" in thing else count(thing.get("num_comments")),
        ),
        media=media,
    )


def _path(thing: Json) -> str:
    post = (thing.get("link_id") or "").removeprefix("t3_")
    return f"/comments/{post}/comment/{thing['id']}/" if post else f"/comments/{thing['id']}/"


def _media(thing: Json) -> list[Media]:
    if video := dig(thing, "media", "reddit_video", "fallback_url"):
        return [Media(type="video", url=video)]
    if thing.get("post_hint") == "image" and thing.get("url"):
        return [Media(type="image", url=thing["url"])]
    return [
        Media(type="image", url=url, alt_text=item.get("caption") or "")
        for item in dig(thing, "gallery_data", "items") or ()
        if (url := dig(thing, "media_metadata", dig(item, "media_id"), "s", "u"))
    ]


def _is_open(thing: Json) -> bool:
    return not (restriction(thing) or is_deleted(thing))


def with_posts(found: Found, things: list[Json]) -> Found:
    found.posts = parse_each(things, lambda thing: read(thing) if _is_open(thing) else None)
    if left_out := len(things) - len(found.posts):
        found.missing["posts"] = f"{left_out} that are age-limited, deleted or unreadable are left out"
    return found


def with_replies(found: Found, nodes: list[Json], parent_id: str) -> Found:
    found.replies = flatten(nodes, _reply, _children, parent_id)
    if any(node["kind"] == "more" for node in having(nodes, "kind")):
        found.missing["replies"] = "some are collapsed; a comment's own URL gives more of its replies"
    return found


def _reply(node: Json) -> Post | None:
    if node.get("kind") == "more":
        return None
    reply = _own_part(node["data"])
    reply.url = ""  # it would cost more than many a comment's text
    return reply


def _children(node: Json) -> Iterable[Json]:
    return dig(node, "data", "replies", "data", "children") or ()
