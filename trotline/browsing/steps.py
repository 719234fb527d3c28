"""The steps that a caller may ask for, checked before any of them runs. Pure."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from trotline.browsing.keys import chord_of
from trotline.failures import InvalidArgument

Action = Literal[
    "click", "double_click", "right_click", "hover", "check", "uncheck", "type", "select", "press", "drag",
    "upload", "scroll", "wait", "accept", "dismiss", "back", "reload", "tab", "close",
]  # fmt: skip
DIRECTIONS = ("up", "down", "left", "right", "top", "bottom")
ONLY_LOOKING = ("wait", "tab", "close")
"""These send a page nothing."""
_NEED_ON = (
    "click",
    "double_click",
    "right_click",
    "hover",
    "check",
    "uncheck",
    "type",
    "select",
    "drag",
    "upload",
)
_NEED_TEXT = {
    "type": "the new value",
    "select": "the option's label",
    "press": "a key",
    "drag": "the ref or name of where it goes",
    "upload": "a file's path",
    "wait": "the words to wait for",
    "tab": "its number",
}


class Step(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    do: Action
    on: Annotated[str | int | None, Meta(description="A ref such as e7, or a name")] = None
    text: Annotated[
        str | int | float | None, Meta(description="Value, option, key, target, path or words")
    ] = None

    @property
    def target(self) -> str:
        return "" if self.on is None else str(self.on).strip()

    @property
    def words(self) -> str:
        return "" if self.text is None else str(self.text)

    def __str__(self) -> str:
        """It leaves out what is typed, which may be a password."""
        return f"{self.do} {self.target[:60] or self.words[:60] * (self.do != 'accept')}".strip()

    def check(self) -> None:
        if self.do in _NEED_ON and not self.target:
            raise InvalidArgument(f"{self.do} needs on", "Give a control's ref or name")
        may_be_empty = self.do in ("type", "select")
        if self.do in _NEED_TEXT and (self.text is None or not (self.words or may_be_empty)):
            raise InvalidArgument(f"{self.do} needs text", f"Give {_NEED_TEXT[self.do]}")
        if self.do == "scroll" and (self.words.lower() or "down") not in DIRECTIONS:
            raise InvalidArgument(
                f"scroll cannot go {self.words[:40]!r}", f"Give one of {', '.join(DIRECTIONS)}"
            )
        if self.do == "press":
            chord_of(self.words)
