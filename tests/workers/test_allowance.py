import pytest
import trio
from msgspec import Raw

from tests.support.app import app
from tests.workers.jobs import slow_length
from trotline.failures import Timeout
from trotline.fetch.messages import Response
from trotline.workers.allowance import ask_for_time, growing_time_limit, time_factor
from trotline.workers.wire import pack, pack_job
from trotline_actors.actor import Actor, Message, Policy, handles
from trotline_actors.supervisor import open_supervisor
from trotline_actors.tasks import time_limit

MIB = 1 << 20


@pytest.mark.parametrize(
    ("start", "size", "factor"),
    [(b"<p>", 3 * MIB, 1), (b"<p>", 9 * MIB, 3), (b"PK\3\4", MIB, 6), (b"PK\3\4", 15 * MIB, 20)],
)
def test_a_job_has_time_in_proportion_to_what_its_document_holds(start, size, factor):
    response = Response("https://a.example/", 200, {}, start + bytes(size))
    assert time_factor(*pack_job((len, (response,)))) == time_factor(response.body) == factor


async def test_a_large_job_outlasts_the_usual_limit():
    async with app(parse_timeout=1) as services:
        assert await services.workers.run(slow_length, b"PK\3\4" + bytes(4 * MIB), 1.2) == 4 * MIB + 4


class Parse(Message[str], frozen=True):
    seconds: float


class Parser(Actor):
    @handles(Parse)
    async def parse(self, message: Parse) -> str:
        ask_for_time(100)
        await trio.sleep(message.seconds)
        return "read"


async def test_only_a_growing_limit_grants_more_time_and_only_so_much(autojump_clock):
    async with open_supervisor() as supervisor:
        parser = supervisor.spawn("parser", Parser, Policy(timeout=600))
        with growing_time_limit(30, "reading", "Wait"):
            assert await parser.ask(Parse(120)) == "read"
        with (
            pytest.raises(Timeout, match="reading took more than 130 s"),
            growing_time_limit(30, "reading", "Wait"),
        ):
            await parser.ask(Parse(140))
        with pytest.raises(Timeout, match="reading took more than 30 s"), time_limit(30, "reading"):
            await parser.ask(Parse(40))


def test_an_archive_that_a_page_has_kept_counts_as_one():
    archive = b"PK\x03\x04" + bytes(1 << 20)
    assert time_factor(*pack_job((len, (Raw(pack(archive)),)))) == time_factor(archive) == 6
