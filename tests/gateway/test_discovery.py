"""Finding tools by JSONPath and in plain words."""

import pytest

from tests.support.app import app
from tests.support.model import with_model
from trotline.failures import InvalidArgument
from trotline.gateway.discovery import find_tools
from trotline.gateway.selection import select


def child(server, name, description, about="", **arguments):
    tool = {"name": f"{server}__{name}", "description": description, "inputSchema": {"properties": arguments}}
    return tool | {"_server": server, "_original_name": name, "_server_description": about}


TOOLS = [
    child("disk", "read_many", "Read file after file, as read_file does. Read file lists too."),
    child("disk", "read_file", "Show a document."),
    child("cloud", "readFile", "Download an object.", "Buckets", regionCode={}),
    child("sky", "getHourlyForecast", "The weather for a city."),
    {"name": "cache_stats", "description": "Count what is stored.", "inputSchema": {}},
    {"name": "odd__thing", "description": None, "inputSchema": {"properties": 3}},
]
NAMES = [tool["name"] for tool in TOOLS]
SERVERS = {"builtin:memory": {"name": "memory", "available": True}}
ROOT = {"tools": TOOLS, "tool_names": NAMES, "servers": SERVERS, "metadata": {"servers": SERVERS}}


@pytest.mark.parametrize(
    ("path", "matches"),
    [
        ("$.tools[*]", TOOLS),
        ("$.tools[*].name", NAMES),
        ("$.tools[*].inputSchema", [tool["inputSchema"] for tool in TOOLS]),
        ("$.tool_names", [NAMES]),
        ("$.servers[*]", list(SERVERS.values())),
        ("$.metadata.servers['builtin:memory'].available", [True]),
        ("$.tools[?(@.name=='cache_stats')]", [TOOLS[4]]),
        ("$.tools[?(@.name=='absent')]", []),
        ("$.tools[?(@.name =~ /FILE/i)]", TOOLS[1:3]),
        ("$.tools[?(@.name =~ /File/)]", [TOOLS[2]]),
        ("$.tools[?(@.name =~ 'File$')]", [TOOLS[2]]),
        ("$.tools[?(@.description =~ /WEATHER|stored/i)]", TOOLS[3:5]),
    ],
)
def test_jsonpath(path, matches):
    assert select(path, ROOT) == matches


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("$.tools[*]]", "at character 11"),
        ("$.tools[", "at character 9"),
        ("$.tools[?(@.name = 'b')]", "at character 18"),
        ("$.tools[?(@.name =~ /(/)]", "at character 22"),
        ("$.tools[1e400]", "too large"),
        ("$.tools[?(@.name =~ /a{99999999999999999999}/)]", "too large"),
    ],
)
def test_bad_jsonpath_says_where(path, cause):
    with pytest.raises(InvalidArgument, match=cause):
        select(path, ROOT)


async def found(services, query, limit=5):
    return [
        tool["name"] for tool in (await find_tools(services.ranker, services.cache, query, TOOLS, limit)).best
    ]


async def test_names_and_keywords_need_no_model():
    async with app(embedding_model="none") as services:
        for query in ("disk__read_file", "disk::read_file", " `read_file` ", "DISK__READ_FILE"):
            assert (await found(services, query))[0] == "disk__read_file"
        assert await found(services, "readFile") == ["cloud__readFile", "disk__read_file", "disk__read_many"]
        assert await found(services, "readFile", 1) == ["cloud__readFile"]
        both = ["sky__getHourlyForecast", "cache_stats"]
        assert await found(services, "getHourlyForecast cache_stats", 1) == both
        assert await found(services, "the schemas of `sky::getHourlyForecast` and cache_stats.", 1) == both
        assert await found(services, "hourly") == ["sky__getHourlyForecast"]
        assert await found(services, "region") == await found(services, "bucket") == ["cloud__readFile"]
        assert await found(services, "xyzzy") == await found(services, " ? ") == []
        assert "keywords alone" in (await find_tools(services.ranker, services.cache, "stats", TOOLS, 5)).note
        assert (await find_tools(services.ranker, services.cache, "stats", [], 5)).best == []


async def test_meaning_finds_what_no_word_does():
    async with app(with_model()) as services:
        await services.ranker.describe()
        assert (await found(services, "tomorrow's rain and temperature"))[0] == "sky__getHourlyForecast"
        assert await found(services, "qwfp zxcv") == []
        assert await found(services, "show me how to bake sourdough bread") == []


@pytest.mark.parametrize(("users", "first"), [("memory", "keep"), ("diary", "store")])
async def test_a_users_server_outranks_only_the_built_in_of_its_name(users, first):
    tools = [
        child("builtin:memory", "store", "A fact."),
        child(users, "keep", "A fact about a boat or a port."),
    ]
    async with app(embedding_model="none") as services:
        best = (await find_tools(services.ranker, services.cache, "fact", [*tools, *TOOLS], 5)).best
        assert best[0]["_original_name"] == first
