"""Reddit's Atom feeds. It announced their end for November 2026, so they are asked late."""

from xml.etree.ElementTree import Element, ParseError, fromstring

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.markup import attribute, parse_html
from trotline.social.markup import written
from trotline.social.model import Found, Post, Profile, Target
from trotline.social.platforms.reddit.route import AGE_UNKNOWN, DELETED, RedditRoute, author
from trotline.social.platforms.reddit.urls import SITE, in_reddits_syntax, order, post_id
from trotline.social.values import utc


class Feed(RedditRoute):
    name = "reddit-feed"
    kinds = ("post", "profile", "listing", "search")
    interval = 6.0
    terms = "Reddit's terms forbid automated access, and it said that it would close feeds on 2026-11-13"
    forbids_automation = True
    checked_against = "capture"

    def request(self, query: Target) -> Request:
        if query.kind == "search":
            return get(f"{SITE}/search.rss", {"q": in_reddits_syntax(query.id), "limit": query.limit})
        if query.kind == "listing":
            sort, period = order(query)
            return get(f"{SITE}/r/{query.id}/{sort}/.rss", {"t": period, "limit": query.limit})
        return get(f"{query.url.rstrip('/')}/.rss")

    def parse(self, query: Target, response: Response) -> Found:
        posts = parse_each(self._entries(response), _entry)
        found = Found(missing={"counts": "the feed has none"} | AGE_UNKNOWN)
        if query.kind != "post":
            found.posts = posts
            found.title = f"r/{query.id}" if query.kind == "listing" else ""
            if query.kind == "profile":
                found.profile = Profile(username=query.id, profile_url=f"{SITE}/user/{query.id}/")
            return found
        found.post, *found.replies = posts
        if found.post.id != post_id(query):
            raise self.not_understood()
        if found.post.text in DELETED and not query.detail:
            raise self.gone("the post has been deleted or removed")
        for reply in found.replies:
            reply.depth, reply.url = 1, ""
        found.missing["replies"] = "there may be more"
        found.missing["nesting"] = "the feed does not say which reply answers which"
        return self.narrowed(query, found)

    def _entries(self, response: Response) -> list[Element]:
        try:
            feed = fromstring(response.body)
        except ParseError:
            raise self.not_understood() from None
        if not feed.tag.endswith("}feed"):
            raise self.not_understood()
        return feed.findall("{*}entry")


def _entry(entry: Element) -> Post | None:
    kind, name = entry.findtext("{*}id", "").split("_")
    if kind not in ("t1", "t3"):
        return None
    content, url = parse_html(entry.findtext("{*}content", "")), entry.findall("{*}link")[0].attrib["href"]
    shared = [attribute(link, "href") for link in content.css("span > a") if link.text() == "[link]"]
    return Post(
        id=name,
        url=url,
        title=entry.findtext("{*}title", "") if kind == "t3" else "",
        text=written(content.css_first("div.md"), SITE),
        link=shared[-1] if shared and shared[-1] != url else "",
        timestamp=utc(entry.findtext("{*}published") or entry.findtext("{*}updated")),
        author=author(entry.findtext("{*}author/{*}name", "").removeprefix("/u/")),
    )
