"""What a platform's module provides: a way to recognise its URLs, and its routes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from msgspec.structs import replace

from trotline.failures import Blocked, Failure, LayoutChanged, NotFound
from trotline.fetch.messages import Request, Response
from trotline.fetch.urls import Url
from trotline.routes.route import FollowUp, Route
from trotline.social.model import Found, Kind, Post, Target

THIRD_PARTY = "third-party"
NAVIGATION = {
    "Accept": "text/html,application/xhtml+xml",
    "Accept-Language": "en",
    "Sec-Fetch-Dest": "document",
    "Sec-Fetch-Mode": "navigate",
    "Sec-Fetch-Site": "none",
    "Upgrade-Insecure-Requests": "1",
}
"""These headers ask for a page as a document. The user agent stays our own."""

_MAX_REPLIES = 20_000
_HASHTAG = re.compile(r"(?<![\w/&#=?])#(\w*[^\W\d_]\w*)")
_MENTION = re.compile(r"(?<![\w/@.])@(\w(?:[\w.-]{0,200}\w)?)")


class Gone(NotFound):
    """The platform itself says that the target was deleted or never existed, so no other route is tried."""


class Restricted(Blocked):
    """The target is private or age-limited, so no other route is tried. The route needs no cooldown."""


class LoginWall(Blocked):
    """This page wants a login. Others may not, so the route needs no cooldown."""


class SocialRoute(Route[Target, Found]):
    answer_type = Found
    platform: ClassVar[str]
    kinds: ClassVar[tuple[Kind, ...]]
    third_party: ClassVar[bool] = False
    """Somebody other than the platform runs the route."""
    searches_everywhere: ClassVar[bool] = True
    """False if its search covers only a part that the query names. Then it `declines` other queries."""
    completes: ClassVar[tuple[str, ...]] = ()
    """If an earlier route's answer lists one of these as missing, this route is asked as well."""
    probe: ClassVar[str]
    """`doctor` tries the route on this lasting public URL, or on these words if it only searches."""

    @classmethod
    def other_names(cls) -> tuple[str, ...]:
        return (cls.platform, THIRD_PARTY) if cls.third_party else (cls.platform,)

    @classmethod
    def is_what_was_asked(cls, target: Target, found: Found) -> bool:
        """Pages embed unrelated posts. Override this where a URL and its post have different ids."""
        if target.kind == "post":
            return found.post is not None and found.post.id == target.id
        if target.kind == "profile":
            names = (found.profile.username, found.profile.id) if found.profile else ()
            return target.id.casefold() in map(str.casefold, names)
        return True

    @classmethod
    def vet(cls, target: Target, found: Found) -> Found:
        if not cls.is_what_was_asked(target, found):
            raise LayoutChanged(f"{cls.operator} answered with something other than that {target.kind}")
        if len(found.replies) > _MAX_REPLIES:
            found.missing["replies"] = f"only the first {_MAX_REPLIES} are kept"
            del found.replies[_MAX_REPLIES:]
        del found.posts[target.limit :]
        for post in filter(None, (found.post, *found.posts)):
            post.hashtags = list(dict.fromkeys(_HASHTAG.findall(post.text)))[:30]
            post.mentions = list(dict.fromkeys(_MENTION.findall(post.text)))[:30]
        for post in filter(None, (found.post, *found.posts, *found.parents, *found.replies)):
            _drop_empty_parts(post)
        return found

    def check(self, response: Response) -> None:
        if response.status in (404, 410):
            raise NotFound(f"{self.operator} has no such thing", "Check the URL; it may have been deleted")
        super().check(response)

    def gone(self, what: str = "the post has been deleted, or never existed") -> Gone:
        return Gone(f"{self.operator} says that {what}", "Check the URL")

    def restricted(self, what: str) -> Restricted:
        """`what` is such as "the post is private" or "the video is age-limited"."""
        return Restricted(f"{self.operator} says that {what}", "It cannot be read without a login")

    def login_wall(self) -> LoginWall:
        return LoginWall(f"{self.operator} wants a login for this page", "Try a web search for it")

    def if_possible(
        self, request: Request, then: Callable[[Response], Found | FollowUp[Found]], found: Found, part: str
    ) -> FollowUp[Found]:
        """Ask for one more part. If that fails, the answer is `found`, with `part` missing."""
        return FollowUp(request, then, partial(_lacking, found, part))


def _lacking(found: Found, part: str, failure: Failure) -> Found:
    return replace(found, missing=found.missing | {part: failure.cause})


def _drop_empty_parts(post: Post) -> None:
    if post.quoted:
        _drop_empty_parts(post.quoted)
    for name in ("author", "engagement"):
        if (part := getattr(post, name)) and part == type(part)():
            setattr(post, name, None)


@dataclass(frozen=True, kw_only=True)
class Platform:
    title: str
    """The title is the name as the platform writes it."""
    recognise: Callable[[Url], Target | None]
    """This takes a URL on the platform's hosts, and gives None if it is no post, profile or listing."""
    routes: tuple[type[SocialRoute], ...]
    """The routes are asked in this order, so the fullest answer comes first."""
    short_links: str = ""
    """A pattern for `host/path` of the links that only a redirect can resolve."""
    search_engine: str = ""
    """The engine of `search` that is its own search, if there is one."""
    readable: str
    """What can be read without a login, for the docs and `list_social_platforms`."""
    unreadable: str
    terms: str
