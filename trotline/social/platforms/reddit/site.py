"""The pieces of HTML that reddit.com's own scripts load, and its oEmbed. Some networks are refused them."""

import json
import re
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.fetch.messages import Request, Response, get
from trotline.routes.route import parse_each
from trotline.search.markup import attribute, attribute_at, parse_html
from trotline.social.markup import written
from trotline.social.model import Engagement, Found, Media, Post, Target
from trotline.social.platforms.reddit.route import AGE_UNKNOWN, RedditRoute, author
from trotline.social.platforms.reddit.urls import SITE, in_reddits_syntax, order, post_id
from trotline.social.values import count, dig, utc

_PARTIALS = f"{SITE}/svc/shreddit"
# A result that shows a snippet has only the second mark.
_SEARCH_RESULT = '[data-testid=search-sdui-post][data-thingid], [view-events="search/view/post"]'
_NO_RESULTS = '[view-events="search/view/no_results"]'


class Lists(RedditRoute):
    name = "reddit-lists"
    kinds = ("listing", "search")
    interval = 2.0
    probe = f"{SITE}/r/science/"
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        if query.kind == "search":
            return get(f"{_PARTIALS}/search/", {"q": in_reddits_syntax(query.id), "type": "posts"})
        sort, period = order(query)
        fields = {"name": query.id, "t": period and period.upper()}
        return get(f"{_PARTIALS}/community-more-posts/{sort}/", fields)

    def parse(self, query: Target, response: Response) -> Found:
        page = _page(response)
        if query.kind == "search":
            nodes = list({node.mem_id: node for node in page.css(_SEARCH_RESULT)}.values())
            if not nodes and page.css_first(_NO_RESULTS):
                return Found()
            found = _results(nodes)
        else:
            found = self._listing(query, page.css("shreddit-post:not([is-ad])"))
        if not (found.posts or "posts" in found.missing):  # an empty list may be one that is withheld
            raise self.not_understood()
        found.posts = list({post.id: post for post in found.posts}.values())
        return found

    def _listing(self, query: Target, nodes: list[LexborNode]) -> Found:
        shown = [node for node in nodes if not node.attributes.keys() & {"nsfw", "is-nsfw"}]
        if nodes and not shown:
            raise self.restricted("the subreddit's posts are age-limited")
        found = Found(title=f"r/{query.id}", posts=parse_each(shown, _listed))
        if left_out := len(nodes) - len(shown):
            found.missing["posts"] = f"{left_out} that are age-limited are left out"
        return found


class Comments(RedditRoute):
    name = "reddit-comments"
    kinds = ("post",)
    completes = ("replies",)
    checked_against = "documentation"
    interval = 2.0

    @classmethod
    def declines(cls, query: Target) -> str:
        return "" if query.user else "it needs a URL that names the subreddit"

    def request(self, query: Target) -> Request:
        return get(f"{_PARTIALS}/comments/r/{query.user}/t3_{post_id(query)}")

    def parse(self, query: Target, response: Response) -> Found:
        page, name = _page(response), post_id(query)
        nodes = [node for node in page.css("shreddit-comment") if attribute(node, "postid") == f"t3_{name}"]
        if not (replies := parse_each(nodes, _comment)):
            raise self.not_understood()
        ancestors = [name]
        for reply in replies:
            del ancestors[reply.depth :]
            reply.depth, reply.parent_id = len(ancestors), ancestors[-1]
            ancestors.append(reply.id)
        total = count(attribute_at(page, "shreddit-comment-tree-stats", "total-comments"))
        url = f"{SITE}/r/{query.user}/comments/{name}/"
        found = Found(post=Post(id=name, url=url, engagement=Engagement(comments=total)), replies=replies)
        found.missing["parents" if query.detail else "text"] = "only the post's comments could be read"
        if not query.detail:
            found.missing["title"] = "it is not given with the comments"
        if total is None or total > len(replies):
            found.missing["replies"] = "these are not all of them"
        found.missing |= AGE_UNKNOWN
        return self.narrowed(query, found)


class OEmbed(RedditRoute):
    name = "reddit-oembed"
    kinds = ("post",)
    completes = ("title",)
    terms = "Offered only for embedding; its terms forbid other automated access"
    forbids_automation = True
    checked_against = "documentation"

    @classmethod
    def declines(cls, query: Target) -> str:
        return "it does not give a comment's text" if query.detail else ""

    def request(self, query: Target) -> Request:
        # Other clients always name a subreddit, and give r/all where they know none.
        return get(
            f"{SITE}/oembed", {"url": query.url if query.user else f"{SITE}/r/all/comments/{query.id}/"}
        )

    def parse(self, query: Target, response: Response) -> Found:
        answer = response.json()
        embedded = re.search(r"/comments/([a-z0-9]+)", answer.get("html") or "")
        post = Post(
            id=embedded[1] if embedded else query.id,
            url=query.url,
            title=answer["title"],
            author=author(answer.get("author_name")),
        )
        lacking = dict.fromkeys(("text", "replies", "counts"), "oEmbed gives only the title and author")
        return Found(post=post, missing=lacking | AGE_UNKNOWN)


def _page(response: Response) -> LexborHTMLParser:
    """Selectors do not look inside a template, and some comments are in one."""
    return parse_html(re.sub(r"</?template\b[^<>]*>", "", response.text))


def _text(node: LexborNode, name: str) -> str:
    if not re.fullmatch(r"t[13]_[a-z0-9]+", name):
        raise ValueError("not an id")
    return written(node.css_first(f"#{name}-post-rtjson-content"), SITE)


def _score(node: LexborNode) -> int | None:
    """A score, unlike a count, may be negative."""
    text = attribute(node, "score")
    return int(text) if re.fullmatch(r"-?[0-9]{1,9}", text) else None


def _comment(node: LexborNode) -> Post:
    name = attribute(node, "thingid")
    return Post(
        id=name.removeprefix("t1_"),
        text=_text(node, name),
        timestamp=utc(attribute(node, "created")),
        author=author(attribute(node, "author")),
        engagement=Engagement(score=_score(node)),
        depth=max(int(attribute(node, "depth")), 0) + 1,
    )


def _listed(node: LexborNode) -> Post:
    name, url = attribute(node, "id"), urljoin(SITE, attribute(node, "permalink"))
    link = urljoin(url, attribute(node, "content-href"))
    is_image = attribute(node, "post-type") == "image"
    return Post(
        id=name.removeprefix("t3_"),
        url=url,
        title=attribute(node, "post-title"),
        text=_text(node, name),
        link="" if is_image or link == url else link,
        media=[Media(type="image", url=link)] if is_image else [],
        timestamp=utc(attribute(node, "created-timestamp")),
        author=author(attribute(node, "author")),
        engagement=Engagement(score=_score(node), comments=count(attribute(node, "comment-count"))),
    )


def _context(node: LexborNode) -> object:
    """Returns what the page's scripts are told about a search result."""
    try:
        return json.loads(attribute(node, "data-faceplate-tracking-context"))
    except (ValueError, RecursionError):
        return None


def _is_closed(node: LexborNode) -> bool:
    context = _context(node)
    marks = (("post", "nsfw"), ("subreddit", "nsfw"), ("subreddit", "quarantined"))
    return any(dig(context, *mark) for mark in marks)


def _results(nodes: list[LexborNode]) -> Found:
    shown = [node for node in nodes if not _is_closed(node)]
    found = Found(posts=parse_each(shown, _result))
    found.missing["text"] = "the site's search gives one page of titles, without texts"
    if left_out := len(nodes) - len(shown):
        found.missing["posts"] = f"{left_out} that are age-limited or quarantined are left out"
    if any(dig(_context(node), "post", "nsfw") is None for node in shown):
        found.missing |= AGE_UNKNOWN
    return found


def _result(node: LexborNode) -> Post:
    link = max(node.css("a[data-testid^=post-title]"), key=lambda each: len(each.text().strip()))
    numbers = node.css("[data-testid=search-counter-row] faceplate-number")
    score, comments = (
        [count(attribute(each, "number")) for each in numbers] if len(numbers) == 2 else [None] * 2
    )
    context = _context(node)
    return Post(
        id=(attribute(node, "data-thingid") or dig(context, "post", "id")).removeprefix("t3_"),
        author=author(dig(context, "profile", "name")),
        url=urljoin(SITE, attribute(link, "href")),
        title=" ".join(link.text().split()),
        timestamp=utc(
            attribute_at(node, "faceplate-timeago", "ts") or attribute_at(node, "time", "datetime")
        ),
        engagement=Engagement(score=score, comments=comments),
    )
