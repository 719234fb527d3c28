"""The requests of a soak. The same seed gives the same ones, in the same order."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bench.load.origins import FAULTS, Origins
from bench.load.soak.files import BROKEN_DOCUMENTS, OFFICE, SITE_QUERY, Files
from bench.load.soak.ledger import make_mark
from bench.load.soak.rig import CHILDREN, DENIED, HOSTS, RECORDER

CHEAP = {"prompt": 290, "cache_stats": 50, "legacy": 70, "modern": 50}
SITES = {"site": 4, "broken site": 1}
CONVERSATIONS = {
    "approval accepted": 6,
    "approval declined": 6,
    "approval dropped": 4,
    "task completed": 4,
    "task cancelled": 4,
    "task resumed": 2,
    "task accepted": 2,
    "task declined": 2,
}
COSTLY = {"read": 16, "shared read": 12, "search": 8, "browser": 1, "pdf": 4, "office": 4, "program": 8}
SHARES = CHEAP | COSTLY | SITES | CONVERSATIONS | {"session": 1, "sql": 2, "denied": 6}
"""In one deck, which also holds a request for each of `DECK_FAULTS`, and a faulty search."""
KINDS = (*SHARES, "cursor", "lasting site", "indexed site", "site removal")
DECK_FAULTS = (
    *(f"origin: {fault}" for fault in FAULTS),
    *(f"document: {fault}" for fault in BROKEN_DOCUMENTS),
    "program: raises",
)

_ACTIONS = {"accepted": "accept", "declined": "decline", "dropped": "cancel"}
_EXPECTED = {"declined": "not_allowed", "dropped": "abandoned", "cancelled": "stopped"}
_PROGRAM_ENDINGS = {"": "", "raises": "raise ValueError(echo)", "endless": "while True: pass"}
_LONGEST_CALL = {"browser": 1, "session": 1, "read": 0.1, "shared read": 0.1, "search": 0.03, "site": 0.1}
_CANCELLED = 0.04
_SHARERS = 4


@dataclass(frozen=True)
class Request:
    kind: str
    mark: str
    proof: str
    params: dict
    method: str = "tools/call"
    needs: tuple[str, ...] = ()
    fault: str = ""
    cancel_after: float | None = None
    expects: str = "ok"
    action: str = ""
    """Its answer when it is asked for approval."""


class Mix:
    def __init__(self, web: Origins, files: Files, seed: int, *, cheap: int = 1, first_mark: int = 0) -> None:
        """`cheap` multiplies the shares of `CHEAP`."""
        self._web = web
        self._files = files
        self._shares = SHARES | {kind: cheap * share for kind, share in CHEAP.items()}
        self._chance = random.Random(seed)
        self._numbers = itertools.count(first_mark)

    def __iter__(self) -> Iterator[Request]:
        chance, shares = self._chance, self._shares
        while True:
            hands = [
                [self.make(kind)] for kind in shares if kind != "shared read" for _ in range(shares[kind])
            ]
            hands += [[self.make("shared read")] * _SHARERS for _ in range(SHARES["shared read"] // _SHARERS)]
            hands = [[self._perhaps_cancelled(each) for each in hand] for hand in hands]
            hands += [[self.make("read", fault)] for fault in FAULTS]
            hands += [[self._document(suffix, fault)] for fault, suffix in BROKEN_DOCUMENTS.items()]
            hands += [[self.program("raises")]]
            hands += [[self.make("search", chance.choice(FAULTS))]]
            hands += [[replace(self.make("read", "hang"), cancel_after=0.1)]]
            chance.shuffle(hands)
            yield from itertools.chain.from_iterable(hands)

    def make(self, kind: str, fault: str = "") -> Request:
        """The kinds `legacy` and `modern` call those children. Several clients send one `shared read`."""
        mark = make_mark(next(self._numbers))
        if kind == "prompt":
            params = {"name": "search_and_summarize", "arguments": {"topic": mark}}
            return Request(kind, mark, mark, params, "prompts/get")
        if kind == "cache_stats":
            return Request(kind, mark, "hit_count", _call(kind))
        if kind in CHILDREN:
            return Request(kind, mark, mark, _call(f"{kind}__echo", words=mark), needs=(kind,))
        if kind == "denied":  # After a reload, the name is looked up in a server that is still starting.
            return Request(kind, mark, mark, _call(DENIED), needs=("legacy",), expects="unknown_tool")
        if kind == "sql":
            return self.sql()
        if kind in CONVERSATIONS:
            return _conversation(kind, mark)
        if kind in SITES:
            return self.site(kind)
        if kind in ("pdf", "office"):
            return self._document("pdf" if kind == "pdf" else self._chance.choice(OFFICE))
        if kind == "session":
            return self.session()
        if kind == "program":
            return self.program()
        if kind == "search":
            params = _call(kind, q=f"tides {mark} {fault}", engine="searxng")
            return Request(
                kind, mark, f"About tides {mark}", params, needs=("worker",), fault=_named("origin", fault)
            )
        delay = 0.1 if kind == "shared read" else self._chance.choice((0, 0, 0.02, 0.2))
        return self.read(kind, self._chance.randrange(HOSTS), delay, fault)

    def read(self, kind: str, host: int, delay: float, fault: str = "") -> Request:
        mark, scripted = make_mark(next(self._numbers)), kind == "browser"
        url = self._web.page(
            mark,
            delay=delay,
            fault="script" if scripted else fault,
            kilobytes=self._chance.choice((4, 8, 30)),
            host=1 + host,
        )
        limits = {"max_tokens": 1000} | ({"timeout": 1} if fault == "hang" else {})
        needs = ("worker", "browser", "renderer") if scripted else ("worker",)
        params = _call("read_url", url=url, **limits)
        return Request(
            kind, mark, f"This is the page {mark}", params, needs=needs, fault=_named("origin", fault)
        )

    def site(self, kind: str, pages: int = 3) -> Request:
        mark, broken = make_mark(next(self._numbers)), kind == "broken site"
        params = _call("search_site", url=self._files.site(mark, pages, broken=broken), query=SITE_QUERY)
        proof = f"{SITE_QUERY} of {mark}" + "\nCould not be read (http_error): 1 page" * broken
        return Request(kind, mark, proof, params, needs=("worker",))

    def session(self, fault: str = "") -> Request:
        """It sends a form in a session of its own, which then ends for idleness."""
        mark = make_mark(next(self._numbers))
        steps = [{"do": "click", "on": "Hang" if fault else "Send"}, {"do": "wait", "text": "Sent"}]
        params = _call("browse", url=self._files.form(mark), session=mark, steps=steps)
        needs = ("worker", "browser", "renderer")
        return Request("session", mark, f"Sent {mark}", params, needs=needs, fault=_named("page", fault))

    def sql(self, steps: int = 1) -> Request:
        """It counts to `steps` as well, which keeps its worker busy."""
        mark = make_mark(next(self._numbers))
        counting = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {steps})"
        sql = f"{counting} SELECT '{mark} has ' || SUM(metres) AS total FROM t1 WHERE (SELECT MAX(i) FROM n)"
        params = _call("read_url", url=self._files.table(), sql=sql)
        return Request("sql", mark, f"{mark} has 9", params, needs=("worker",))

    def program(self, fault: str = "", seconds: float = 0) -> Request:
        """It calls a child, and prints what it makes of the answer."""
        mark = make_mark(next(self._numbers))
        lines = [
            f"await asyncio.sleep({seconds})" if seconds else "",
            f'echo = await call("legacy__echo", words="{mark}")',
            'print("Echoed " + echo)',
            _PROGRAM_ENDINGS[fault],
        ]
        params = _call("run_code", code="\n".join(lines), **({"timeout": 1} if fault == "endless" else {}))
        needs = ("interpreter", "interpreter's worker", "legacy")
        return Request("program", mark, f"Echoed {mark}", params, needs=needs, fault=_named("program", fault))

    def _document(self, suffix: str, fault: str = "") -> Request:
        mark, kind = make_mark(next(self._numbers)), "pdf" if suffix == "pdf" else "office"
        params = _call("read_url", url=self._files.document(mark, suffix, broken=bool(fault)))
        proof = f"This is the document {mark}"
        return Request(kind, mark, proof, params, needs=("worker",), fault=_named("document", fault))

    def _perhaps_cancelled(self, request: Request) -> Request:
        if request.kind in CONVERSATIONS or self._chance.random() >= _CANCELLED:
            return request
        longest = _LONGEST_CALL.get(request.kind, 0.002 if request.kind in CHEAP else 0.02)
        return replace(request, cancel_after=self._chance.uniform(0, longest))


def continuation(request: Request, cursor: str) -> Request:
    """Its mark comes back in the page's URL."""
    return Request("cursor", request.mark, request.mark, _call("read_url", cursor=cursor))


def second_search(request: Request) -> Request:
    """Of a site that has been crawled, from its index alone."""
    params = _call("search_site", **request.params["arguments"], max_pages=0)
    return replace(request, kind="indexed site", params=params, cancel_after=None)


def removal(request: Request) -> Request:
    url = request.params["arguments"]["url"]
    return Request("site removal", request.mark, f"Removed the index of {url}", _call("site_remove", url=url))


def _conversation(kind: str, mark: str) -> Request:
    course = kind.split()[1]
    action, expects = _ACTIONS.get(course, ""), _EXPECTED.get(course, "ok")
    tool, proof = ("act", f"Ran {mark}") if action else ("hold", f"Held {mark}")
    params = _call(f"{RECORDER}__{tool}", mark=mark)
    return Request(kind, mark, proof, params, needs=(RECORDER,), expects=expects, action=action)


def _named(source: str, fault: str) -> str:
    return fault and f"{source}: {fault}"


def _call(tool: str, /, **arguments: object) -> dict:
    return {"name": tool, "arguments": arguments}
