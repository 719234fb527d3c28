"""Where one login, to a server or a site, is kept, for every process of this user.

A file that only the user can read holds the login, or names the items of the keyring that do. So whatever
has no login never touches the keyring, and a login of many items is replaced in one step.
"""

import json
import os
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import trio

from trotline.failures import NeedsKey, Unavailable
from trotline.storage.files import staged
from trotline.storage.system_keyring import Keyring
from trotline_actors.tasks import time_limit

Login = TypeVar("Login")
Result = TypeVar("Result")
_File = dict[str, object]
"""Beside `version` and either `login` or `keyring_items`, it may have remarks that are no secret."""

_VERSION = 1
_LOCK_SECONDS = 90
_LOCK_POLL_SECONDS = 0.05


class _Versioned(msgspec.Struct, frozen=True):
    version: int


class LoginStore(Generic[Login]):
    def __init__(
        self, kind: type[Login], name: str, path: Path, keyring: Keyring | None, login_command: str
    ) -> None:
        self._kind = kind
        self.path = path
        self.login_command = login_command
        self._name = name
        self._keyring = keyring
        self._last_read: tuple[list[str], Login | None] = ([], None)

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        """Every change is made under this. The system releases it if its holder dies."""

        def try_lock() -> bool:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with suppress(filelock.Timeout):
                lock.acquire(blocking=False)
            return lock.is_locked

        import filelock

        lock = filelock.FileLock(self.path.with_suffix(".lock"), mode=0o600, thread_local=False)
        try:
            with time_limit(
                _LOCK_SECONDS, f"waiting for another process that renews the login to {self._name}"
            ):
                while not await self._in_thread(try_lock):  # noqa: ASYNC110 - nothing announces a release
                    await trio.sleep(_LOCK_POLL_SECONDS)
            yield
        finally:
            lock.release()

    async def load(self) -> Login | None:
        file = await self._read()
        if not (items := _items(file)):
            return _converted(file.get("login"), self._kind)
        if items != self._last_read[0]:
            if not (text := self._keyring and await self._keyring.read(items)):
                if _items(await self._read()) != items:  # replaced while we were reading
                    return await self.load()
                raise NeedsKey(
                    f"the login to {self._name} is in the system's keyring, which cannot be read",
                    f"Unlock the keyring, or run `{self.login_command}`",
                )
            self._last_read = items, None
            with suppress(msgspec.DecodeError):
                self._last_read = items, msgspec.json.decode(text, type=self._kind)
        return self._last_read[1]

    async def save(self, login: Login, **remarks: object) -> bool:
        """Whether it went into the keyring."""
        before, label = await self._read(), f"{self._name}/{secrets.token_hex(6)}"
        text = json.dumps(msgspec.to_builtins(login))  # in ASCII, so that the size of a part is known
        items = (await self._keyring.write(label, text) if self._keyring else None) or []
        rest = {name: value for name, value in before.items() if name not in ("login", "keyring_items")}
        await self._write(rest | remarks | ({"keyring_items": items} if items else {"login": login}))
        self._last_read = items, login
        await self._delete_items(before)
        return bool(items)

    async def forget(self) -> None:
        await self._delete_items(await self._read())
        await self._in_thread(lambda: self.path.unlink(missing_ok=True))

    async def remark(self, name: str, kind: type[Result]) -> Result | None:
        return _converted((await self._read()).get(name), kind)

    async def add_remarks(self, **remarks: object) -> None:
        await self._write(await self._read() | remarks)

    async def _delete_items(self, file: _File) -> None:
        if self._keyring and (items := _items(file)):
            await self._keyring.delete(items)

    async def _read(self) -> _File:
        def read() -> _File:
            with suppress(FileNotFoundError, NotADirectoryError, msgspec.DecodeError, UnicodeError):
                data = self.path.read_bytes()
                if msgspec.json.decode(data, type=_Versioned).version > _VERSION:
                    raise Unavailable(f"a newer Trotline wrote {self.path}", "Upgrade, or delete that file")
                return msgspec.json.decode(data, type=_File)
            return {"version": _VERSION}

        return await self._in_thread(read)

    async def _write(self, file: _File) -> None:
        def write() -> None:
            with staged(self.path, msgspec.json.encode(file)) as temporary:
                os.replace(temporary, self.path)

        await self._in_thread(write)

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        try:
            # Windows refuses to replace a file while another process reads it, and the reverse.
            for _ in range(5):
                with suppress(PermissionError):
                    return await trio.to_thread.run_sync(work)
                await trio.sleep(_LOCK_POLL_SECONDS)
            return await trio.to_thread.run_sync(work)
        except OSError as error:
            raise Unavailable(
                f"the login to {self._name} cannot be kept in {self.path.parent} ({error.strerror})",
                "Make that folder writable, or set TROTLINE_HOME",
            ) from None


def _items(file: _File) -> list[str]:
    return _converted(file.get("keyring_items"), list[str]) or []


def _converted(value: object, kind: type[Result]) -> Result | None:
    with suppress(msgspec.ValidationError):
        return msgspec.convert(value, kind)
    return None
