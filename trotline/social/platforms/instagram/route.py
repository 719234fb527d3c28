"""What Instagram's routes share."""

from trotline.failures import Failure, NotFound
from trotline.social.platforms.instagram.urls import post_url
from trotline.social.platforms.meta_sites import MetaRoute

NO_COMMENTS = {"replies": "comments need a login"}


class InstagramRoute(MetaRoute):
    platform = "instagram"
    operator = "Instagram"
    probe = post_url("BsOGulcndj-")

    def unavailable(self) -> Failure:
        """The failure is not final, since one route may be denied what another is given."""
        cause = "Instagram says that it is unavailable: deleted, private, or hidden from visitors"
        return NotFound(cause, "Check the URL")
