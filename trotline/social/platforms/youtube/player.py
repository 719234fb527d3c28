"""A video without a key: from the player's API, or only its title from oEmbed."""

import json
import re
from contextlib import suppress
from functools import partial
from typing import Any

from trotline.failures import Failure, HttpError, InvalidArgument
from trotline.fetch.messages import Request, Response, get, post_json
from trotline.routes.route import CHALLENGE_COOLDOWN, FollowUp, Refused
from trotline.social.model import Author, Engagement, Found, Post, Target
from trotline.social.platforms.youtube import captions
from trotline.social.platforms.youtube.route import YouTubeRoute, channel
from trotline.social.platforms.youtube.urls import SITE, video_url
from trotline.social.values import count, dig, having, utc

_CLIENTS = {
    "ANDROID": {"clientVersion": "20.10.38"},
    "VISIONOS": {
        "clientVersion": "1.02",
        "deviceMake": "Apple",
        "deviceModel": "RealityDevice17,1",
        "osName": "visionOS",
        "osVersion": "26.5.23O471",
    },
}
_NEEDS_KEY = "only the Data API (YOUTUBE_API_KEY) gives"
_OTHER_CLIENT = "Set YOUTUBE_CLIENT to another client"


Client = dict[str, Any]


class _ClientRefused(HttpError):
    """Another client may be served. A bot check or a rate limit is never this."""


class Player(YouTubeRoute):
    name = "youtube-player"
    kinds = ("post",)
    accepts = ("YOUTUBE_CLIENT",)
    completes = ("transcript",)
    burst = 10
    checked_against = "capture"

    @property
    def secrets(self) -> list[str]:
        return []

    def request(self, query: Target) -> Request:
        return _ask(query, self._first_client())

    def _first_client(self) -> Client:
        return _client(self.variables.get("YOUTUBE_CLIENT", "").strip() or "ANDROID")

    def check(self, response: Response) -> None:
        about_the_client = 403 if "/api/timedtext" in response.url else 400
        if response.status != about_the_client:
            super().check(response)

    def parse(self, query: Target, response: Response) -> Found | FollowUp[Found]:
        first = self._first_client()["clientName"]
        spare = _ask(query, _client(next(name for name in _CLIENTS if name != first)))
        try:
            return self._read(query, spare, response)
        except _ClientRefused:
            return FollowUp(spare, partial(self._read, query, None))

    def _read(self, query: Target, spare: Request | None, response: Response) -> Found | FollowUp[Found]:
        """`spare` asks as the second client, unless this answer is already to that."""
        if response.status == 400:
            raise _ClientRefused("YouTube accepted neither of the player's clients", _OTHER_CLIENT)
        answer = response.json()
        state = answer["playabilityStatus"]
        if state["status"] != "OK" and (refusal := self._refusal(state, "videoDetails" in answer)):
            raise refusal
        found = _video(answer)
        listing = dig(answer, "captions", "playerCaptionsTracklistRenderer") or {}
        tracks = [t for t in listing.get("captionTracks", ()) if dig(t, "languageCode") and dig(t, "baseUrl")]
        if not tracks or not self.is_what_was_asked(query, found):
            found.missing["transcript"] = state.get("reason") or "the video has no captions"
            is_unplayable = state["status"] in ("UNPLAYABLE", "ERROR")
            return self._with_spare(query, spare, found) if is_unplayable else found
        if not (choices := captions.in_language(tracks, query.language)):
            choices = captions.in_spoken_language(tracks, listing)
            if query.language:
                others = ", ".join(dict.fromkeys(track["languageCode"] for track in tracks))
                found.missing["transcript"] = f"there are no captions in {query.language}, only in {others}"
        for track in choices:
            url = re.sub(r"&fmt=\w+", "", re.sub(r"^/(?=api/)", f"{SITE}/", track["baseUrl"]))
            if re.match(r"https://(?:\w+\.)?youtube\.com/", url) and not re.search(r"[?&]exp=[^&]*xpe", url):
                then = partial(self._transcript, query, spare, found, captions.label(track))
                return FollowUp(get(url), then, partial(_without_transcript, found))
        withheld = HttpError("YouTube withholds the captions from this YOUTUBE_CLIENT")
        return self._with_spare(query, spare, _without_transcript(found, withheld))

    def _transcript(
        self, query: Target, spare: Request | None, found: Found, language: str, response: Response
    ) -> Found | FollowUp[Found]:
        found.transcript = captions.lines(response.text) if response.status != 403 else []
        if not found.transcript:
            withheld = HttpError("YouTube lists captions, but did not send their text")
            return self._with_spare(query, spare, _without_transcript(found, withheld))
        found.transcript_language = language
        return found

    def _with_spare(self, query: Target, spare: Request | None, found: Found) -> Found | FollowUp[Found]:
        """The video is known but its captions are not. If the second client fails, `found` stands."""
        if not spare:
            return found
        return FollowUp(spare, partial(self._read, query, None), partial(_unchanged, found))

    def _refusal(self, state: dict[str, Any], described: bool) -> Failure | None:
        """Returns None for a video that is described but not playing, such as a stream yet to start."""
        status, reason = state["status"], str(state.get("reason") or "")[:200].rstrip(".")
        shown = (
            part[key] for key in ("text", "simpleText") for part in having(state.get("errorScreen"), key)
        )
        said = " ".join(
            [reason, *state.get("messages", ()), *(s for s in shown if isinstance(s, str))]
        ).lower()
        if "not a bot" in said or "captcha" in said:
            next_step = "Try later or from another network, or set YOUTUBE_API_KEY"
            return Refused("YouTube answered with a bot check", next_step, CHALLENGE_COOLDOWN)
        if "try again later" in said:
            return Refused("YouTube answered: too many requests")
        if status.startswith(("AGE_", "CONTENT_CHECK")) or re.search(r"\bage\b|inappropriate", said):
            return self.restricted("the video is age-limited")
        if re.search(r"private|members|requires payment", said):
            return self.restricted(
                "the video is private" if "private" in said else "the video must be paid for"
            )
        if status == "LOGIN_REQUIRED":
            return self.login_wall()
        if status == "ERROR" and not re.search(r"supported|this app", said):
            return self.gone(f"the video is unavailable or deleted ({reason or 'no reason given'})")
        return (
            None
            if described
            else _ClientRefused(f"YouTube would not play it: {reason or status}", _OTHER_CLIENT)
        )


def _ask(query: Target, client: Client) -> Request:
    # Refusals are told apart by their words, so those must be in English.
    body = {"context": {"client": client | {"hl": "en"}}, "videoId": query.id}
    return post_json(f"{SITE}/youtubei/v1/player", body, query={"prettyPrint": "false"})


def _unchanged(found: Found, _: Failure) -> Found:
    return found


def _client(setting: str) -> Client:
    name, _, version = (part.strip() for part in setting.upper().partition("/"))
    if name in _CLIENTS or (re.fullmatch(r"\w+", name) and version):
        return {"clientName": name} | _CLIENTS.get(name, {}) | ({"clientVersion": version} if version else {})
    with suppress(ValueError):
        if dig(client := json.loads(setting), "clientName"):
            return dict(client)
    forms = f"Give {', '.join(_CLIENTS)}, NAME/VERSION, or the client as a JSON object"
    raise InvalidArgument("YOUTUBE_CLIENT names no client", forms)


def _video(answer: dict[str, Any]) -> Found:
    video = answer["videoDetails"]
    published = dig(answer, "microformat", "playerMicroformatRenderer", "publishDate") or ""
    post = Post(
        id=video["videoId"],
        url=video_url(video["videoId"]),
        title=video["title"],
        text=video.get("shortDescription") or "",
        timestamp=utc(published) if "T" in published else published,
        author=channel(video.get("author"), video.get("channelId")),
        engagement=Engagement(views=count(video.get("viewCount"))),
        duration_seconds=count(video.get("lengthSeconds")) or None,
    )
    missing = {"replies": f"{_NEEDS_KEY} comments", "counts": f"{_NEEDS_KEY} likes"}
    return Found(post=post, missing=missing | ({} if post.timestamp else {"timestamp": f"{_NEEDS_KEY} it"}))


def _without_transcript(found: Found, failure: Failure) -> Found:
    found.missing["transcript"] = "; ".join(filter(None, (found.missing.get("transcript"), failure.cause)))
    return found


class OEmbed(YouTubeRoute):
    name = "youtube-oembed"
    kinds = ("post",)
    burst = 10
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        return get(f"{SITE}/oembed", {"format": "json", "url": query.url})

    def check(self, response: Response) -> None:
        if response.status in (401, 403):  # this one video is private, or may not be embedded
            raise self.login_wall()
        super().check(response)

    def parse(self, query: Target, response: Response) -> Found:
        answer = response.json()
        embedded = re.search(r"/embed/([\w-]{11})", answer.get("html") or "")
        url = answer.get("author_url") or ""
        author = Author(username=url.partition("/@")[2], display_name=answer["author_name"], profile_url=url)
        post = Post(
            id=embedded[1] if embedded else query.id, url=query.url, title=answer["title"], author=author
        )
        missing = dict.fromkeys(
            ("text", "timestamp", "counts", "replies"), "oEmbed has only the title and channel"
        )
        why = "YouTube's player refused or did not answer; `trotline doctor` says why"
        return Found(post=post, missing={"transcript": why} | missing)
