"""What a session is given, and what it shares with those who call it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trotline.browser.browser import Browser
from trotline.browsing.waiting import Moment
from trotline.fetch.host import SharedState
from trotline.fetch.sign_in import Ticket
from trotline.fetch.sign_ins import SignIns
from trotline.local.allowed import AllowedFolders
from trotline.workers.pool import Workers


class Using(NamedTuple):
    browser: Browser
    network: SharedState
    workers: Workers
    folders: AllowedFolders
    sign_ins: SignIns


@dataclass
class Record:
    """It outlives the session's actor."""

    owner: str
    next_ref: int = 1
    is_open: bool = False
    lost: str = ""
    """The page was lost for this reason, and no answer has said so yet."""
    calls: int = 0
    tickets: list[Ticket] = field(default_factory=list)
    """The session holds these sign-ins."""

    @property
    def is_living(self) -> bool:
        return self.is_open or bool(self.calls)


@dataclass
class Progress:
    """The caller can read it however the call ends."""

    has_opened: bool = False
    done: int = 0
    has_begun: bool = False
    """The step after those may have sent the page something."""
    began: Moment = field(default_factory=Moment.now)
    paused_at: object = None
    """The session was in this state when the steps stopped for approval."""
