"""Turns the arguments of `browse` into a visit to a session, and what came of it into a result."""

from base64 import b64encode
from collections.abc import Sequence
from functools import partial

import msgspec

from trotline.browsing.layout import as_answer, header_alone
from trotline.browsing.reporting import Shown, View
from trotline.browsing.sessions import Key, Sessions, Visit
from trotline.browsing.state import Progress
from trotline.browsing.steps import Step
from trotline.dispatch.approval import Approval
from trotline.dispatch.call import Caller
from trotline.failures import Failure
from trotline.fetch.urls import parse_url
from trotline.paging.cursors import Cursor
from trotline.reader import picture_jobs
from trotline.reader.reader import noting_privacy
from trotline.reader.reading import as_text, begin
from trotline.tools.browse_arguments import BrowseArguments
from trotline.tools.opener import Opener
from trotline.tools.read_arguments import HowToRead
from trotline_protocol.arguments import BadArguments
from trotline_protocol.jsonrpc import Json
from trotline_protocol.results import text_result


class Operator(msgspec.Struct, frozen=True):
    sessions: Sessions
    opener: Opener
    approval: Approval

    async def browse(self, arguments: BrowseArguments, caller: Caller) -> Json:
        opener, reader = self.opener, self.opener.reader
        how = HowToRead(query=arguments.query, max_tokens=arguments.max_tokens)
        if arguments.cursor.strip():
            if arguments.steps:
                raise BadArguments(
                    "cursor continues an earlier answer, so no step ran", "Pass steps or cursor"
                )
            reading = await reader.resume(
                Cursor.parse(arguments.cursor), caller.owner, arguments.query.strip()
            )
            return text_result(await opener.present(reading, as_text, how, caller))
        url = parse_url(arguments.url) if arguments.url.strip() else None
        _check(arguments.steps)
        if url and reader.settings.obey_robots:
            await reader.robots.check(url)

        async def approve(site: str, steps: Sequence[Step]) -> None:
            await self.approval.require_for_site(caller, site, [msgspec.to_builtins(each) for each in steps])

        name = arguments.session.strip()
        key = Key(caller.owner, name, "" if name else caller.connection)
        seconds = arguments.timeout or reader.settings.read_timeout
        shown, failure, progress = await self.sessions.visit(
            key, Visit(url, arguments.steps, _view(arguments), seconds, approve)
        )
        if failure:
            failure = _with_steps(failure, arguments.steps, progress)
            if not shown or not (shown.lines or (progress.has_opened and shown.extent != "nothing")):
                raise failure
        assert shown
        lead = f"{failure}\n\n" if failure else ""
        result = await _answer(shown, lead, how, opener, caller)
        return result | {"isError": True} if failure else result


def _check(steps: Sequence[Step]) -> None:
    for number, step in enumerate(steps, 1):
        try:
            step.check()
        except Failure as failure:
            raise type(failure)(
                f"step {number} is not valid, so none ran: {failure.cause}", failure.next_step
            ) from None


def _view(arguments: BrowseArguments) -> View:
    """A query looks through the whole page."""
    if arguments.view == "auto":
        return "changes" if arguments.steps and not arguments.query.strip() else "page"
    return arguments.view


def _with_steps(failure: Failure, steps: Sequence[Step], progress: Progress) -> Failure:
    if not steps:
        return failure
    done, cause = progress.done, failure.cause.rstrip(".")
    ran = {0: "No step ran", 1: "Step 1 ran"}.get(done, f"Steps 1 to {done} ran")
    if progress.has_opened and done < len(steps):
        how = "began, but stopped" if progress.has_begun else "failed"
        cause = f"step {done + 1} ({steps[done]}) {how}: {cause}"
        ran += " before it" * progress.has_begun
    return type(failure)(f"{cause}. {ran}", failure.next_step)


async def _answer(shown: Shown, lead: str, how: HowToRead, opener: Opener, caller: Caller) -> Json:
    max_tokens = opener.budget_for(how, caller)
    if not shown.page or shown.screenshot:
        result = text_result(lead + header_alone(shown.url, shown.page, shown.lines, max_tokens))
        for picture in (
            await opener.reader.workers.run(picture_jobs.of_screens, [shown.screenshot])
            if shown.screenshot
            else ()
        ):
            result["content"].append(
                {"type": "image", "data": b64encode(picture.data).decode(), "mimeType": picture.media_type}
            )
        return result
    reading = begin(noting_privacy(shown.page), query=how.query.strip())
    layout = partial(as_answer, lead=lead, lines=shown.lines, is_whole=shown.extent != "changes")
    return text_result(await opener.present(reading, layout, how, caller))
