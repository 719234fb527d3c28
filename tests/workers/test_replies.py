import pytest

from tests.support.app import app
from tests.workers import jobs
from trotline.failures import LayoutChanged
from trotline.routes.route import KeyRejected


async def test_a_reply_is_only_ever_data_of_the_expected_type(tmp_path):
    async with app() as services:
        for job in [(jobs.reply_with_a_pickle, tmp_path / "ran"), (jobs.of_the_wrong_type,)]:
            with pytest.raises(LayoutChanged, match="not of its type"):
                await services.workers.run(*job)
        assert await services.workers.run(jobs.unencodable) == jobs.Odd("cut ?", str(2**70))
    assert not (tmp_path / "ran").exists()


async def test_a_failure_comes_back_as_the_nearest_class_that_the_server_knows():
    async with app() as services:
        with pytest.raises(KeyRejected) as raised:
            await services.workers.run(jobs.refuse)
    assert (str(raised.value), raised.value.rest) == ("needs_key: no. Check the key.", 7)
