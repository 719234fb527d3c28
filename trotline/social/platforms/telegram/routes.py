"""Telegram's three kinds of web page: a post's embed, a channel's preview, and the landing page of either."""

import re
from functools import partial
from urllib.parse import parse_qsl

from trotline.failures import Failure, NotFound
from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import FollowUp
from trotline.search.markup import attribute_at, parse_html, text_at
from trotline.social.markup import meta
from trotline.social.model import Author, Found, Post, Target
from trotline.social.platforms.telegram import pages
from trotline.social.platforms.telegram.urls import NAME, PRIVATE, SITE
from trotline.social.route import Restricted, SocialRoute

_SEARCH = re.compile(rf"\s*@({NAME})\s+(\S.*)", re.DOTALL)
_MAX_PAGES = 6
_ROUNDED = "Telegram rounds those over a thousand"


class _TelegramRoute(SocialRoute):
    platform = "telegram"
    operator = "Telegram"
    terms = "A page that it publishes for the web"
    forbids_automation = False
    probe = f"{SITE}/telegram/83"
    burst = 10

    def check(self, response: Response) -> None:
        if response.status in (401, 403):
            raise self.login_wall()
        super().check(response)

    def _address(self, query: Target) -> str:
        if query.user == PRIVATE:
            raise Restricted("that link is to a private chat", "Only its members can read it, in Telegram")
        return query.url

    def _single(self, post: Post) -> Found:
        missing = {"replies": "comments are not read", "counts": _ROUNDED}
        if not (post.text or post.media):
            missing["text"] = "Telegram shows this kind of post only in its apps"
        return Found(post=post, missing=missing)

    def _without_posts(self, query: Target, response: Response) -> Found:
        page = parse_html(response.text)
        if profile := pages.profile(page, query.id):
            return Found(profile=profile, missing={"posts": "Telegram gave no preview of them"})
        if page.css_first(".tgme_page"):
            raise self.gone("no public channel, group or user has that name")
        raise self.not_understood()


class Embed(_TelegramRoute):
    name = "telegram-embed"
    kinds = ("post",)
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        return get(self._address(query), {"embed": 1})

    def parse(self, query: Target, response: Response) -> Found:
        page = parse_html(response.text)
        if notice := text_at(page, f"{pages.MESSAGE}_error"):
            raise self._refusal(notice[:200].rstrip("."))
        if post := pages.message_numbered(page, query.id):
            return self._single(post)
        raise self.not_understood()

    def _refusal(self, notice: str) -> Failure:
        if "not found" in notice.lower():
            return self.gone(f"the post has been deleted, or never existed ({notice})")
        return self.restricted(f"the post is withheld ({notice})")


class Preview(_TelegramRoute):
    name = "telegram-preview"
    kinds = ("post", "profile", "listing", "search")
    searches_everywhere = False
    probe = f"{SITE}/telegram"
    checked_against = "documentation"

    @classmethod
    def declines(cls, query: Target) -> str:
        if query.kind == "search" and not _SEARCH.fullmatch(query.id):
            return "Telegram searches only inside one channel, so start the query with its @name"
        return ""

    def request(self, query: Target) -> Request:
        if query.kind == "post":
            return get(self._address(query).replace(SITE, f"{SITE}/s", 1))
        return _preview(query)

    def parse(self, query: Target, response: Response) -> Found | FollowUp[Found]:
        page = parse_html(response.text)
        if not page.css_first(".tgme_channel_info, .tgme_channel_history"):
            if query.kind == "profile" or not page.css_first(".tgme_page"):
                return self._without_posts(query, response)
            raise NotFound("Telegram has no preview under that name", "Only public channels have one")
        if query.kind == "post":
            if post := pages.message_numbered(page, query.id):
                return self._single(post)
            raise self.gone()
        found = Found(missing={"counts": _ROUNDED})
        profile = pages.profile(page, _place(query)[0])
        if query.kind == "profile":
            found.profile = profile
        elif profile:
            found.title = profile.display_name
        return self._gather(query, found, _MAX_PAGES, response)

    def _gather(self, query: Target, found: Found, left: int, response: Response) -> Found | FollowUp[Found]:
        page, seen = parse_html(response.text), {post.id for post in found.posts}
        found.posts += (new := [post for post in pages.messages(page) if post.id not in seen])
        before = attribute_at(page, "a.tme_messages_more[data-before]", "data-before")
        if before and new and left > 1 and len(found.posts) < query.limit and "after" not in _place(query)[1]:
            then = partial(self._gather, query, found, left - 1)
            return self.if_possible(_preview(query, before=before), then, found, "posts")
        if before or len(found.posts) > query.limit:
            oldest = found.posts[: query.limit][-1].id if found.posts else before
            found.missing["posts"] = f"older ones are at {_preview(query, before=oldest).url}"
        return found


def _place(query: Target) -> tuple[str, dict[str, str]]:
    """Returns the channel, and which of its posts are wanted."""
    if query.kind == "search" and (search := _SEARCH.fullmatch(query.id)):
        return search[1], {"q": search[2]}
    return query.id, dict(parse_qsl(query.detail))


def _preview(query: Target, before: str = "") -> Request:
    channel, fields = _place(query)
    return get(f"{SITE}/s/{channel}", fields | ({"before": before, "after": None} if before else {}))


class Landing(_TelegramRoute):
    name = "telegram-landing"
    kinds = ("post", "profile")
    checked_against = "capture"

    def request(self, query: Target) -> Request:
        return get(self._address(query))

    def parse(self, query: Target, response: Response) -> Found | FollowUp[Found]:
        if query.kind == "profile":
            return self._without_posts(query, response)
        page = parse_html(response.text)
        shown = attribute_at(page, "[data-telegram-post]", "data-telegram-post")
        if not shown and page.css_first(".tgme_page"):
            raise NotFound("Telegram shows no such post", "It may be private or deleted")
        channel, number = shown.split("/")
        tags = meta(page)
        author = Author(username=channel, display_name=tags["og:title"], profile_url=f"{SITE}/{channel}")
        post = Post(id=number, url=query.url, text=tags["og:description"].strip(), author=author)
        return FollowUp(get(f"{SITE}/{query.user}"), partial(self._if_its_own, post))

    def _if_its_own(self, post: Post, channel_page: Response) -> Found:
        """Where a post has no text to show, the channel's description may stand in for it."""
        if post.text in ("", meta(parse_html(channel_page.text))["og:description"].strip()):
            raise NotFound("Telegram shows no text for that post", "It may have been deleted")
        why = "the landing page has only the text, which may be shortened"
        return Found(
            post=post, missing=dict.fromkeys(("text", "timestamp", "counts", "media", "replies"), why)
        )
