"""The kinds of failure in the public contract. Each reads `KIND: cause. Next step.`"""

from trotline_actors.failure import Busy, Failure, Timeout, Unavailable
from trotline_protocol.arguments import InvalidArgument

__all__ = [
    "KINDS",
    "Blocked",
    "Busy",
    "Failure",
    "HttpError",
    "InvalidArgument",
    "LayoutChanged",
    "NeedsBrowser",
    "NeedsKey",
    "NotAllowed",
    "NotFound",
    "RefusedAddress",
    "Timeout",
    "TooLarge",
    "Unavailable",
    "UnsupportedType",
]


class RefusedAddress(Failure):
    kind = "refused_address"


class NotFound(Failure):
    kind = "not_found"


class HttpError(Failure):
    kind = "http_error"


class Blocked(Failure):
    """The site answered with a refusal, a challenge or a login wall."""

    kind = "blocked"


class LoginWall(Blocked):
    """The site asks for a login instead of giving the page."""


class Forbidden(Blocked):
    """The site refuses without saying why. It may want a login."""


class LayoutChanged(Failure):
    """The service answered in a form that we do not understand."""

    kind = "layout_changed"


class NeedsBrowser(Failure):
    kind = "needs_browser"


class NeedsKey(Failure):
    kind = "needs_key"


class UnsupportedType(Failure):
    kind = "unsupported_type"


class NoText(UnsupportedType):
    """A web page has none, but may have something to see."""


class NoDocument(UnsupportedType):
    """The content is empty, or of a kind that no reader takes."""


class TooLarge(Failure):
    kind = "too_large"


class NotAllowed(Failure):
    kind = "not_allowed"


KINDS = {kind.kind: kind for kind in Failure.__subclasses__()}
