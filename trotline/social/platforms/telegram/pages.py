"""Reading the markup of Telegram's messages and channels."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.routes.route import parse_each
from trotline.search.markup import attribute, attribute_at, text_at
from trotline.social.markup import meta, written
from trotline.social.model import Author, Engagement, Media, Post, Profile
from trotline.social.platforms.telegram.urls import NAME, SITE
from trotline.social.values import count, utc

MESSAGE = ".tgme_widget_message"


def messages(page: LexborHTMLParser) -> list[Post]:
    """Returns the messages newest first, without notices such as "Channel created"."""
    return parse_each(page.css(f"{MESSAGE}[data-post]:not(.service_message)"), _message)[::-1]


def message_numbered(page: LexborHTMLParser, number: str) -> Post | None:
    """Each picture of an album has a number of its own, and all of them lead to the album."""
    for node in page.css(f"{MESSAGE}[data-post]"):
        album = [attribute(link, "href") for link in node.css(f"{MESSAGE}_grouped a")]
        if any(
            each.partition("?")[0].endswith(f"/{number}") for each in (attribute(node, "data-post"), *album)
        ):
            post = _message(node)
            post.id = number
            return post
    return None


def _message(node: LexborNode) -> Post:
    channel, number = attribute(node, "data-post").split("/")
    post = Post(
        id=number,
        url=f"{SITE}/{channel}/{number}",
        timestamp=utc(attribute_at(node, "time[datetime]", "datetime")),
        link=attribute_at(node, f"a{MESSAGE}_link_preview", "href"),
        engagement=Engagement(views=count(text_at(node, f"{MESSAGE}_views"))),
    )
    # The message that it answers has the same classes inside, so it is read and then removed.
    if answered := node.css_first(f"{MESSAGE}_reply"):
        post.quoted = Post(
            url=attribute(answered, "href"),
            text=text_at(answered, f".js-message_reply_text, {MESSAGE}_text"),
            author=Author(display_name=text_at(answered, f"{MESSAGE}_author_name")),
        )
        answered.decompose()
    post.text = "\n\n".join(filter(None, (written(node.css_first(f"{MESSAGE}_text"), SITE), _poll(node))))
    post.media = _media(node)
    if source := node.css_first(f"{MESSAGE}_forwarded_from_name"):
        post.author, post.reposted_by = _named(source), channel
    elif member := node.css_first(f"{MESSAGE}_author_name"):  # in a group
        post.author = _named(member)
    else:
        name = text_at(node, f"{MESSAGE}_owner_name")
        post.author = Author(username=channel, display_name=name, profile_url=f"{SITE}/{channel}")
    return post


def _named(link: LexborNode) -> Author:
    name = " ".join(link.text().split())
    if address := re.match(rf"{re.escape(SITE)}/({NAME})", attribute(link, "href")):
        return Author(username=address[1], display_name=name, profile_url=address[0])
    return Author(display_name=name)


def _poll(node: LexborNode) -> str:
    options = (
        "- " + " ".join(text_at(option, f"{MESSAGE}_poll_option_{part}") for part in ("text", "percent"))
        for option in node.css(f"{MESSAGE}_poll_option")
    )
    return "\n".join([text_at(node, f"{MESSAGE}_poll_question"), *map(str.rstrip, options)])


def _media(node: LexborNode) -> list[Media]:
    media = [Media(type="image", url=_background(each)) for each in node.css(f"{MESSAGE}_photo_wrap")]
    for player in node.css(f"{MESSAGE}_video_player, {MESSAGE}_roundvideo_player"):
        thumbnail = _background(player.css_first("[class*=video_thumb]"))
        media.append(Media(type="video", url=attribute_at(player, "video", "src"), thumbnail=thumbnail))
    media += [Media(type="audio", url=attribute(each, "src")) for each in node.css("audio[src]")]
    for file in node.css(f"{MESSAGE}_document_wrap"):
        name = text_at(file, f"{MESSAGE}_document_title")
        media.append(Media(type="link", url=attribute(file, "href"), alt_text=name))
    return media


def _background(node: LexborNode | None) -> str:
    url = re.search(r"url\(['\"]?([^'\")]+)", attribute(node, "style")) if node else None
    return url[1] if url else ""


def profile(page: LexborHTMLParser, name: str) -> Profile | None:
    """Reads a preview or a landing page. A name that nobody has gets a landing page without a title."""
    if not (title := text_at(page, ".tgme_channel_info_header_title, .tgme_page_title")):
        return None
    counters = [
        f"{text_at(each, '.counter_value')} {text_at(each, '.counter_type')}"
        for each in page.css(".tgme_channel_info_counter")
    ]
    facts = ", ".join([*counters, text_at(page, ".tgme_page_extra")])
    audience = re.search(r"(\d[\d .]{0,15}[KM]?) (?:subscriber|member)", facts)
    return Profile(
        username=name,
        display_name=title.removesuffix("✔").strip(),
        profile_url=f"{SITE}/{name}",
        avatar=meta(page).get("og:image", ""),
        bio=written(page.css_first(".tgme_channel_info_description, .tgme_page_description"), SITE),
        followers=count(audience[1]) if audience else None,
    )
