"""A route is one way of asking one service. It builds requests and parses responses, and does no I/O."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Generic, Literal, TypeVar

from trotline.failures import Blocked, Failure, HttpError, LayoutChanged, NeedsKey, Unavailable
from trotline.fetch.messages import Request, Response

Query = TypeVar("Query")
Answer = TypeVar("Answer")
Item = TypeVar("Item")
Parsed = TypeVar("Parsed")

RATE_LIMIT_COOLDOWN = 0.0
"""No time was named, so the cooldown depends on how many refusals have come in a row."""
BACKOFF = (2.0, 60.0, 120.0, 240.0)
"""Most rate limits count by the second or by the minute, so steps in between would only be refused."""
FORBIDDEN_COOLDOWN = 180.0
CHALLENGE_COOLDOWN = 3600.0
QUOTA_COOLDOWN = 3600.0

SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)
"""What reading a response of an unexpected shape raises. msgspec's errors are `ValueError`s."""


class Refused(Blocked):
    """The service turned us away, so the route rests for `rest` seconds."""

    def __init__(self, cause: str, next_step: str = "", rest: float = FORBIDDEN_COOLDOWN) -> None:
        super().__init__(cause, next_step)
        self.rest = rest


class KeyRejected(Refused):
    kind = NeedsKey.kind


class Junk(Blocked):
    """A well-formed answer to some other question, which is how some services treat suspected robots."""


class Declined(Unavailable):
    """The route cannot serve this query, which says nothing of its health."""


@dataclass(frozen=True)
class FollowUp(Generic[Answer]):
    """One more request is needed. `then` is a method of the route, or a `functools.partial` of one."""

    request: Request
    then: Callable[[Response], "Answer | FollowUp[Answer]"]
    otherwise: Callable[[Failure], Answer] | None = None
    """Gives the answer if this request fails, where one can do without it."""


@dataclass(frozen=True)
class Route(Generic[Query, Answer]):
    """Subclass this. `request` runs in the server; `check` and `parse` run in a worker process."""

    name: ClassVar[str]
    """How results, settings and errors name the route: `service`, or `service-detail`."""
    operator: ClassVar[str]
    """Who receives the requests."""
    answer_type: ClassVar[type]
    needs: ClassVar[tuple[str, ...]] = ()
    """Variables that must all be set for the route to be used. `A|B` means either."""
    accepts: ClassVar[tuple[str, ...]] = ()
    """Variables that it uses when they are set."""
    interval: ClassVar[float] = 1.0
    """Seconds between requests, once `burst` of them have gone at once."""
    burst: ClassVar[int] = 3
    backoff: ClassVar[tuple[float, ...]] = BACKOFF
    """Seconds of cooldown after each rate limit in a row that names no time."""
    needs_browser: ClassVar[bool] = False
    """Its pages are built by scripts, so each request's URL is rendered in the user's browser."""
    terms: ClassVar[str] = ""
    """What the service says of automated use."""
    forbids_automation: ClassVar[bool | None] = None
    """Whether the service's terms or robots.txt forbid what the route does. None means not declared."""
    checked_against: ClassVar[Literal["capture", "documentation", "neither"]] = "neither"

    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The values of `needs` and `accepts`, each under its first name."""
    token: str = field(default="", repr=False)
    """What `read_login` gave."""

    @classmethod
    def other_names(cls) -> tuple[str, ...]:
        """What else turns it off."""
        return ()

    @classmethod
    def declines(cls, query: Query) -> str:
        """Why it cannot serve this query, if it cannot. Then nothing is sent."""
        return ""

    def login(self) -> Request | None:
        """The request that trades the keys for a token, where the service wants one. It is sent when due."""
        return None

    def read_login(self, response: Response) -> tuple[str, float]:
        """The token, and the seconds that it lasts. This reads an OAuth 2 answer."""
        answer = response.json()
        return answer["access_token"], float(answer.get("expires_in", 3600))

    def request(self, query: Query) -> Request:
        raise NotImplementedError

    def parse(self, query: Query, response: Response) -> Answer | FollowUp[Answer]:
        """Raise `Refused` for a challenge. A missing key may simply raise: the layout has changed."""
        raise NotImplementedError

    def pause_after(self, answer: Answer) -> float:
        """Seconds of cooldown that the service asked for, though it answered."""
        return 0

    def as_partial(self, answer: Answer) -> Answer:
        """The answer, marked as read from a page that the browser had not finished building."""
        return answer

    def check(self, response: Response) -> None:
        """Raise unless the status is one that `parse` should see."""
        status, wait = response.status, response.retry_after()
        answered = f"{self.operator} answered HTTP {status}"
        if status in (401, 403) and self.secrets:
            raise KeyRejected(
                f"{answered} to the key", f"Check {' and '.join(self.variables)}", QUOTA_COOLDOWN
            )
        if status == 402:
            raise Refused(f"{answered}: the quota is used up", rest=wait or QUOTA_COOLDOWN)
        if status == 429 or (status == 503 and wait):
            raise Refused(f"{answered}: too many requests", rest=wait or RATE_LIMIT_COOLDOWN)
        if status in (401, 403, 451, 999):
            raise Refused(answered, rest=wait or FORBIDDEN_COOLDOWN)
        if not 200 <= status < 300:
            raise HttpError(answered, "Try again later")

    @property
    def secrets(self) -> list[str]:
        values = [value for name, value in self.variables.items() if not name.endswith("_URL")]
        return [*values, self.token] if self.token else values

    def challenge(self) -> Refused:
        return Refused(f"{self.operator} answered with a challenge meant for people", rest=CHALLENGE_COOLDOWN)

    def not_understood(self) -> LayoutChanged:
        return LayoutChanged(f"{self.operator} answered in a layout that we do not understand")


def parse_each(items: Iterable[Item], parse_one: Callable[[Item], Parsed | None]) -> list[Parsed]:
    """One odd item never loses the rest, but if all are odd the layout has changed. None skips an item."""
    parsed, last_error = [], None
    for item in items:
        try:
            if (one := parse_one(item)) is not None:
                parsed.append(one)
        except SHAPE_ERRORS as error:
            last_error = error
    if last_error and not parsed:
        raise last_error
    return parsed
