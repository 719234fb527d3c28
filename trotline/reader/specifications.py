"""Fetches what it takes to read a page from the specification that it displays."""

from typing import NamedTuple

from msgspec.structs import replace

from trotline.extract.document import Options
from trotline.failures import Failure, UnsupportedType
from trotline.fetch import freshness
from trotline.fetch.fetcher import Fetcher
from trotline.fetch.messages import Response
from trotline.fetch.statuses import status_failure
from trotline.reader.api_pages import as_displayed, next_step
from trotline.reader.frames import spare_seconds
from trotline.reader.page import Page
from trotline.reader.parser import Parser
from trotline.reader.source import Source
from trotline.workers.pool import Workers
from trotline_actors.progress import report_progress
from trotline_actors.tasks import time_limit

_ACCEPT = ("Accept", "application/json,application/yaml;q=0.9,*/*;q=0.8")
_TEXT = {"content-type": "text/plain; charset=utf-8"}


class Displayed(NamedTuple):
    page: Page | None
    others: tuple[Response, ...]
    """The page's text depends on these too."""
    warning: str = ""
    """Without a page, this goes with whatever the page itself gives."""
    has_failed: bool = False


class Specifications(NamedTuple):
    fetcher: Fetcher
    workers: Workers
    parser: Parser

    async def displayed_by(self, source: Source, response: Response, *, fresh: bool) -> Displayed:
        """The steps end, since each needs another of the few files that a page can name."""
        fetched, files, address = list[Response](), dict[str, Response](), ""
        self.workers.expect(response.body)
        try:
            while (step := await self.workers.run(next_step, response, files)).needs:
                address = step.needs
                fetched.append(files.setdefault(address, await self._fetch(source, address, fresh)))
            if not step.offers:
                return Displayed(None, tuple(fetched), step.warning)
            if address := step.offers[0].address:
                fetched.append(await self._fetch(source, address, fresh))
            file = (
                fetched[-1]
                if address
                else replace(response, body=step.held, headers=response.headers | _TEXT)
            )
            specification = await self.parser.page(file, Options())
            if specification.form != "openapi":
                raise UnsupportedType("it is not OpenAPI 3 or Swagger 2.0")
            page = await self.workers.run(as_displayed, specification, replace(step, held=b""), response.url)
        except Failure as failure:
            where = f"{address}: " if address else ""
            warning = f"The page's API specification could not be read ({where}{failure.cause.rstrip('.')})."
            return Displayed(None, tuple(fetched), warning, has_failed=True)
        return Displayed(page, tuple(fetched))

    async def _fetch(self, source: Source, address: str, fresh: bool) -> Response:
        report_progress("Downloading the specification")
        headers = (_ACCEPT, freshness.NO_CACHE) if fresh else (_ACCEPT,)
        with time_limit(spare_seconds(), "fetching it"):
            response = await self.fetcher.fetch(source.leading_to(address).request(headers))
        if response.status != 200:
            raise status_failure(response)
        return response
