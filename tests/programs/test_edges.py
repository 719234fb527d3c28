"""Programs as models write them, slips included."""

import subprocess
import sys

from tests.programs.test_run_code import needs_interpreter
from tests.support.app import app
from trotline.dispatch.call import Caller

pytestmark = needs_interpreter

RESULTS = {
    "```python\r\nprint(1)\r\n```\r\n": "1",
    "\n    x = 2\n\n    x": "2",
    "'''\n```\n  \n```'''": r'"\n```\n  \n```"',
    "{'least': float('inf'), 1: [float('nan'), None]}": '{"least":Infinity,"1":[NaN,null]}',
    "from dataclasses import dataclass\n@dataclass\nclass Port:\n    depth: int\n[Port(4)]": '[{"depth":4}]',
    "async def main():\n    return bool(await call('cache_stats', name='a'))\nasyncio.run(main())": "true",
    "d = {'b': 1, 'A': 2}\nmax(d, key=d.get), sorted(d, key=str.lower), [*map(str.upper, d)]": (
        '["A",["A","b"],["B","A"]]'
    ),
    "d = {'a': [1, 2], 'b': 3}\ndel d['a'][0]\ndel d['b']\nprint(d)\ndel d['a']": "{'a': [2]}",
    "from datetime import date\ndate(2021, 1, 3).strftime('%G %V %u')": '"2020 53 7"',
    "[*filter(re.compile('a').match, ['ab', 'b'])]": '["ab"]',
    "rows = iter([0, 1, 2])\nnext(n for n in rows if n), [*rows], next((n for n in []), 7)": "[1,[2],7]",
    "next(f'{a}{n}' for a, ns in [('x', []), ('y', [1, 2])] for n in ns)": '"y1"',
    "async def main():\n    print(1)\nmain()": (
        '"<coroutine object main>"\n[The last expression was never awaited. Put await before it.]'
    ),
}
FAILURES = {
    "```python\nx = 1\n1 / 0\n```": "Line 3: 1 / 0",
    "asyncio.Semaphore(3)": "subset of Python",
    "json.loads(await call('cache_stats'))": "already parsed",
    "await call('cache_stats', a=[call('cache_stats')])": "so await it",
    "await call('cache_stats', a={'b': 1}.keys())": "so use list()",
    "await call('cache_stats', a=re.search('b', 'b'))": "so use group()",
    "await call('cache_stats', a={'b': float('nan')})": "one is nan",
    "# A comment\n\nx = next(\n    n for n in [0])\nif x == 0:\n    1/x  # here": "Line 6: 1/x  # here",
    "import io\n\nio.StringIO().write(1)": "Line 3: io.StringIO().write(1)",
    "get = {}.get": "wrap it in a lambda",
    "import uuid": "Import only asyncio",
    "from datetime import date\ndate(2024, 1, 1).isocalendar()": "Use strftime",
    "import requests": "call('read_url'",
    "open('tides.csv')": "only through a tool",
    "from urllib.parse import quote\nsorted('ab', key=quote)": "in a loop or a comprehension",
    "from urllib.parse import urlsplit\nurlsplit('//a:b').port": "port is not valid",
    "from collections import OrderedDict": "Use dict",
    "x = [1]\ndel x[:]": "Use pop()",
    "re.sub('a', lambda m: 'b', 'a')": "re.finditer",
    "for _ in range(20_000):\n    asyncio.sleep(0)": "slept too many times",
    "10 ** 5000": "too long a number",
}


async def run(services, code, **arguments):
    result = await services.catalogue.call(Caller(), "run_code", {"code": code, **arguments})
    return result["content"][0]["text"], bool(result.get("isError"))


async def test_what_the_agent_reads(web):
    url = web.serve("/*", lambda visit: visit.hang())[:-1]
    async with app(allow_private=True) as services:
        for code, expected in RESULTS.items():
            assert await run(services, code) == (expected, False)
        for code, part in FAILURES.items():
            text, failed = await run(services, code)
            assert failed and part in text and "is lost" not in text, text
        code = f"call('read_url', url={url!r})\nawait call('cache_stats')\nawait call('cache_stats')\n1"
        text, _ = await run(services, code)
        assert text == "1\n[The program ended without waiting for these calls: read_url (cancelled).]"
        code = f"for n in range(20):\n    call('read_url', url={url!r} + str(n))\nawait asyncio.sleep(0)"
        assert "did not run" in (await run(services, code))[0]
        text, _ = await run(services, "import time\nprint('a')\ntime.sleep(50)", timeout=0.5)
        assert text.startswith("timeout") and "is lost" in text


def test_an_interpreter_that_dies_before_the_program_starts_is_a_crash():
    script = (
        "from trotline.programs.interpreter import *\n"
        "kill(open_session(Limits(seconds=60, memory_bytes=1 << 26, output_bytes=1000, calls=5)))\n"
        "print(start('while True: pass').error.kind)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120) == "crash\n"
