"""Where one server's login is kept, with what the server has asked for."""

from pathlib import Path

from trotline.gateway.oauth.challenge import Challenge
from trotline.gateway.oauth.records import Login
from trotline.storage.logins import LoginStore
from trotline.storage.system_keyring import Keyring


class Store(LoginStore[Login]):
    def __init__(self, name: str, path: Path, keyring: Keyring | None, login_command: str) -> None:
        super().__init__(Login, name, path, keyring, login_command)

    async def challenge(self) -> Challenge | None:
        """It is kept so that `trotline login` in another process knows."""
        return await self.remark("challenge", Challenge)

    async def note(self, challenge: Challenge) -> None:
        earlier = await self.challenge()
        if (merged := challenge.after(earlier or Challenge())) != earlier:
            await self.add_remarks(challenge=merged)
