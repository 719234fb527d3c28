import sqlite3
from contextlib import closing

import trio

from tests.support.app import app
from tests.support.client import eventually
from trotline.sites.addresses import Site
from trotline.sites.index import add_site, sites_of


async def test_writes_wait_for_another_programs_lock_together_and_reads_do_not_wait(home):
    async def add(name):
        await services.index.write(add_site, "", f"https://{name}/", Site(f"https://{name}", "/"))

    def writes_in_hand():
        return next(each.in_flight for each in services.supervisor.snapshots() if each.name == "index writer")

    async with app() as services:
        await add("first.test")
        async with trio.open_nursery() as nursery:
            with closing(sqlite3.connect(home / "sites.db")) as other:
                other.execute("BEGIN IMMEDIATE")
                for name in ("a.test", "b.test", "c.test"):
                    nursery.start_soon(add, name)
                await eventually(lambda: writes_in_hand() == 3)
                assert len(await services.index.read(sites_of, "")) == 1
        assert len(await services.index.read(sites_of, "")) == 4
