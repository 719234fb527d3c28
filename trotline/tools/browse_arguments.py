"""The arguments of `browse`."""

from typing import Annotated, Literal

from msgspec import Meta

from trotline.browsing.steps import Step
from trotline.tools.read_arguments import MaxTokens
from trotline_protocol.arguments import UNLISTED, Arguments


class BrowseArguments(Arguments, frozen=True, kw_only=True):
    url: str = ""
    steps: Annotated[tuple[Step, ...], Meta(max_length=200)] = ()
    view: Annotated[Literal["auto", "page", "image"], Meta(description="auto gives what steps changed")] = (
        "auto"
    )
    query: Annotated[str, Meta(max_length=1000)] = ""
    session: Annotated[str, Meta(max_length=200)] = ""
    max_tokens: MaxTokens | None = None
    cursor: str = ""
    timeout: Annotated[Annotated[float, Meta(ge=1, le=180)] | None, Meta(description="Seconds"), UNLISTED] = (
        None
    )
