"""What the routes of JSON APIs share: reading an error, since vendors disagree on what each status means."""

from collections.abc import Iterator
from typing import ClassVar

import msgspec

from trotline.failures import HttpError
from trotline.fetch.messages import Response
from trotline.fetch.redaction import without_secrets
from trotline.routes.route import QUOTA_COOLDOWN, RATE_LIMIT_COOLDOWN, KeyRejected, Refused
from trotline.search.model import SearchRoute

_ERROR_FIELDS = ("error", "errors", "code", "tag", "reason", "message", "detail", "error_description")


class ApiRoute(SearchRoute):
    """The three lists hold words, in lower case, by which the service's errors are known."""

    bad_key: ClassVar[tuple[str, ...]] = ()
    too_fast: ClassVar[tuple[str, ...]] = ()
    used_up: ClassVar[tuple[str, ...]] = ()

    def check(self, response: Response) -> None:
        if 200 <= response.status < 300:
            return
        said, wait = self.complaint(response), response.retry_after()
        words = said.lower()
        if any(sign in words for sign in self.bad_key):
            raise self.key_rejected(said)
        if any(sign in words for sign in self.too_fast):
            raise self.throttled(wait)
        if response.status == 402 or any(sign in words for sign in self.used_up):
            raise self.out_of_quota(wait)
        if said and response.status in (400, 422):
            raise HttpError(f"{self.operator} did not accept the search: {said[:160]}")
        super().check(response)

    def complaint(self, response: Response) -> str:
        """Returns the words of an error. Keys are removed first, since shortening could leave half of one."""
        try:
            said = " ".join(dict.fromkeys(_error_texts(response.json())))
        except msgspec.DecodeError:
            return ""
        return " ".join(without_secrets(said, self.secrets).split())

    def key_rejected(self, said: str) -> KeyRejected:
        cause = f"{self.operator} rejected the key: {said[:160]}"
        return KeyRejected(cause, f"Check {' and '.join(self.variables)}", QUOTA_COOLDOWN)

    def throttled(self, wait: float | None = None) -> Refused:
        return Refused(f"{self.operator} answered: too many requests", rest=wait or RATE_LIMIT_COOLDOWN)

    def out_of_quota(self, wait: float | None = None) -> Refused:
        next_step = "Wait for it to renew, or raise it" if self.secrets else "Wait for it to renew"
        return Refused(f"the quota at {self.operator} is used up", next_step, wait or QUOTA_COOLDOWN)


def _error_texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _error_texts(item)
    elif isinstance(value, dict):
        yield from _error_texts([value.get(name) for name in _ERROR_FIELDS])
