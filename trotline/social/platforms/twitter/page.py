"""X's own pages, which describe a post or a profile in schema.org microdata."""

import re
from itertools import pairwise
from typing import Any

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.markup import attribute, parse_html
from trotline.social.model import Engagement, Found, Media, Post, Profile, Target
from trotline.social.platforms.twitter.route import (
    MAY_BE_CUT,
    XRoute,
    author,
    conversation,
    expanded,
    may_be_cut,
    replies_missing,
)
from trotline.social.platforms.twitter.urls import SITE, post_url
from trotline.social.route import NAVIGATION
from trotline.social.values import count, utc

Item = dict[str, list[Any]]
"""An item maps each property to its values, which are text or further items."""


class XPage(XRoute):
    name = "twitter-page"
    checked_against = "capture"
    kinds = ("post", "profile")
    completes = ("replies", "counts")

    def request(self, query: Target) -> Request:
        return get(query.url, headers=NAVIGATION)

    def parse(self, query: Target, response: Response) -> Found:
        page = parse_html(response.text)
        if not page.css_first("[itemscope]") and page.css_first("#react-root"):
            raise self.login_wall()  # the empty shell of the app
        posts = parse_each(page.css("article[data-tweet-id]"), lambda node: _post(_item(node)))
        if query.kind == "profile":
            profile = _profile(_item(page.css('[itemtype$="/ProfilePage"]')[0]))
            own = [post for post in posts if post.author and post.author.id == profile.id]
            return Found(profile=profile, posts=own, missing={"posts": "the page shows only a few"})
        post = {each.id: each for each in posts}[query.id]
        parents, replies = conversation(post, posts)
        missing = replies_missing(post, replies) | ({"text": MAY_BE_CUT} if may_be_cut(post.text) else {})
        return Found(post=post, parents=parents, replies=replies, missing=missing)


def _item(scope: Any) -> Item:
    """Names repeat inside nested scopes, so a selector alone would mix a post up with its author."""
    item: Item = {}
    pending = list(scope.iter())[::-1]
    while pending:
        node = pending.pop()
        nested = "itemscope" in node.attributes
        if name := attribute(node, "itemprop"):
            item.setdefault(name, []).append(_item(node) if nested else attribute(node, "content"))
        if not nested:
            pending += list(node.iter())[::-1]
    return item


def _text(item: Item, *path: str) -> str:
    for name in path[:-1]:
        item = next(iter(_items(item, name)), {})
    return next((value for value in item.get(path[-1], ()) if isinstance(value, str)), "")


def _items(item: Item, *names: str) -> list[Item]:
    return [value for name in names for value in item.get(name, ()) if isinstance(value, dict)]


def _counts(item: Item) -> dict[str, int | None]:
    counters = _items(item, "interactionStatistic", "agentInteractionStatistic")
    return {_text(each, "name"): count(_text(each, "userInteractionCount")) for each in counters}


def _post(item: Item) -> Post:
    post_id, person, counts = item["identifier"][0], item["author"][0], _counts(item)
    username = person["alternateName"][0]
    media = [Media(type="image", url=url) for url in item.get("image", ()) if isinstance(url, str)]
    # Each link is listed in full, and then as the text has it.
    shared = pairwise(_text(each, "url") for each in _items(item, "sharedContent"))
    links = {
        short: "" if media and re.search(f"/status/{re.escape(post_id)}/photo/", full) else full
        for full, short in shared
        if full and "//t.co/" not in full
    }
    return Post(
        id=post_id,
        url=post_url(username, post_id),
        text=expanded(_text(item, "articleBody"), links),
        timestamp=utc(_text(item, "datePublished")),
        author=author(
            username,
            _text(person, "name"),
            id=_text(person, "identifier"),
            avatar=_text(person, "image"),
            followers=_counts(person).get("Follows"),
        ),
        engagement=Engagement(
            likes=counts.get("Likes"),
            replies=count(_text(item, "commentCount")),
            reposts=counts.get("Retweets"),
            quotes=counts.get("Quotes"),
            views=counts.get("Views"),
        ),
        media=media,
        parent_id=_text(item, "isPartOf").partition("/status/")[2],
    )


def _profile(page: Item) -> Profile:
    person = page["mainEntity"][0]
    username, counts = page["url"][0].rpartition("/")[2], _counts(person)
    return Profile(
        id=_text(person, "identifier"),
        username=username,
        display_name=_text(person, "name"),
        profile_url=f"{SITE}/{username}",
        avatar=_text(person, "image", "contentUrl"),
        bio=_text(person, "description"),
        website=_text(person, "sameAs"),
        location=_text(person, "homeLocation", "name"),
        followers=counts.get("Follows"),
        following=counts.get("Following"),
        posts_count=counts.get("Tweets"),
        joined_date=utc(_text(page, "dateCreated")),
    )
