"""Telegram's addresses."""

import re
from urllib.parse import parse_qsl, unquote, urlencode

from trotline.fetch.urls import Url
from trotline.social.model import Target

SITE = "https://t.me"
NAME = "[A-Za-z][A-Za-z0-9_]{2,31}"
PRIVATE = "c"
"""This stands where a channel's name would, in a link that only its members can open."""

_HOSTS = re.compile(rf"(?:www\.)?(?:t\.me|telegram\.(?:me|dog))\.?|({NAME})\.t\.me\.?")
# In a forum, the topic's number comes before the post's.
_PATH = re.compile(rf"(?:/s)?/@?({NAME}|{PRIVATE})(?:(?:/[0-9]+){{0,2}}/0*([1-9][0-9]{{0,11}}))?/*")
_NOT_NAMES = re.compile(
    "add(?:emoji|list|stickers|theme)|auth|boost|confirmphone|contact|giftcode|invoice|joinchat|login|nft"
    "|proxy|setlanguage|share|socks",
    re.I,
)


def recognise(url: Url) -> Target | None:
    if not (host := _HOSTS.fullmatch(url.origin.host)):
        return None
    path = _PATH.fullmatch((f"/{host[1]}" if host[1] else "") + unquote(url.path))
    if not path or _NOT_NAMES.fullmatch(path[1]):
        return None
    name, number = path.groups()
    if name == PRIVATE:
        return Target(platform="telegram", kind="post", id=number or "", user=name, url=SITE + url.path)
    if number:
        return Target(platform="telegram", kind="post", id=number, user=name, url=f"{SITE}/{name}/{number}")
    if part := urlencode([field for field in parse_qsl(url.query) if field[0] in ("q", "before", "after")]):
        return Target(
            platform="telegram", kind="listing", id=name, detail=part, url=f"{SITE}/s/{name}?{part}"
        )
    return Target(platform="telegram", kind="profile", id=name, url=f"{SITE}/{name}")
