"""One API, on three hosts: for reading, for searching, and for those who are logged in."""

import re
from functools import partial
from typing import Any, ClassVar

from trotline.fetch.messages import Fields, Request, Response, get, post_json
from trotline.routes.route import QUOTA_COOLDOWN, FollowUp, KeyRejected, parse_each
from trotline.social.model import Found, Post, Target
from trotline.social.platforms.bluesky import views
from trotline.social.platforms.bluesky.urls import LIST, SITE
from trotline.social.platforms.bluesky.views import Json
from trotline.social.route import SocialRoute
from trotline.social.values import count, deep_json, dig, flatten

_DEEPEST = 1000
_SESSION_SECONDS = 3600.0
_GONE = re.compile(
    rb"NotFound|not found|could not find|Unable to resolve"
    rb"|Account(?:Deactivated|Takedown)|Unknown(?:Feed|List)"
)


class BlueskyRoute(SocialRoute):
    platform = "bluesky"
    operator = "Bluesky"
    interval = 0.25
    burst = 10
    probe = f"{SITE}/profile/bsky.app"
    terms = "An official, open API"
    forbids_automation = False
    checked_against = "capture"
    host: ClassVar[str]

    def request(self, query: Target) -> Request:
        if query.kind == "search":
            return self._ask(
                "app.bsky.feed.searchPosts", {"q": query.id, "sort": "top", "limit": query.limit}
            )
        if query.kind == "profile":
            return self._ask("app.bsky.actor.getProfiles", {"actors": query.id})
        if query.user.startswith("did:"):
            return self._ask_for_record(query, query.user)
        return self._ask("com.atproto.identity.resolveHandle", {"handle": query.user})

    def _ask(self, method: str, fields: Fields) -> Request:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else None
        return get(f"https://{self.host}/xrpc/{method}", fields, headers=headers)

    def _ask_for_record(self, query: Target, did: str) -> Request:
        uri = _uri(query, did)
        if query.kind == "post":
            return self._ask("app.bsky.feed.getPostThread", {"uri": uri, "depth": _DEEPEST})
        method, field = ("getListFeed", "list") if query.detail == LIST else ("getFeed", "feed")
        return self._ask(f"app.bsky.feed.{method}", {field: uri, "limit": query.limit})

    def check(self, response: Response) -> None:
        if response.status == 400 and _GONE.search(response.body):
            raise self.gone("it has been deleted or suspended, or never existed")
        if response.status == 400 and re.search(rb'"Blocked(?:By)?Actor"', response.body):
            raise self.restricted("a block hides it")
        if response.status in (401, 403) and "/app.bsky.feed.getFeed?" in response.url:
            raise self.login_wall()  # each feed's own server decides whom it serves
        super().check(response)

    def parse(self, query: Target, response: Response) -> Found | FollowUp[Found]:
        if query.kind == "search":
            return self._with_posts(Found(), [{"post": view} for view in response.json()["posts"]])
        if query.kind == "profile":
            return self._profile(query, response.json()["profiles"])
        if query.user.startswith("did:"):
            return self._record(query, query.user, response)
        did = response.json()["did"]
        return FollowUp(self._ask_for_record(query, did), partial(self._record, query, did))

    def _refuse_if_withheld(self, view: Json) -> None:
        if why := views.why_withheld(view, bool(self.token)):
            raise self.restricted(why)

    def _profile(self, query: Target, profiles: list[Json]) -> FollowUp[Found]:
        if not profiles:
            raise self.gone("there is no such account")
        self._refuse_if_withheld(profiles[0])
        found = Found(profile=views.profile(profiles[0]))
        fields = {"actor": profiles[0]["did"], "limit": query.limit, "filter": "posts_and_author_threads"}
        latest = self._ask("app.bsky.feed.getAuthorFeed", fields)
        return self.if_possible(latest, partial(self._feed, found), found, "posts")

    def _feed(self, found: Found, response: Response) -> Found:
        return self._with_posts(found, response.json()["feed"])

    def _with_posts(self, found: Found, items: list[Json]) -> Found:
        found.posts = parse_each(items, self._post)
        if left_out := len(items) - len(found.posts):
            found.missing["posts"] = (
                f"{left_out} that need a login, are age-limited or unreadable are left out"
            )
        return found

    def _post(self, item: Json) -> Post | None:
        """Reads an item of a feed or a thread. A deleted or blocked one is a marker without `post`."""
        if item.get("notFound") or item.get("blocked"):
            return None
        if post := views.post(item["post"], bool(self.token)):
            post.reposted_by = dig(item, "reason", "by", "handle") or ""
        return post

    def _record(self, query: Target, did: str, response: Response) -> Found:
        if query.kind == "listing":
            return self._feed(Found(title=f"{query.id}, by {query.user}"), response)
        thread = deep_json(response)["thread"]
        if thread.get("notFound"):
            raise self.gone()
        if thread.get("blocked"):
            raise self.restricted("a block hides it")
        if thread["post"]["uri"] != _uri(query, did):  # a key alone is unique only to its author
            raise self.not_understood()
        self._refuse_if_withheld(thread["post"])
        found = Found(post=self._post(thread))
        if found.post and not found.post.quoted and dig(thread, "post", "embed", "record"):
            found.missing["quoted"] = "what it quotes is deleted, hidden or not a post"
        self._add_parents(found, thread)
        self._add_replies(found, thread, query.id)
        return found

    def _add_parents(self, found: Found, node: Json) -> None:
        while dig(node, "parent", "post") and (parent := self._post(node["parent"])):
            found.parents.insert(0, parent)
            node = node["parent"]
        if node.get("parent") or dig(node, "post", "record", "reply"):
            found.missing["parents"] = "earlier posts are deleted, hidden or too far back"

    def _add_replies(self, found: Found, thread: Json, key: str) -> None:
        expected = 0

        def read(node: Json) -> Post | None:
            if reply := self._post(node):
                reply.url = ""  # it would cost more than many a reply's text
            return reply

        def answers(node: Json) -> list[Any]:
            nonlocal expected
            given = node.get("replies") or []
            expected += max(len(given), count(dig(node, "post", "replyCount")) or 0)
            return given

        found.replies = flatten(answers(thread), read, answers, key)
        if (absent := expected - len(found.replies)) > 0:
            found.missing["replies"] = f"at least {absent} are deleted, hidden or beyond what the API gives"


def _uri(query: Target, did: str) -> str:
    return f"at://{did}/{query.detail}/{query.id}"


class Public(BlueskyRoute):
    name = "bluesky-public"
    kinds = ("post", "profile", "listing")
    host = "public.api.bsky.app"


class Search(BlueskyRoute):
    name = "bluesky-search"
    kinds = ("search",)
    host = "api.bsky.app"
    interval = 1.0
    probe = "science"
    terms = "An official API, sometimes closed to those not logged in"
    forbids_automation = False


class Account(BlueskyRoute):
    name = "bluesky-account"
    kinds = ("post", "profile", "listing", "search")
    host = "bsky.social"
    needs = (
        "BLUESKY_HANDLE|BLUESKY_IDENTIFIER|BLUESKY_USERNAME",
        "BLUESKY_APP_PASSWORD|BLUESKY_PASSWORD",
    )
    terms = "The official API, as your own account, which must be hosted by Bluesky"
    forbids_automation = False

    def login(self) -> Request:
        handle, password = self.variables["BLUESKY_HANDLE"], self.variables["BLUESKY_APP_PASSWORD"]
        body = {"identifier": handle.removeprefix("@"), "password": password}
        return post_json(f"https://{self.host}/xrpc/com.atproto.server.createSession", body)

    def read_login(self, response: Response) -> tuple[str, float]:
        return response.json()["accessJwt"], _SESSION_SECONDS

    def check(self, response: Response) -> None:
        # An error in logging in is about our account, and must not pass for one about the post.
        logging_in = response.url.endswith("createSession")
        if response.status == 400 and (
            logging_in or re.search(rb'"(?:Expired|Invalid)Token"', response.body)
        ):
            raise KeyRejected(
                "Bluesky refused the login", f"Check {' and '.join(self.variables)}", QUOTA_COOLDOWN
            )
        super().check(response)
