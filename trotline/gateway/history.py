"""What a person needs in order to see why a server failed. It outlives crashes, restarts and edits."""

import time

from trotline.gateway.links import Stderr

_KEPT_STARTS = 3


class History:
    def __init__(self) -> None:
        self.error, self.failed_at = "", 0.0
        self.starts: tuple[Stderr, ...] = ()
        """These are the latest start, and the last ones before it that wrote anything."""

    def note_start(self, stderr: Stderr) -> None:
        self.starts = (*(each for each in self.starts if not each.is_empty), stderr)[-_KEPT_STARTS:]

    def note_failure(self, error: str) -> None:
        self.error, self.failed_at = error, time.time()
