"""The user's other servers: each is started, and asked for its catalogue."""

from functools import partial

from trotline.app import App
from trotline.cli.adopted import AMBIGUOUS, ELSEWHERE
from trotline.cli.checks.finding import Check, Finding, timed
from trotline.cli.checks.report import Report
from trotline.gateway.actor import START_SECONDS
from trotline.gateway.child import Child
from trotline.gateway.owners import Gateways


async def child_checks(app: App, report: Report | None) -> list[Check]:
    gateway = app[Gateways].local
    runs = {child.name: partial(_start, child) for child in gateway.servers}
    runs |= {name: partial(_report, name, problem) for name, problem in gateway.problems.items()}
    return [Check({"servers", name.lower()}, run) for name, run in runs.items()]


async def _start(child: Child) -> Finding:
    async def count() -> str:
        await child.refresh()
        assert child.listing
        return ", ".join(
            f"{len(getattr(child.listing, kind))} {kind}" for kind in ("tools", "prompts", "resources")
        )

    finding = await timed(f"server {child.name}", count, limit=START_SECONDS)
    if not finding.ok and finding.outcome in ("timeout", "error") and child.entry.command:
        finding.remedy = "Run its command in a terminal. It gets only the variables in its env"
    if finding.ok and child.unmatched:
        finding.remedy = " ".join(child.unmatched)
    return finding


async def _report(name: str, problem: str) -> Finding:
    if problem.startswith((AMBIGUOUS, ELSEWHERE)):
        return Finding(f"server {name}", "not tried", None, detail=problem)
    return Finding(f"server {name}", "error", False, detail=problem, remedy="Correct its entry")
