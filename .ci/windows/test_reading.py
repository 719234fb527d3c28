"""One server on stdio reads the web and a folder."""

import json
from pathlib import Path

import pytest
from user import WORDS, eventually

NAME = "Übung 潮 #1.md"
ADDRESS = "/Notes/Sub%20Folder/Übung%20潮%20%231.md"


@pytest.fixture(scope="module")
def note(shared_user):
    for name in ("outside.md", "Notes2/outside.md", "Notes/.env", "Notes/Secret.md", "Notes/Keys.json"):
        shared_user.write(name, '{"mcpServers": {}, "word": "hidden"}')
    shared_user.write("Notes/.gitignore", "secret.md\r\n")
    return shared_user.write(f"Notes/Sub Folder/{NAME}", f"# Plan\r\n\r\nThe budget is forty. {WORDS}\r\n")


@pytest.fixture(scope="module")
def client(shared_user, note):
    folder = note.parents[1]
    own_file = str(folder / "Keys.json").upper()
    with shared_user.serve("--allow-folder", str(folder).lower(), "--servers", own_file) as client:
        yield client
        client.close()


def test_tools_are_listed(client):
    assert client.hello["serverInfo"]["name"] == "trotline"
    assert {"read_url", "run_code"} <= {tool["name"] for tool in client.request("tools/list", {})["tools"]}


@pytest.mark.parametrize(
    ("path", "words"), [("/", WORDS), ("/tides.pdf", "Low water is at six."), ("/tides.docx", WORDS)]
)
def test_a_document_is_read(client, site, path, words):
    assert words in client.call("read_url", url=site + path)


def test_a_pdf_page_is_drawn(client, site):
    arguments = {"url": f"{site}/tides.pdf", "view": "image", "pages": "2"}
    result = client.request("tools/call", {"name": "read_url", "arguments": arguments})
    assert [block["type"] for block in result["content"]].count("image") == 1


def test_sql_sums_a_workbook(client, site):
    sql = "select port, sum(fare) from t1 group by port"
    assert "| Tromsø | 1234 |" in client.call("read_url", url=f"{site}/fares.xlsx", sql=sql)


def test_a_site_is_searched(client, site):
    assert "north pier at seven" in client.call("search_site", url=f"{site}/docs/", query="ferry")


def test_a_program_calls_a_tool(client, site):
    code = f'rows = await call("read_url", url="{site}/fares.xlsx", sql="select * from t1")\n'
    assert "Tromsø 1239" in client.call(
        "run_code", code=f'{code}print(rows[0]["port"], sum(r["fare"] for r in rows))'
    )


def test_a_folder_is_searched_and_its_result_opens(client, note):
    [found] = json.loads(client.call("search_site", url=str(note.parents[1]), query="budget"))["results"]
    assert found["url"].startswith("file:///C:/") and ADDRESS in found["url"]
    assert WORDS in client.call("read_url", url=found["url"])
    assert not json.loads(client.call("search_site", url=str(note.parents[1]), query="hidden"))["results"]


SPELLINGS = {
    "backslashes": str,
    "slashes": Path.as_posix,
    "lower case": lambda path: str(path).lower(),
    "upper case": lambda path: str(path).upper(),
    "quoted": lambda path: f'"{path}"',
    "home": lambda path: "~\\" + "\\".join(path.parts[4:]),
    "url": Path.as_uri,
    "url from VS Code": lambda path: path.as_uri().replace("C:", "c%3A"),
    "url with two slashes": lambda path: path.as_uri().replace("///", "//"),
    "url with localhost": lambda path: path.as_uri().replace("///", "//localhost/"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_is_read_however_it_is_spelt(client, note, spelling):
    text = client.call("read_url", url=SPELLINGS[spelling](note))
    assert WORDS in text and ADDRESS in text


@pytest.mark.parametrize(
    "path",
    [
        r"outside.md",
        r"Notes2\outside.md",
        r"Notes\..\outside.md",
        r"Notes\.ENV",
        r"Notes\SECRET.MD",
        r"Notes\Secret.md.",
        r"Notes\Keys.json",
    ],
)
def test_what_is_outside_or_left_out_is_refused(client, shared_user, path):
    assert (shared_user.home / path).is_file()
    assert client.call("read_url", url=rf"{shared_user.home}\{path}", fails=True).startswith("not_allowed")


def test_a_file_that_was_read_can_be_edited_and_deleted(client, shared_user, note):
    def search():
        return client.call("search_site", url=str(note.parents[1]), query="lighthouse")

    for colour in ("green", "white"):
        path = shared_user.write("Notes/coast.txt", f"The lighthouse is {colour}.")
        assert f"is {colour}" in search()
    path.unlink()
    assert "coast.txt" not in search()


def test_the_call_log_is_read_while_the_server_runs(client, shared_user, site):
    client.call("scrape", url=f"{site}/missing", fails=True)
    assert eventually(lambda: "not_found" in shared_user.run("log", "--tool", "scrape", "--since", "1h"))
