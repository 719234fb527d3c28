"""What X's routes share."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from trotline.fetch.messages import Response
from trotline.social.model import Author, Post
from trotline.social.platforms.twitter.urls import SITE, post_url
from trotline.social.route import SocialRoute
from trotline.social.values import flatten

Json = dict[str, Any]

MAY_BE_CUT = "it is near the length at which X cuts long posts short"

_SHORT_LINK = re.compile(r"https?://t\.co/[A-Za-z0-9]+")
_LOGIN = re.compile(r"/(?:i/flow/login|login|account/access)/?")


class XRoute(SocialRoute):
    platform = "twitter"
    operator = "X"
    terms = "Its terms forbid automated access"
    forbids_automation = True
    probe = post_url("jack", "20")
    burst = 10

    def check(self, response: Response) -> None:
        if response.headers.get("cf-mitigated") == "challenge" or b"<title>Just a moment" in response.body:
            raise self.challenge()
        if response.status in (401, 403) or _LOGIN.fullmatch(urlsplit(response.url).path):
            raise self.login_wall()
        super().check(response)


def author(username: str, name: str | None, **more: Any) -> Author:
    return Author(username=username, display_name=name or "", profile_url=f"{SITE}/{username}", **more)


def expanded(text: str, links: Mapping[str, str]) -> str:
    """X escapes these three characters even in JSON, and shortens every link."""
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return _SHORT_LINK.sub(lambda link: links.get(link[0], link[0]), text).strip()


def links_in(entities: Json | None) -> dict[str, str]:
    urls = (entities or {}).get("urls") or ()
    return {
        each["url"]: each["expanded_url"] for each in urls if each.get("url") and each.get("expanded_url")
    }


def may_be_cut(text: str) -> bool:
    """The limit of 280 leaves out leading mentions, and counts a link as 23 and a wide character as two."""
    counted = re.sub(r"https?://\S+", "_" * 23, re.sub(r"^(?:@\w+ )+", "", text))
    return 260 <= sum(1 if ord(character) < 0x1100 else 2 for character in counted) <= 330


def conversation(post: Post, others: list[Post]) -> tuple[list[Post], list[Post]]:
    """Finds what a post answers, and what answers it. Posts that are neither are left out."""
    unplaced = {other.id: other for other in others if other.id != post.id}
    parents = [post]
    while parent := unplaced.pop(parents[-1].parent_id, None):
        parents.append(parent)
    answers: dict[str, list[Post]] = {}
    for other in unplaced.values():
        answers.setdefault(other.parent_id, []).append(other)
    replies = flatten(answers.get(post.id, ()), lambda r: r, lambda r: answers.get(r.id, ()), post.id)
    return parents[:0:-1], replies


def replies_missing(post: Post, replies: list[Post]) -> dict[str, str]:
    total = post.engagement.replies if post.engagement else None
    if total is not None and total <= sum(reply.depth == 1 for reply in replies):
        return {}
    return {"replies": f"only {len(replies)} can be read without a login"}
