"""One model for every platform, under Jiro's field names. What is unknown is absent, never zero or empty."""

from datetime import datetime
from typing import Literal

import msgspec

Kind = Literal["post", "profile", "listing", "search"]


class Target(msgspec.Struct, frozen=True, kw_only=True):
    """What a URL points at, or what to search for."""

    platform: str
    kind: Kind
    id: str
    """The post's id, the profile's handle, the listing's name, or the words to search for."""
    url: str = ""
    """The canonical address, without tracking parameters."""
    user: str = ""
    """Who or what the post belongs to, where the URL says."""
    detail: str = ""
    """Anything else that the platform's routes need, such as a sort order or a comment's id."""
    language: str = ""
    """The transcript is wanted in this language, such as `de` or `pt-BR`."""
    limit: int = 25
    """How many posts a listing or a search should have."""


class Author(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: str = ""
    username: str = ""
    """The name has no `@`."""
    display_name: str = ""
    avatar: str = ""
    verified: bool | None = None
    followers: int | None = None
    profile_url: str = ""
    bio: str = ""


class Profile(Author, kw_only=True, omit_defaults=True):
    following: int | None = None
    posts_count: int | None = None
    likes: int | None = None
    karma: int | None = None
    location: str = ""
    website: str = ""
    joined_date: str = ""


class Engagement(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Each count goes under the platform's own word for it."""

    likes: int | None = None
    score: int | None = None
    comments: int | None = None
    replies: int | None = None
    shares: int | None = None
    reposts: int | None = None
    quotes: int | None = None
    saves: int | None = None
    views: int | None = None


class Media(msgspec.Struct, kw_only=True, omit_defaults=True):
    type: Literal["image", "video", "audio", "link"]
    url: str = ""
    thumbnail: str = ""
    alt_text: str = ""


class Post(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: str = ""
    url: str = ""
    title: str = ""
    text: str = ""
    """Plain text, with its links in full."""
    link: str = ""
    """The post shares the page at this address."""
    timestamp: str = ""
    """The time is in the form that `values.utc` gives."""
    author: Author | None = None
    engagement: Engagement | None = None
    media: list[Media] = []
    duration_seconds: int | None = None
    quoted: "Post | None" = None
    reposted_by: str = ""
    hashtags: list[str] = []
    mentions: list[str] = []
    """Hashtags and mentions are filled in from the text."""
    parent_id: str = ""
    depth: int = 0
    """A reply that answers the post itself has depth 1."""


class Line(msgspec.Struct, frozen=True):
    """A transcript is a list of these lines."""

    start: float
    text: str


class Found(msgspec.Struct, kw_only=True):
    """What a route read: a post, a profile with its latest posts, or a list of posts."""

    post: Post | None = None
    profile: Profile | None = None
    title: str = ""
    """Only a listing has a title."""
    posts: list[Post] = []
    parents: list[Post] = []
    """The post answers these, which come oldest first."""
    replies: list[Post] = []
    """The tree, flat and in reading order so that no depth is too much. See `values.flatten`."""
    transcript: list[Line] = []
    transcript_language: str = ""
    missing: dict[str, str] = {}
    """Why a part is absent, partial or rounded, by its name: `text`, `replies`, `counts`, `transcript`…"""

    def __bool__(self) -> bool:
        return bool(self.post or self.profile or self.posts)


class Reading(msgspec.Struct, frozen=True):
    """What was found, and who gave it."""

    target: Target
    found: Found
    routes: list[str]
    third_parties: list[str]
    read_at: str
    is_reused: bool = False
    """It came from the cache, and the platform was not asked."""

    @property
    def checked_at(self) -> float:
        return datetime.fromisoformat(self.read_at).timestamp()
