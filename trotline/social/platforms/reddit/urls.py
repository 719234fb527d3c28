"""Reddit's addresses. A target's `user` is the subreddit, and a comment's `detail` is its post's id."""

import re
from functools import partial
from urllib.parse import parse_qsl, urlencode

from trotline.fetch.urls import Url
from trotline.social.model import Target

SITE = "https://www.reddit.com"
SHORT_LINKS = r"(?i)v\.redd\.it/\w+/?$|(?:[\w-]+\.)?reddit\.com/(?:(?:r|u|user)/[\w-]+/s|video)/\w+/?$"
MIXED_LISTINGS = ("all", "popular")

_pattern = partial(re.compile, flags=re.ASCII | re.IGNORECASE)
_HOSTS = _pattern(r"(?:(?:www|old|new|sh|m|i|amp|np|[a-z]{2}(?:-[a-z]{2})?)\.)?reddit\.com")
_ID = "[a-z0-9]{1,13}"
_POST = _pattern(
    rf"(?:/r/(?P<sub>\w{{2,30}}|reddit\.com)|/u(?:ser)?/(?P<user>[\w-]{{1,30}}))?/(?:comments|gallery)/(?P<post>{_ID})"
    rf"(?:/[^/]*(?:/(?P<comment>{_ID}))?)?"
)
_USER = _pattern(r"/u(?:ser)?/([\w-]{1,30})(?:/(submitted|comments|overview))?")
_LISTING = _pattern(r"(?:/r/(\w{2,30}))?(?:/(best|hot|new|top|rising|controversial|search))?")
_SCOPE = _pattern(r"(?<!\S)(?:(?:/?r/|subreddit:)(\w{2,30})|(?:/?u/|author:)([\w-]{1,30}))(?!\S)")
_PERIODS = ("hour", "day", "week", "month", "year", "all")
_target = partial(Target, platform="reddit")


def recognise(url: Url) -> Target | None:
    host, path = url.origin.host.rstrip("."), re.sub(r"/?(?:\.json|\.rss)?/?$", "", url.path, count=1)
    if host in ("redd.it", "www.redd.it"):
        path = f"/comments{path}"
    elif not _HOSTS.fullmatch(host):
        return None
    if post := _POST.fullmatch(path):
        subreddit = post["sub"] or (f"u_{post['user']}" if post["user"] else "")
        return _post(subreddit, post["post"].lower(), (post["comment"] or "").lower())
    if "after" in (fields := dict(parse_qsl(url.query))):  # the routes give only a list's first page
        return None
    if user := _USER.fullmatch(path):
        tab = "comments" if (user[2] or "").lower() == "comments" else ""
        return _target(kind="profile", id=user[1], url=f"{SITE}/user/{user[1]}/{tab}", detail=tab)
    if listing := _LISTING.fullmatch(path):
        return _listing(listing[1] or "", (listing[2] or "hot").lower(), fields)
    return None


def _post(subreddit: str, post: str, comment: str) -> Target:
    url = f"{SITE}{f'/r/{subreddit}' if subreddit else ''}/comments/{post}/"
    if comment:
        return _target(kind="post", id=comment, url=f"{url}comment/{comment}/", user=subreddit, detail=post)
    return _target(kind="post", id=post, url=url, user=subreddit)


def _listing(subreddit: str, sort: str, fields: dict[str, str]) -> Target | None:
    if sort == "search":
        if not (words := fields.get("q", "").strip()):
            return None
        words = f"subreddit:{subreddit} {words}" if subreddit else words
        return _target(kind="search", id=words, url=f"{SITE}/search/?{urlencode({'q': words})}")
    name, sort = subreddit or "popular", "hot" if sort == "best" else sort
    period = fields["t"] if fields.get("t") in _PERIODS else ""
    url = f"{SITE}/r/{name}/{'' if sort == 'hot' else f'{sort}/'}{f'?t={period}' if period else ''}"
    return _target(kind="listing", id=name, url=url, detail=f"{sort} {period}")


def post_id(target: Target) -> str:
    return target.detail or target.id


def order(listing: Target) -> tuple[str, str | None]:
    """Returns a listing's sort order and period, such as `top` and `week`."""
    sort, _, period = listing.detail.partition(" ")
    return sort, period or None


def scope(words: str) -> tuple[str, dict[str, str]]:
    """Returns a search's own words, and the `subreddit` and `author` that it names."""
    named = {"subreddit" if match[1] else "author": match[1] or match[2] for match in _SCOPE.finditer(words)}
    return " ".join(_SCOPE.sub("", words).split()), named


def in_reddits_syntax(words: str) -> str:
    return re.sub(_SCOPE, lambda m: f"subreddit:{m[1]}" if m[1] else f"author:{m[2]}", words)
