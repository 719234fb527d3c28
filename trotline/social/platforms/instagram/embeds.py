"""What Instagram gives to sites that embed a post."""

import re

from trotline.fetch.messages import Request, Response, get
from trotline.search.markup import attribute_at, text_at
from trotline.social.markup import written
from trotline.social.model import Found, Media, Post, Target
from trotline.social.platforms.instagram.route import NO_COMMENTS, InstagramRoute
from trotline.social.platforms.instagram.urls import SITE
from trotline.social.platforms.meta_sites import SHORTCODE, MetaPage, account
from trotline.social.route import NAVIGATION


class Embed(InstagramRoute):
    name = "instagram-embed"
    kinds = ("post",)
    completes = ("text",)
    checked_against = "documentation"

    def request(self, query: Target) -> Request:
        return get(f"{query.url}embed/captioned/", headers=NAVIGATION)

    def parse(self, query: Target, response: Response) -> Found:
        page = MetaPage(response)
        html = page.html
        if html.css_first(".EmbedIsBroken"):
            raise self.unavailable()
        if not (user := text_at(html, ".CaptionUsername") or text_at(html, ".UsernameText")):
            raise self.refusal(page) or self.not_understood()
        for selector in (".CaptionUsername", ".CaptionComments"):
            if node := html.css_first(selector):
                node.decompose()
        picture = attribute_at(html, ".EmbeddedMediaImage", "src")
        post = Post(
            id=_linked_code(attribute_at(html, "a.EmbeddedMedia", "href")) or query.id,
            url=query.url,
            text=written(html.css_first(".Caption"), SITE),
            author=account({"username": user}, SITE),
            media=[Media(type="image", url=picture)] if picture else [],
        )
        absent = ("timestamp", "counts", "media") + (() if post.text else ("text",))
        why = "the embed has a caption and one picture at most"
        return Found(post=post, missing=NO_COMMENTS | dict.fromkeys(absent, why))


def _linked_code(text: str) -> str:
    found = re.search(rf"instagram\.com/(?:p|reel|tv)/({SHORTCODE})", text)
    return found[1] if found else ""
