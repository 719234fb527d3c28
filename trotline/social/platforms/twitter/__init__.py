"""X, formerly Twitter: posts with a few replies, and profiles."""

from trotline.social.platforms.twitter.api import RecentSearch
from trotline.social.platforms.twitter.embeds import OEmbed, Syndication, Timeline
from trotline.social.platforms.twitter.fxtwitter import FxStatus, FxTwitter
from trotline.social.platforms.twitter.page import XPage
from trotline.social.platforms.twitter.urls import recognise
from trotline.social.route import Platform

PLATFORM = Platform(
    title="X",
    recognise=recognise,
    routes=(Syndication, Timeline, XPage, FxTwitter, FxStatus, OEmbed, RecentSearch),
    short_links=r"t\.co/\w",
    readable="Posts with a few replies, and profiles with some posts; search needs X_BEARER_TOKEN (paid)",
    unreadable="Whole conversations, lists, and protected or age-limited posts",
    terms="Its terms forbid automated access except by its API",
)
