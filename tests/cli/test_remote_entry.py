"""`trotline config CLIENT --url`"""

import json

import jsonc
import pytest

from tests.cli.client_files import Client
from trotline.settings.model import SettingsError

pytestmark = pytest.mark.usefixtures("user_home")
URL = "https://team.example/mcp"


def bearer(reference):
    return {"headers": {"Authorization": f"Bearer {reference}"}}


SHAPES = {
    "claude-code": {"type": "http", "url": URL, "timeout": 660_000} | bearer("${TROTLINE_TOKEN}"),
    "cursor": {"url": URL} | bearer("${env:TROTLINE_TOKEN}"),
    "vscode": {"type": "http", "url": URL} | bearer("${input:trotline-token}"),
    "continue": {"name": "trotline", "type": "streamable-http", "url": URL, "connectionTimeout": 660_000}
    | {"requestOptions": bearer("${{ secrets.TROTLINE_TOKEN }}")},
    "codex": {"url": URL, "bearer_token_env_var": "TROTLINE_TOKEN"}
    | {"tool_timeout_sec": 660, "startup_timeout_sec": 30},
    "gemini-cli": {"httpUrl": URL, "timeout": 660_000} | bearer("${TROTLINE_TOKEN}"),
    "windsurf": {"serverUrl": URL} | bearer("${env:TROTLINE_TOKEN}"),
    "zed": {"url": URL, "timeout": 600},
    "opencode": {"type": "remote", "url": URL, "oauth": False, "timeout": 660_000}
    | bearer("{env:TROTLINE_TOKEN}"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_entry_is_printed_written_and_undone_without_the_token(name, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("TROTLINE_TOKEN", "s3cret")
    client = Client(name, tmp_path)
    client.run("--url", "https://team.example", token="s3cret")
    printed = capsys.readouterr()
    assert client.servers(printed.out) == {"trotline": SHAPES[name]}
    assert ("cannot take a token from a variable" in printed.err) == (name == "zed")
    for flags in (["--write"], ["--write", "--url", "https://other.example"], ["--write", "--url", URL]):
        client.run(*flags, token="s3cret")
    assert client.servers()["trotline"] == SHAPES[name]
    assert "s3cret" not in client.text + printed.err
    client.run("--write")
    assert "command" in client.servers()["trotline"] and URL not in client.text
    client.run("--undo", "--url", URL)
    assert client.text == client.original


@pytest.mark.parametrize("inputs", [None, [], [{"id": "theirs"}]])
def test_vscode_gets_its_input_once_beside_the_users(tmp_path, inputs):
    client = Client(
        "vscode", tmp_path, json.dumps({"servers": {}} | ({} if inputs is None else {"inputs": inputs}))
    )
    for url in ("https://other.example", URL):
        client.run("--write", "--url", url)
    ours, *theirs = jsonc.loads(client.text)["inputs"]
    assert (ours["id"], ours["password"], theirs) == ("trotline-token", True, inputs or [])


def test_a_token_that_the_user_typed_in_stays_with_its_host(tmp_path):
    theirs = {"url": "https://team.example/old"} | bearer("typed")
    client = Client("zed", tmp_path, json.dumps({"context_servers": {"trotline": theirs}}))
    client.run("--write", "--url", URL)
    assert client.servers()["trotline"] == SHAPES["zed"] | bearer("typed")
    client.run("--write", "--url", "https://other.example")
    assert "typed" not in client.text
    client.run("--undo")
    assert client.text == client.original


def test_a_server_with_oauth_gets_no_header(tmp_path):
    (client := Client("cursor", tmp_path)).run("--write", "--url", URL, "--no-token")
    assert client.servers()["trotline"] == {"url": URL}


def test_adopted_servers_are_not_cut_off(tmp_path):
    (client := Client("cursor", tmp_path)).run("--adopt")
    adopted = client.text
    with pytest.raises(SettingsError, match="Run --undo first"):
        client.run("--write", "--url", URL)
    assert client.text == adopted


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("claude-desktop", ["--write", "--url", URL], "Connectors"),
        ("cursor", ["--adopt", "--url", URL], "--adopt is for"),
        ("cursor", ["--write", "--url", URL, "--tools", "all"], "--tools is for"),
        ("cursor", ["--write", "--url", "team.example"], "such as"),
        ("cursor", ["--write", "--url", ""], "such as"),
        ("cursor", ["--write", "--url", "https://ada:pass@team.example"], "login"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, name, flags, cause):
    client = Client(name, tmp_path)
    with pytest.raises(SettingsError, match=cause):
        client.run(*flags)
    assert client.text == client.original
