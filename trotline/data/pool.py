"""The workers that run SQL. They do nothing else, so a query that never ends holds up no other work."""

from trotline.data.limits import Limits
from trotline.settings.part import Part
from trotline.workers.pool import Workers
from trotline_actors.ref import Ref

_MOST_SCHEMA_TOKENS = 1000


class SqlSettings(Part, frozen=True):
    sql_timeout: float
    parse_memory_bytes: int
    workers: int

    @property
    def job_seconds(self) -> float:
        """A query stops itself in time, unless it is inside one slow function. Its worker is then killed."""
        return self.sql_timeout + 3


class SqlWorkers(Workers):
    def __init__(self, pool: Ref, settings: SqlSettings) -> None:
        super().__init__(
            pool, settings.workers, settings.job_seconds, "sql_timeout", "the query", "Simplify it"
        )
        self._settings = settings

    def limits(self, max_tokens: int) -> Limits:
        settings, schema_tokens = self._settings, min(max_tokens * 2 // 3, _MOST_SCHEMA_TOKENS)
        return Limits(settings.sql_timeout, settings.parse_memory_bytes // 2, schema_tokens)
