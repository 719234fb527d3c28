"""Hacker News: whole threads and search from Algolia, and single items from the official API."""

import re
from functools import partial
from html import unescape
from typing import Any
from urllib.parse import parse_qsl

from trotline.fetch.messages import Request, Response, get
from trotline.fetch.urls import Url
from trotline.routes.route import FollowUp, parse_each
from trotline.social.markup import written
from trotline.social.model import Author, Engagement, Found, Post, Profile, Target
from trotline.social.route import Platform, SocialRoute
from trotline.social.values import count, deep_json, dig, flatten, utc

Json = dict[str, Any]

_SITE = "https://news.ycombinator.com"
_ALGOLIA = "https://hn.algolia.com/api/v1"
_FIREBASE = "https://hacker-news.firebaseio.com/v0"
_DELETED = "[deleted]"
_FLAGGED = ("[dead]", "[flagged]")
_ITEMS_ONE_BY_ONE = 7
# The page's title, its tag at Algolia, and its list in the official API.
_LISTINGS = {
    "news": ("Hacker News", "front_page", "topstories"),
    "newest": ("Hacker News: new", "story", "newstories"),
    "ask": ("Ask HN", "ask_hn", "askstories"),
    "show": ("Show HN", "show_hn", "showstories"),
    "jobs": ("Hacker News: jobs", "job", "jobstories"),
}


def recognise(url: Url) -> Target | None:
    fields, page = dict(parse_qsl(url.query)), url.path.strip("/").lower() or "news"
    name, target = fields.get("id", ""), partial(Target, platform="hackernews")
    if page in ("item", "reply", "context") and re.fullmatch(r"[1-9][0-9]{0,11}", name):
        return target(kind="post", id=name, url=f"{_SITE}/item?id={name}")
    if fields.get("p", "1") != "1" or "next" in fields:  # the routes give only a list's first page
        return None
    if page in ("user", "submitted", "threads") and re.fullmatch(r"[\w-]{1,30}", name, re.ASCII):
        only = {"submitted": "story", "threads": "comment"}.get(page, "")
        return target(kind="profile", id=name, url=f"{_SITE}/{page}?id={name}", detail=only)
    if page in _LISTINGS:
        return target(kind="listing", id=page, url=f"{_SITE}/{page}", limit=30)
    return None


class Algolia(SocialRoute):
    name = "hackernews-algolia"
    platform = "hackernews"
    operator = "Algolia"
    kinds = ("post", "profile", "listing", "search")
    third_party = True
    interval = 0.5
    burst = 10
    probe = f"{_SITE}/item?id=8863"
    terms = "The open API of the search that Hacker News links to; 10,000 requests an hour"
    forbids_automation = False
    checked_against = "capture"

    def request(self, query: Target) -> Request:
        if query.kind == "search":
            fields = {"query": query.id, "tags": "(story,comment)"}
            return get(f"{_ALGOLIA}/search", {**fields, "hitsPerPage": query.limit})
        if query.kind == "listing":
            return _newest(_LISTINGS[query.id][1], query.limit)
        return get(f"{_ALGOLIA}/{'items' if query.kind == 'post' else 'users'}/{query.id}")

    def parse(self, query: Target, response: Response) -> Found | FollowUp[Found]:
        if query.kind == "post":
            return self._thread(deep_json(response))
        if query.kind == "profile":
            user = response.json()
            found = Found(profile=_profile(user["username"], user, user.get("created_at")))
            latest = _newest(f"author_{query.id},{query.detail or '(story,comment)'}", query.limit)
            return self.if_possible(latest, partial(self._hits, found, "posts"), found, "posts")
        found = Found(title=_LISTINGS[query.id][0] if query.kind == "listing" else "")
        if query.kind == "listing" and query.id in ("news", "ask", "show"):
            found.missing["order"] = "these are newest first, not in the site's ranking"
        return self._hits(found, "posts", response)

    def _hits(self, found: Found, part: str, response: Response) -> Found:
        setattr(found, part, parse_each(response.json()["hits"], _indexed))
        return found

    def _thread(self, item: Json) -> Found | FollowUp[Found]:
        post = _indexed(item)
        if not (post.author or post.title or post.text):
            raise self.gone()
        if (post.title or post.text) in _FLAGGED:
            raise self.restricted("the post has been flagged")
        replies = flatten(item.get("children") or (), _reply, lambda node: node["children"], post.id)
        found = Found(post=post, replies=replies)
        if len(replies) > 1:
            found.missing["order"] = "replies are not in the site's ranking"
        if item.get("type") != "comment":
            shown = sum(reply.author is not None for reply in replies)
            post.engagement = Engagement(score=count(item.get("points")), comments=shown)
            return found
        story = count(item.get("story_id"))
        if post.parent_id != str(story):
            found.missing["parents"] = f"the comment that it answers is at {_SITE}/item?id={post.parent_id}"
        if not story:
            return found
        then = partial(self._hits, found, "parents")
        return self.if_possible(_newest(f"story,story_{story}", 1), then, found, "story")


def _newest(tags: str, limit: int) -> Request:
    return get(f"{_ALGOLIA}/search_by_date", {"tags": tags, "hitsPerPage": limit})


def _indexed(item: Json) -> Post:
    """Reads an item or a search hit, which name the same things differently."""
    number = int(item.get("objectID") or item["id"])
    story = item.get("story_title")
    return Post(
        id=str(number),
        url=f"{_SITE}/item?id={number}",
        title=item.get("title") or (f"Comment on: {story}" if story else ""),
        text=_text(item.get("text") or item.get("story_text") or item.get("comment_text")),
        link=item.get("url") or "",
        timestamp=utc(item.get("created_at")),
        author=_author(item.get("author")),
        engagement=Engagement(score=count(item.get("points")), comments=count(item.get("num_comments"))),
        parent_id=str(item.get("parent_id") or ""),
    )


def _reply(item: Json) -> Post | None:
    """A deleted comment keeps its place if it has answers, which would otherwise seem to be another's."""
    reply = _indexed(item)
    if not (reply.text or item.get("children")):
        return None
    reply.text, reply.url = reply.text or _DELETED, ""
    return reply


class Firebase(SocialRoute):
    name = "hackernews-api"
    platform = "hackernews"
    operator = "Hacker News"
    kinds = ("post", "profile", "listing")
    interval = 0.5
    burst = 10
    probe = Algolia.probe
    terms = "An official, open API. It gives one item a request, so only a few replies or posts are read"
    forbids_automation = False
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        if query.kind == "listing":
            return get(f"{_FIREBASE}/{_LISTINGS[query.id][2]}.json")
        return get(f"{_FIREBASE}/{'item' if query.kind == 'post' else 'user'}/{query.id}.json")

    def parse(self, query: Target, response: Response) -> Found | FollowUp[Found]:
        answer = response.json()
        if query.kind == "listing":
            return self._begin(Found(title=_LISTINGS[query.id][0]), "posts", answer)
        if answer is None or answer.get("deleted"):
            raise self.gone() if query.kind == "post" else self.gone("there is no such user")
        if query.kind == "profile":
            found = Found(profile=_profile(answer["id"], answer, answer["created"]))
            if query.detail:
                found.missing["filter"] = "stories and comments are listed together"
            return self._begin(found, "posts", answer.get("submitted") or [])
        if answer.get("dead"):
            raise self.restricted("the post has been flagged")
        found = Found(post=_item(answer))
        if options := answer.get("parts"):
            found.missing["poll"] = f"its {len(options)} options are not read; they are at {query.url}"
        if parent := answer.get("parent"):
            found.missing["parents"] = f"what it answers is at {_SITE}/item?id={parent}"
        return self._begin(found, "replies", answer.get("kids") or [])

    def _begin(self, found: Found, part: str, numbers: list[int]) -> Found | FollowUp[Found]:
        if len(numbers) > _ITEMS_ONE_BY_ONE:
            found.missing[part] = f"only the first {_ITEMS_ONE_BY_ONE} of {len(numbers)} were read"
        return self._next(found, part, [int(number) for number in numbers[:_ITEMS_ONE_BY_ONE]])

    def _next(self, found: Found, part: str, numbers: list[int]) -> Found | FollowUp[Found]:
        if not numbers:
            return found
        request = get(f"{_FIREBASE}/item/{numbers[0]}.json")
        then = partial(self._add, found, part, numbers[1:])
        return self.if_possible(request, then, found, part) if found else FollowUp(request, then)

    def _add(self, found: Found, part: str, rest: list[int], response: Response) -> Found | FollowUp[Found]:
        item = response.json()
        if dig(item, "id") and not (item.get("deleted") or item.get("dead")):
            post = _item(item)
            getattr(found, part).append(post)
            if part == "replies":
                post.depth = 1
                if item.get("kids"):
                    found.missing.setdefault(part, "answers to these replies were not read")
        return self._next(found, part, rest)


def _item(item: Json) -> Post:
    return Post(
        id=str(item["id"]),
        url=f"{_SITE}/item?id={item['id']}",
        # The API calls a title HTML, but may leave a bare < or & in it, so only whole entities are read.
        title=re.sub(r"&#?\w{1,8};", lambda entity: unescape(entity[0]), item.get("title") or ""),
        text=_text(item.get("text")),
        link=item.get("url") or "",
        timestamp=utc(item.get("time")),
        author=_author(item.get("by")),
        engagement=Engagement(score=count(item.get("score")), comments=count(item.get("descendants"))),
        parent_id=str(item.get("parent") or ""),
    )


def _text(html: str | None) -> str:
    return written(html, _SITE) if html else ""


def _author(name: str | None) -> Author | None:
    return Author(username=name, profile_url=f"{_SITE}/user?id={name}") if name else None


def _profile(name: str, user: Json, joined: object) -> Profile:
    return Profile(
        username=name,
        profile_url=f"{_SITE}/user?id={name}",
        bio=_text(user.get("about")),
        karma=count(user.get("karma")),
        joined_date=utc(joined),
    )


PLATFORM = Platform(
    title="Hacker News",
    recognise=recognise,
    routes=(Algolia, Firebase),
    readable="Stories and comments with all their replies, users, the front page, new, Ask, Show, jobs "
    "and search",
    unreadable="Flagged posts, and the scores of comments",
    terms="Its APIs are open to all",
)
