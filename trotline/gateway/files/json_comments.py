"""JSON with comments becomes plain JSON here. Spaces replace what goes, so every position stays the same."""

import re

STRING = r'"(?:[^"\\\n]|\\.)*"'
COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"


def without_comments(text: str) -> str:
    return _blanked(COMMENT, text)


def as_plain_json(text: str) -> str:
    """The result has no comments and no trailing commas."""
    return _blanked(r",(?=\s*[\]}])", without_comments(text))


def _blanked(pattern: str, text: str) -> str:
    """Strings are matched first, so that nothing inside one is touched."""
    return re.sub(f"({STRING})|{pattern}", lambda found: found[1] or re.sub(".", " ", found[0]), text)
