"""The failure that a person can put right by logging in. It is apart, so that catching it imports little."""

from trotline.failures import NeedsKey

LOGIN_TOOL = "mcp_login"


class NeedsLogin(NeedsKey):
    """A login is all that it takes."""

    server = ""
    wants_scope = False
    may_have_run = False
    """The server had already taken the call, and refused only to go on with it."""
