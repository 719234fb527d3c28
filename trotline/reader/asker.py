"""Puts SQL, a JSONPath, a JSON Pointer or a query to a page's data. An answer is a page of its own."""

import dataclasses
from typing import Literal

from msgspec import Raw

from trotline import __version__
from trotline.cache.cache import Cache, Namespace
from trotline.data.pool import SqlWorkers
from trotline.data.statement import named_extras
from trotline.document.leaves import Position
from trotline.failures import InvalidArgument
from trotline.imports import preload
from trotline.reader.page import Page
from trotline.reader.question import Exported, Question
from trotline.reader.reading import WHOLE, Reading
from trotline.workers.pool import Workers

_DATABASES = Namespace("database", Raw, version=1)
_JOBS = "trotline.reader.answer_jobs"


def question_in(reading: Reading) -> Question:
    """A query belongs to it only on JSON. On anything else it finds passages."""
    page, question = reading.page, reading.question
    if page.answered:
        return Question()
    is_searched = page.form in ("json", "jsonl") or question.jsonpath or (question.pointer and page.has_data)
    query = reading.query if is_searched and not (question.sql or reading.matches) else ""
    return Question(question.sql, question.jsonpath, question.pointer if page.has_data else "", query)


def continued(reading: Reading) -> Reading:
    """A caller often repeats its question beside the cursor of the answer."""
    answered, question = reading.page.answered, reading.question
    if answered and (question.sql or question.jsonpath) and question.checksum != answered.checksum:
        raise InvalidArgument(
            "that cursor continues the answer to another question", "Pass url and no cursor"
        )
    return dataclasses.replace(reading, query="") if reading.page.form == "values" else reading


@dataclasses.dataclass(frozen=True)
class Asker:
    workers: Workers
    sql: SqlWorkers
    cache: Cache
    lifetime: float
    """A database is kept this long for further questions. It is keyed by its text, and so is never stale."""

    async def answered(self, reading: Reading, question: Question, max_tokens: int) -> Reading:
        await preload(_JOBS)
        from trotline.reader import answer_jobs

        page = reading.page.without_original()
        if question.sql:
            prepared, limits = await self._prepared(page, question), self.sql.limits(max_tokens)
            page = await self.sql.run(
                answer_jobs.answer_page, prepared, question, limits, page.without_document()
            )
        else:
            page = await self.workers.run(answer_jobs.selection_page, page, question)
        unused = ("The question is put to the whole document, so its #fragment was ignored.",)
        reading = dataclasses.replace(
            reading,
            page=page,
            query="" if question.query else reading.query,
            fragment="",
            matches=None,
            warnings=reading.warnings + unused * bool(reading.fragment),
        )
        # Only the cursor of a local file, whose answer is made again, counts within the answer.
        return (
            reading
            if reading.snapshot
            else dataclasses.replace(reading, start=Position(), end=None, resumed=False)
        )

    async def exported(self, reading: Reading, question: Question, form: Literal["json", "csv"]) -> Exported:
        await preload(_JOBS)
        from trotline.reader import answer_jobs

        page = reading.page.without_original()
        if question.sql:
            prepared, limits = await self._prepared(page, question), self.sql.limits(WHOLE)
            exported = await self.sql.run(answer_jobs.export_rows, prepared, question, limits, form)
        else:
            exported = await self.workers.run(answer_jobs.export_value, page, question)
        return Exported(exported.text, [*page.summary.warnings, *reading.warnings, *exported.notes])

    async def _prepared(self, page: Page, question: Question) -> Raw:
        from trotline.reader import answer_jobs

        identity = (page.id, question.jsonpath, question.pointer, named_extras(question.sql), __version__)
        if self.lifetime and (kept := await self.cache.get(_DATABASES, identity)):
            return kept.value
        prepared = await self.workers.run(answer_jobs.prepare, page, question)
        if self.lifetime:
            private = not page.may_store
            await self.cache.put(
                _DATABASES, identity, prepared, fresh_for=self.lifetime, private=private, local=True
            )
        return prepared
