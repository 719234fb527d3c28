"""Jiro's prompts. Each works whichever tools are listed."""

from typing import Annotated

from msgspec import Meta

from trotline.failures import NotAllowed
from trotline.social.hosts import DOMAINS
from trotline.tools.catalogue import Catalogue
from trotline.tools.declaring import prompt
from trotline_protocol.arguments import Arguments
from trotline_protocol.jsonrpc import encode

Text = Annotated[str, Meta(min_length=1, max_length=2000)]


def call_text(catalogue: Catalogue, tool: str, **arguments: object) -> str:
    """How to call a tool from this client. The user's words stay inside JSON strings."""
    if not catalogue.has_tool(tool):
        raise NotAllowed("this prompt needs a tool that you may not use", "Ask the server's operator")
    if catalogue.lists(tool):
        return f"`{tool}` with {encode(arguments).decode()}"
    return f"`mcp_call` with {encode({'name': tool, 'arguments': arguments}).decode()}"


class Topic(Arguments, frozen=True):
    topic: Annotated[Text, Meta(description="What to look into")]


@prompt(Topic)
def search_and_summarize(arguments: Topic, catalogue: Catalogue) -> str:
    """Search for a topic and summarise what the best pages say."""
    search = call_text(catalogue, "search", q=arguments.topic)
    read = call_text(catalogue, "read_url", url="THE LINK", query=arguments.topic)
    return (
        f"Call {search}. Read the two or three best results by calling {read}. Then summarise what they say, "
        "with a link for each claim, and point out where they disagree."
    )


class Comparison(Arguments, frozen=True):
    query: Annotated[Text, Meta(description="The search to run")]


@prompt(Comparison)
def compare_engines(arguments: Comparison, catalogue: Catalogue) -> str:
    """Compare what several engines find for one query."""
    compare = call_text(catalogue, "compare_engines", query=arguments.query)
    return (
        f"Call {compare}. Say which engine's results fit best, how far they overlap and how quick each was. "
        "Name any engine that could not answer, and why."
    )


class SocialTopic(Topic, frozen=True):
    platforms: Annotated[str, Meta(description="With commas between", examples=list(DOMAINS))] = ""


@prompt(SocialTopic)
def social_research(arguments: SocialTopic, catalogue: Catalogue) -> str:
    """Find out what people say about a topic on social platforms."""
    named = [name.strip() for name in arguments.platforms.split(",") if name.strip()]
    platforms = named or ["reddit", "hackernews", "twitter", "bluesky", "youtube"]
    search = call_text(catalogue, "social_search", query=arguments.topic, platforms=platforms)
    read = call_text(catalogue, "read_url", url="THE LINK", query=arguments.topic)
    return (
        f"Call {search}. Read the liveliest threads by calling {read}. Report the main opinions and how "
        "widely they seem to be held, with quotations and links. Say which platforms could not be searched."
    )


class Competitor(Arguments, frozen=True):
    competitor: Annotated[Text, Meta(description="A company or a product")]


@prompt(Competitor)
def competitor_analysis(arguments: Competitor, catalogue: Catalogue) -> str:
    """Profile a competitor: its offer, its prices, its news and its reputation."""
    name = arguments.competitor
    offer = call_text(catalogue, "search", q=f"{name} products pricing")
    news = call_text(catalogue, "search", q=name, type="news", time_range="month")
    reviews = call_text(catalogue, "search", q=f"{name} reviews")
    read = call_text(catalogue, "read_url", url="THE LINK")
    return (
        f"Profile a competitor. Call {offer}, then {news}, then {reviews}. Read its own pages by calling "
        f"{read}. Report its offer, prices, recent moves, strengths and weaknesses, with a link for each, "
        "and keep its own claims apart from what others say."
    )
