"""Tells which platform a host belongs to."""

import re
from typing import Literal

PlatformName = Literal[
    "twitter",
    "reddit",
    "youtube",
    "bluesky",
    "threads",
    "instagram",
    "tiktok",
    "linkedin",
    "facebook",
    "telegram",
    "pinterest",
    "hackernews",
]

DOMAINS: dict[str, tuple[str, ...]] = {
    "twitter": ("x.com", "twitter.com"),
    "reddit": ("reddit.com",),
    "youtube": ("youtube.com", "youtu.be"),
    "bluesky": ("bsky.app",),
    "threads": ("threads.com", "threads.net"),
    "instagram": ("instagram.com",),
    "tiktok": ("tiktok.com",),
    "linkedin": ("linkedin.com",),
    "facebook": ("facebook.com",),
    "telegram": ("t.me",),
    "pinterest": ("pinterest.com",),
    "hackernews": ("news.ycombinator.com",),
}
"""A web search for a platform's posts is limited to these domains."""

PROFILES = {
    "twitter": "x.com/",
    "reddit": "www.reddit.com/user/",
    "youtube": "www.youtube.com/@",
    "bluesky": "bsky.app/profile/",
    "threads": "www.threads.com/@",
    "instagram": "www.instagram.com/",
    "tiktok": "www.tiktok.com/@",
    "telegram": "t.me/",
    "pinterest": "www.pinterest.com/",
    "hackernews": "news.ycombinator.com/user?id=",
}
"""Each prefix comes before a handle in the address of a profile."""

_OTHER_DOMAINS = {
    "twitter": ("t.co", "fxtwitter.com", "vxtwitter.com", "fixupx.com"),
    "reddit": ("redd.it",),
    "youtube": ("youtube-nocookie.com",),
    "instagram": ("instagr.am",),
    "linkedin": ("lnkd.in",),
    "facebook": ("fb.com", "fb.watch", "fb.me"),
    "telegram": ("telegram.me", "telegram.dog"),
    "pinterest": ("pin.it",),
}
_BY_DOMAIN = {domain: name for table in (DOMAINS, _OTHER_DOMAINS) for name in table for domain in table[name]}
_PINTEREST_ABROAD = re.compile(r"(?:^|\.)pinterest\.(?:(?:com?\.)?[a-z]{2})$")
_NICKNAMES = {"x": "twitter", "hn": "hackernews", "bsky": "bluesky", "yt": "youtube", "fb": "facebook"}


def platform_of(host: str) -> str:
    labels = host.rstrip(".").split(".")
    known = (_BY_DOMAIN.get(".".join(labels[start:])) for start in range(len(labels)))
    return next(filter(None, known), "pinterest" if _PINTEREST_ABROAD.search(host) else "")


def platform_named(text: str) -> str:
    """Finds the platform that people call `X` or `Hacker News`, say. It is empty if none is ours."""
    word = re.sub(r"[\s_-]", "", text.lower())
    return word if word in DOMAINS else _NICKNAMES.get(word, "")
