"""Posts and profiles as Bluesky's API presents them."""

from typing import Any

from trotline.social.model import Author, Engagement, Media, Post, Profile
from trotline.social.platforms.bluesky.urls import SITE
from trotline.social.values import count, dig, utc

Json = dict[str, Any]

_ADULT_LABELS = {"porn", "sexual", "graphic-media", "gore"}
_LINK = "app.bsky.richtext.facet#link"


def why_withheld(view: Json, logged_in: bool) -> str:
    """The API sends labelled content like any other, and leaves it to the reader to respect the labels."""
    labels = [*(view.get("labels") or ()), *(dig(view, "author", "labels") or ())]
    names = {dig(label, "val") for label in labels if not dig(label, "neg")}
    if "!no-unauthenticated" in names and not logged_in:
        return "its author asks to be shown only to people who are logged in"
    if "!hide" in names:
        return "moderators have hidden it"
    return "it is age-limited" if names & _ADULT_LABELS else ""


def post(view: Json, logged_in: bool) -> Post | None:
    if why_withheld(view, logged_in):
        return None
    read = _own_part(view, view["record"], view.get("embed"))
    quoted = dig(view, "embed", "record", "record") or dig(view, "embed", "record")
    if dig(quoted, "value", "text") is not None and not why_withheld(quoted, logged_in):
        read.quoted = _own_part(quoted, quoted["value"], dig(quoted, "embeds", 0))
    return read


def _own_part(view: Json, record: Json, embed: Json | None) -> Post:
    key, author = view["uri"].rpartition("/")[2], Author(**_person(view["author"]))
    embed = dig(embed, "media") or embed or {}
    return Post(
        id=key,
        url=f"{author.profile_url}/post/{key}",
        text=_with_full_links(record),
        link=dig(embed, "external", "uri") or "",
        timestamp=utc(record.get("createdAt")),
        author=author,
        engagement=Engagement(
            likes=count(view.get("likeCount")),
            replies=count(view.get("replyCount")),
            reposts=count(view.get("repostCount")),
            quotes=count(view.get("quoteCount")),
        ),
        media=_media(embed),
    )


def _media(embed: Json) -> list[Media]:
    if video := embed.get("playlist"):
        thumbnail, described = embed.get("thumbnail") or "", embed.get("alt") or ""
        return [Media(type="video", url=video, thumbnail=thumbnail, alt_text=described)]
    images = [image for image in embed.get("images") or () if dig(image, "fullsize")]
    return [Media(type="image", url=image["fullsize"], alt_text=image.get("alt") or "") for image in images]


def _with_full_links(record: Json) -> str:
    """Facets count UTF-8 bytes. Any client may write them, so those that do not fit are passed over."""
    text, links = record["text"].encode(), []
    for facet in record.get("facets") or ():
        start, end = dig(facet, "index", "byteStart"), dig(facet, "index", "byteEnd")
        if type(start) is type(end) is int:
            features = [each for each in dig(facet, "features") or () if dig(each, "$type") == _LINK]
            links += [(start, end, each["uri"]) for each in features if each.get("uri")]
    parts, copied = [], 0
    for start, end, url in sorted(links):
        if copied <= start < end <= len(text) and _is_edge(text, start) and _is_edge(text, end):
            shown = text[start:end].decode()
            is_address = "." in shown and shown.rstrip(".…") in url
            parts += [text[copied:start].decode(), url if is_address else f"{shown} ({url})"]
            copied = end
    return "".join([*parts, text[copied:].decode()])


def _is_edge(text: bytes, place: int) -> bool:
    """Says whether a byte offset lies between two characters."""
    return place == len(text) or text[place] & 0xC0 != 0x80


def profile(view: Json) -> Profile:
    return Profile(
        **_person(view),
        bio=view.get("description") or "",
        followers=count(view.get("followersCount")),
        following=count(view.get("followsCount")),
        posts_count=count(view.get("postsCount")),
        joined_date=utc(view.get("createdAt")),
    )


def _person(view: Json) -> Json:
    handle = "" if view["handle"] == "handle.invalid" else view["handle"]
    return {
        "id": view["did"],
        "username": handle,
        "display_name": view.get("displayName") or "",
        "avatar": view.get("avatar") or "",
        "verified": dig(view, "verification", "verifiedStatus") == "valid" or None,
        "profile_url": f"{SITE}/profile/{handle or view['did']}",
    }
