"""Choosing among a video's captions, and reading them."""

import re
from html import unescape
from typing import Any

from trotline.routes.route import parse_each
from trotline.search.markup import attribute, parse_html
from trotline.social.model import Line
from trotline.social.values import dig

Track = dict[str, Any]

_OLD_CODES = {"iw": "he", "in": "id", "ji": "yi", "tl": "fil", "nb": "no"}
_SCRIPTS = {"zh-cn": "zh-hans", "zh-sg": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant"}
_STYLING = re.compile(r"</?(?:[biu]|font)(?: color=[^<>]*)?>")


def in_language(tracks: list[Track], language: str) -> list[Track]:
    """Written captions come before automatic ones, and then the region asked for before others."""
    wanted = _subtags(language)
    same = [track for track in tracks if _subtags(track["languageCode"])[0] == wanted[0]]
    return sorted(same, key=lambda track: (is_automatic(track), _subtags(track["languageCode"]) != wanted))


def in_spoken_language(tracks: list[Track], listing: dict[str, Any]) -> list[Track]:
    """Automatic captions are of what is spoken, though a dubbed video has several."""
    heard = [track for track in tracks if is_automatic(track)]
    default = dig(
        listing, "audioTracks", listing.get("defaultAudioTrackIndex", 0), "defaultCaptionTrackIndex"
    )
    language = (
        heard[0]["languageCode"]
        if len(heard) == 1
        else dig(listing, "captionTracks", default, "languageCode")
    )
    return in_language(tracks, language or "en") or in_language(tracks, tracks[0]["languageCode"])


def is_automatic(track: Track) -> bool:
    return track.get("kind") == "asr"


def label(track: Track) -> str:
    return f"{track['languageCode']}, automatic" if is_automatic(track) else str(track["languageCode"])


def lines(xml: str) -> list[Line]:
    def line(node: Any) -> Line | None:
        start = float(attribute(node, "start")) if node.tag == "text" else int(attribute(node, "t")) / 1000
        text = " ".join(unescape(_STYLING.sub("", node.text())).split())  # it is escaped twice
        return Line(start, text) if text else None

    closed = re.sub(r"<(?:text|p)\b[^<>]*/>", "", xml)  # to an HTML parser, these would stay open
    return parse_each(parse_html(closed).css("text[start], timedtext p[t]"), line)


def _subtags(code: str) -> list[str]:
    code = code.lower().replace("_", "-")
    language, *rest = _SCRIPTS.get(code, code).split("-")
    return [_OLD_CODES.get(language, language), *rest]
