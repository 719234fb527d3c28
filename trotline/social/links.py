"""What a pasted link means, and what it means when a short link leads to no post."""

import re

from msgspec.structs import replace

from trotline.failures import Blocked, Failure, NotFound
from trotline.fetch.urls import Url
from trotline.social.model import Target
from trotline.social.route import LoginWall, Platform

_PUNCTUATION = ".,;:!)]>\"'"
_LOGIN = re.compile(r"/(?:(?:accounts?/|uas/|i/flow/)?login|authwall|signup)(?:/|\.php|$)")
_CHALLENGE = re.compile(r"/(?:checkpoint|challenge)(?:/|$)")
_LEAD_ANYWHERE = ("t.co", "lnkd.in", "fb.me")


def unpunctuated(url: Url) -> Url:
    """Strips a link of the end of the sentence that it was copied from."""
    if url.query:
        return replace(url, query=url.query.rstrip(_PUNCTUATION))
    return replace(url, path=url.path.rstrip(_PUNCTUATION))


def pasted_target(site: Platform, url: Url) -> Target | None:
    """A name or a search may really end in punctuation, but a post's id does not."""
    bare = site.recognise(unpunctuated(url))
    return bare if bare and bare.kind == "post" else site.recognise(url) or bare


def leads_anywhere(link: Url) -> bool:
    """Whether it is a link to any site at all, and not only to a post on the platform."""
    return link.origin.host.removeprefix("www.") in _LEAD_ANYWHERE


def dead_end(site: Platform, link: Url, end: Url, target: Target | None) -> Failure | None:
    """Says why the page that a short link led to is not what was shared, if it is not."""
    if not target and _CHALLENGE.match(end.path):
        return Blocked(f"{site.title} answered that link with a challenge meant for people", "Try later")
    if not target and _LOGIN.match(end.path):
        return LoginWall(f"{site.title} wants a login to follow that link", "Give the post's full address")
    if leads_anywhere(link):
        return None
    # Reddit shares only posts in this way, and sends an unknown code to the subreddit.
    if end.path == "/" or (target and target.platform == "reddit" and target.kind != "post"):
        return NotFound(f"that link leads to no post on {site.title}", "Check the URL; it may have expired")
    return None
