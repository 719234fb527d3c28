"""Every owner's sign-ins. Each has a file, which is read at each use so that all processes agree."""

import logging
import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

import trio
from msgspec.structs import replace

from trotline.access.rights import current_rights
from trotline.failures import Failure, NeedsKey
from trotline.fetch import cookies as jar
from trotline.fetch.login_walls import command, expired
from trotline.fetch.sign_in import Cookie, SignedIn, SignIn, Ticket, site_name
from trotline.fetch.urls import Origin
from trotline.settings.part import Folders
from trotline.storage.logins import LoginStore
from trotline.storage.system_keyring import Keyring

log = logging.getLogger(__name__)

_RENEWAL_SECONDS = 3
_MOST_RETIRED = 100


class Held:
    """It remembers what its user last saw, so that a renewal stores only what that user has changed."""

    def __init__(self, owner: str, store: LoginStore[SignIn], sign_in: SignIn) -> None:
        self.ticket = Ticket(owner, sign_in.origin, sign_in.id)
        self.sign_in = sign_in
        self._store = store
        self._seen = sign_in

    async def renew(self, cookies: Sequence[Cookie], storage: Mapping[str, str] | None = None) -> None:
        before = self._seen
        after = self._seen = replace(
            before,
            cookies=tuple(filter(before.takes, cookies)),
            storage=before.storage if storage is None else dict(storage),
        )

        def renewed(stored: SignIn) -> SignIn:
            return replace(
                stored,
                cookies=jar.merged(stored.cookies, before.cookies, after.cookies),
                storage=_merged(stored.storage, before.storage, after.storage),
            )

        if renewed(before) != before:
            earlier = self.sign_in
            self.sign_in = await self._stored(renewed) or renewed(earlier)
            # A page may still show a value that has been replaced, or one that was not stored.
            known = dict.fromkeys((*earlier.secrets, *after.secrets))
            retired = [each for each in known if each not in self.sign_in.secrets]
            self.sign_in = replace(self.sign_in, retired=tuple(retired[-_MOST_RETIRED:]))

    async def _stored(self, change: Callable[[SignIn], SignIn]) -> SignIn | None:
        """It outlasts a cancellation, since the site may no longer take the cookie that it has replaced."""
        with trio.move_on_after(_RENEWAL_SECONDS, shield=True):
            try:
                async with self._store.locked():
                    if not (stored := await self._store.load()) or stored.id != self.ticket.id:
                        return None
                    if (changed := change(stored)) != stored:
                        await self._store.save(changed)
                    return changed
            except Failure as failure:
                log.warning("a renewed sign-in could not be kept: %s", failure.cause)
                return None
        log.warning("the renewed sign-in to %s could not be kept in time", self.ticket.origin)
        return None


class SignIns:
    def __init__(self, folders: Folders, keyring: Keyring | None = None) -> None:
        self._folder = folders.folder("data") / "sign-ins"
        self._keyring = keyring or (None if folders.home else Keyring())
        self._stores: dict[Path, LoginStore[SignIn]] = {}
        """Only a sign-in that exists gets one, which then spares it further calls to the keyring."""

    async def find(self, owner: str, origin: Origin) -> SignedIn | None:
        """Gives the sign-in of that site, or else of the nearest one above it whose cookies go there."""
        return await self._find(owner, origin)

    async def ticket(self, owner: str, origin: Origin) -> Ticket | None:
        return held.ticket if (held := await self._find(owner, origin)) else None

    async def redeem(self, ticket: Ticket) -> Held:
        """Raises `NeedsKey` if nothing is left of the sign-in."""
        store = self.store(ticket.owner, ticket.origin)
        if not (sign_in := await store.load()) or sign_in.id != ticket.id:
            raise NeedsKey(f"the user signed out of {ticket.origin}, or in again, meanwhile", "Call again")
        if not (sign_in.headers or sign_in.storage or any(each.is_live for each in sign_in.cookies)):
            raise expired(ticket, ticket.origin, f"the sign-in to {ticket.origin} has expired")
        return Held(ticket.owner, store, sign_in)

    async def is_current(self, ticket: Ticket) -> bool:
        kept = await self.store(ticket.owner, ticket.origin).remark("of", Ticket)
        return bool(kept and kept.id == ticket.id) and _may_use(ticket.origin)

    async def listed(self, owner: str) -> list[Ticket]:
        """It does not need the keyring."""
        paths = await trio.to_thread.run_sync(lambda: [*self._folder.glob(f"{_digest(owner)}-*.json")])
        stores = (LoginStore(SignIn, "a site", path, None, "") for path in paths)
        tickets = filter(None, [await store.remark("of", Ticket) for store in stores])
        return sorted((each for each in tickets if _may_use(each.origin)), key=lambda each: str(each.origin))

    async def keep(self, owner: str, sign_in: SignIn) -> tuple[Ticket | None, bool]:
        """Gives the sign-in that it replaces, and whether it went into the keyring."""
        store, sign_in = self.store(owner, sign_in.origin), replace(sign_in, id=secrets.token_hex(16))
        async with store.locked():
            earlier = await store.remark("of", Ticket)
            return earlier, await store.save(sign_in, of=Ticket(owner, sign_in.origin, sign_in.id))

    async def forget(self, owner: str, origin: Origin) -> Ticket | None:
        if not await trio.Path((store := self.store(owner, origin)).path).exists():
            return None
        async with store.locked():
            earlier = await store.remark("of", Ticket)
            await store.forget()
        return earlier

    def store(self, owner: str, origin: Origin) -> LoginStore[SignIn]:
        if (path := self._path(owner, origin)) not in self._stores:
            login = command("login", owner, origin)
            self._stores[path] = LoginStore(SignIn, str(origin), path, self._keyring, login)
        return self._stores[path]

    async def _find(self, owner: str, origin: Origin) -> Held | None:
        def existing() -> list[Origin]:
            above = _above(origin) if os.path.isdir(self._folder) else ()
            return [each for each in above if os.path.exists(self._path(owner, each))]

        for site in await trio.to_thread.run_sync(existing):
            if sign_in := await (store := self.store(owner, site)).load():
                held, is_own = Held(owner, store, sign_in), site_name(site.host) == site_name(origin.host)
                if held.ticket.covers(origin) and (is_own or sign_in.reaches(origin)):
                    return held if _may_use(sign_in.origin) else None
        return None

    def _path(self, owner: str, origin: Origin) -> Path:
        port = "" if origin.port in (80, 443) else origin.port
        return self._folder / f"{_digest(owner)}-{_digest(f'{site_name(origin.host)}:{port}')}.json"


def _may_use(site: Origin) -> bool:
    rights = current_rights.get()
    return rights is None or rights.may_sign_in(site.host) or rights.may_sign_in(site_name(site.host))


def _above(origin: Origin) -> Iterator[Origin]:
    labels = site_name(origin.host).split(".")
    return (replace(origin, host=".".join(labels[at:])) for at in range(len(labels)))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def _merged(stored: Mapping[str, str], before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    ours = {key: after.get(key) for key in {*before, *after} if stored.get(key) == before.get(key)}
    return {key: value for key, value in {**stored, **ours}.items() if value is not None}
