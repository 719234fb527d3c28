"""The built-in servers' data, in `data.db`."""

from collections.abc import Callable
from typing import TypeVar

from trotline.builtin.repository import Repository
from trotline.storage.actor import Transact
from trotline.storage.database import Transaction
from trotline_actors.ref import Ref
from trotline_protocol.call import current_call

Result = TypeVar("Result")


def current_owner() -> str:
    """The name of the token behind a built-in server's request. It is empty on stdio and the command line."""
    call = current_call.get()
    return call.request.principal if call else ""


class Store:
    def __init__(self, actor: Ref) -> None:
        self._actor = actor

    async def run(self, work: Callable[[Repository], Result], owner: str | None = None) -> Result:
        """One transaction, in a thread, on the owner's records. `work` may be undone and run again."""
        name = current_owner() if owner is None else owner

        def within_quota(transaction: Transaction) -> Result:
            result = work(repository := Repository(transaction, name))
            repository.check_quota()
            return result

        return await self._actor.ask(Transact(within_quota))
