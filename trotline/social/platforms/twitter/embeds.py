"""What X offers to other sites for embedding: a post's data, a timeline, and oEmbed."""

import math
import re
import string
from contextlib import suppress
from datetime import datetime
from typing import Any

from trotline.failures import Failure, NotFound
from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import SHAPE_ERRORS, parse_each
from trotline.search.markup import parse_html
from trotline.social.markup import scripts, written
from trotline.social.model import Engagement, Found, Media, Post, Profile, Target
from trotline.social.platforms.twitter.route import (
    MAY_BE_CUT,
    Json,
    XRoute,
    author,
    expanded,
    links_in,
    may_be_cut,
)
from trotline.social.platforms.twitter.urls import SITE, post_url
from trotline.social.route import NAVIGATION
from trotline.social.values import count, dig, utc

_DIGITS = string.digits + string.ascii_lowercase


class Syndication(XRoute):
    name = "twitter-syndication"
    checked_against = "capture"
    kinds = ("post",)

    def request(self, query: Target) -> Request:
        fields = {"id": query.id, "token": token(query.id), "lang": "en"}
        return get("https://cdn.syndication.twimg.com/tweet-result", fields)

    def parse(self, query: Target, response: Response) -> Found:
        if not (tweet := response.json()):
            raise NotFound("X has no such post to embed", "Check the URL; it may have been deleted")
        if tweet.get("__typename") == "TweetTombstone":
            raise self._refusal(dig(tweet, "tombstone", "text", "text") or "")
        missing = {"replies": "an embed has none", "counts": "an embed has no reposts, quotes or views"}
        if tweet.get("note_tweet"):
            missing["text"] = "an embed has only the start of a long post"
        parent = _if_readable(tweet.get("parent"))
        return Found(post=_post(tweet), parents=[parent] if parent else [], missing=missing)

    def _refusal(self, notice: str) -> Failure:
        if re.search(r"age-restricted|adult", notice, re.I):
            return self.restricted("the post is age-limited")
        if re.search(r"limits who|protected", notice, re.I):
            return self.restricted("the post is private")
        reason = notice.removesuffix("Learn more").strip(". ")[:200] or "deleted, private or age-limited"
        return self.gone(f"the post is unavailable ({reason})")


def token(post_id: str) -> str:
    """The token is a number in base 36, as long as JavaScript writes it, without its zeros or its point."""
    value = int(post_id) / 1e15 * math.pi
    digits, fraction, doubt = int(value), value % 1, math.ulp(value) / 2
    while fraction >= doubt:
        digit, fraction = divmod(fraction * 36, 1)
        digits, doubt = digits * 36 + int(digit), doubt * 36
        if (fraction > 0.5 or (fraction == 0.5 and digit % 2)) and fraction + doubt > 1:
            digits += 1
            break
    text = ""
    while digits:
        digits, last = divmod(digits, 36)
        text = _DIGITS[last] + text
    return text.replace("0", "")


class Timeline(XRoute):
    name = "twitter-timeline"
    checked_against = "capture"
    kinds = ("profile",)
    interval = 45.0  # with the burst, this keeps to X's 30 in 15 minutes
    probe = f"{SITE}/NASA"

    def request(self, query: Target) -> Request:
        url = f"https://syndication.twitter.com/srv/timeline-profile/screen-name/{query.id}"
        return get(url, headers=NAVIGATION)

    def parse(self, query: Target, response: Response) -> Found:
        [data] = scripts(parse_html(response.text), "script#__NEXT_DATA__")
        tweets = [dig(each, "content", "tweet") for each in data["props"]["pageProps"]["timeline"]["entries"]]
        own = [each for each in tweets if str(dig(each, "user", "screen_name")).lower() == query.id.lower()]
        if not own:
            raise NotFound("X embeds no posts of that account", "It may be protected, empty or deleted")
        posts = parse_each(own, _entry)
        missing = {"posts": "these are the ones that X embeds, which are not always the newest"}
        if any(may_be_cut(post.text) for post in posts):
            missing["text"] = "long posts may be cut short"
        return Found(profile=_profile(own[0]["user"]), posts=posts, missing=missing)


def _entry(tweet: Json) -> Post:
    if original := _if_readable(tweet.get("retweeted_status")):
        original.reposted_by = tweet["user"]["screen_name"]
    return original or _post(tweet)


def _if_readable(tweet: Any) -> Post | None:
    with suppress(*SHAPE_ERRORS):
        return _post(tweet)
    return None


def _post(tweet: Json) -> Post:
    user = tweet["user"]
    attached = tweet.get("mediaDetails") or dig(tweet, "extended_entities", "media") or []
    links = links_in(tweet.get("entities")) | {each.get("url"): "" for each in attached}
    return Post(
        id=tweet["id_str"],
        url=post_url(user["screen_name"], tweet["id_str"]),
        text=expanded(tweet.get("full_text") or tweet["text"], links),
        timestamp=utc(tweet.get("created_at")),
        author=author(
            user["screen_name"],
            user.get("name"),
            id=user.get("id_str") or "",
            avatar=user.get("profile_image_url_https") or "",
            verified=_verified(user),
        ),
        engagement=Engagement(
            likes=count(tweet.get("favorite_count")),
            replies=count(tweet.get("reply_count", tweet.get("conversation_count"))),
            reposts=count(tweet.get("retweet_count")),
            quotes=count(tweet.get("quote_count")),
        ),
        media=[_media(each) for each in attached],
        quoted=_if_readable(tweet.get("quoted_tweet") or tweet.get("quoted_status")),
        parent_id=tweet.get("in_reply_to_status_id_str") or "",
    )


def _media(item: Json) -> Media:
    picture, alt_text = item.get("media_url_https") or "", item.get("ext_alt_text") or ""
    if item.get("type") == "photo":
        return Media(type="image", url=picture, alt_text=alt_text)
    best = max(dig(item, "video_info", "variants") or [{}], key=lambda each: each.get("bitrate", -1))
    return Media(type="video", url=best.get("url", ""), thumbnail=picture, alt_text=alt_text)


def _verified(user: Json) -> bool | None:
    verified: bool | None = user.get("is_blue_verified") or user.get("verified")
    return verified


def _profile(user: Json) -> Profile:
    return Profile(
        id=user.get("id_str") or "",
        username=user["screen_name"],
        display_name=user.get("name") or "",
        profile_url=f"{SITE}/{user['screen_name']}",
        avatar=user.get("profile_image_url_https") or "",
        verified=_verified(user),
        bio=expanded(user.get("description") or "", links_in(dig(user, "entities", "description"))),
        website=expanded(user.get("url") or "", links_in(dig(user, "entities", "url"))),
        location=user.get("location") or "",
        followers=count(user.get("followers_count")),
        following=count(user.get("friends_count")),
        posts_count=count(user.get("statuses_count")),
        joined_date=utc(user.get("created_at")),
    )


class OEmbed(XRoute):
    name = "twitter-oembed"
    checked_against = "capture"
    kinds = ("post",)
    terms = "Offered only for embedding; its terms forbid other automated access"
    forbids_automation = True

    def request(self, query: Target) -> Request:
        return get("https://publish.x.com/oembed", {"url": query.url, "omit_script": 1})

    def parse(self, query: Target, response: Response) -> Found:
        answer = response.json()
        page = parse_html(answer["html"])
        post = Post(
            id=answer["url"].rpartition("/")[2],
            url=answer["url"],
            text=written(page.css("blockquote > p")[0]),
            author=author(answer["author_url"].rpartition("/")[2], answer.get("author_name")),
        )
        with suppress(ValueError, IndexError):
            day = datetime.strptime(page.css("blockquote > a")[-1].text(), "%B %d, %Y")
            post.timestamp = day.date().isoformat()
        missing = dict.fromkeys(("counts", "replies", "media"), "oEmbed has only the text, author and day")
        if "//t.co/" in post.text:
            missing["links"] = "oEmbed leaves them shortened"
        if may_be_cut(post.text):
            missing["text"] = MAY_BE_CUT
        return Found(post=post, missing=missing)
