import json
import os
import subprocess
from pathlib import Path

import keyring
import pytest
from tiny_models import make_roberta
from user import CHILD, SECONDS, TROTLINE, WORDS, eventually

from trotline.search.registry import search_routes


def search_only_at(site, user):
    others = ",".join(route.name for route in search_routes() if route.name != "searxng")
    user.env |= {"TROTLINE_SEARXNG_URL": site, "TROTLINE_DISABLED_ROUTES": others}


def test_output_through_a_pipe_is_utf8(user, site):
    assert WORDS in user.run("read", site)
    assert WORDS in user.run("call", "read_url", "-", stdin="\ufeff" + json.dumps({"url": site}))
    assert WORDS in user.run("run", user.write("tide.py", f"print({WORDS!r})\r\n"))
    search_only_at(site, user)
    assert WORDS in user.run("search", "tides")


def test_errors_through_a_pipe_are_utf8(user):
    assert "Zoë潮.md" in user.run("read", r".\Zoë潮.md", status=1)
    assert "Zoë潮" in user.run("Zoë潮", status=2)


@pytest.mark.parametrize("command", [("tools",), ("search", "tides")])
def test_a_pipe_whose_reader_has_gone_is_no_error(user, site, command):
    search_only_at(site, user)
    with user.start([TROTLINE, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read().decode(errors="replace"), process.wait(SECONDS)) == ("", 0)


def test_damaged_files_are_replaced(user, site):
    """Windows deletes no file that is still open."""
    arguments = ("call", "search_site", json.dumps({"url": f"{site}/docs/", "query": "ferry"}))
    user.run(*arguments)
    files = [*user.home.rglob("*.db")]
    assert {"sites.db", "calls.db"} <= {file.name for file in files}
    for file in files:
        file.write_bytes(file.read_bytes()[:1000])
    assert "north pier" in user.run(*arguments)
    assert all(file.stat().st_size > 1000 for file in files)


def test_a_model_finds_a_passage_by_its_meaning(user):
    make_roberta(user.home / "model", ["ferry boat", "bread loaf"], layers=0)
    user.env |= {"TROTLINE_EMBEDDING_MODEL": str(user.home / "model"), "TROTLINE_RERANK_MODEL": "none"}
    user.write("Notes/bread.md", "The bread needs an hour.")
    notes = user.write("Notes/潮.md", "The ferry leaves at seven.").parent
    with user.serve("--allow-folder", notes) as client:

        def found():
            return json.loads(client.call("search_site", url=str(notes), query="boat"))["results"]

        assert eventually(found)[0]["url"].partition("#")[0].endswith("/潮.md")
        assert client.call("run_code", code="6 * 7") == "42"
        client.process.kill()  # Its workers must end too.


def test_the_usual_settings_file_is_read_as_notepad_saves_it(user):
    del user.env["WIN_PD_OVERRIDE_LOCAL_APPDATA"]
    (config := Path(os.environ["LOCALAPPDATA"], "trotline/config.toml")).parent.mkdir(exist_ok=True)
    note = user.write("Notes/note.md", WORDS)
    config.write_text(f"allow_folder = ['{note.parent}']\n", "utf-8-sig")
    try:
        assert WORDS in user.run("call", "read_url", json.dumps({"url": str(note)}))
    finally:
        config.unlink()


def test_a_sign_in_is_kept_in_the_credential_manager(user, site):
    said = user.run("login", site, "--header", "Authorization", stdin="Bearer open-sesame\r\n")
    assert "in the keyring" in said
    [file] = user.home.rglob("sign-ins/*.json")
    [item] = json.loads(file.read_bytes())["keyring_items"]
    assert type(keyring.get_keyring()).__name__ == "WinVaultKeyring"
    assert "open-sesame" in keyring.get_password(item, "login") and b"open-sesame" not in file.read_bytes()
    with user.serve() as client:
        assert "under the anchor" in client.call("read_url", url=f"{site}/private")
        user.run("logout", site)
        assert "anchor" not in client.call("read_url", url=f"{site}/private", fails=True)
        client.close()
    assert keyring.get_password(item, "login") is None


def test_an_entry_is_written_works_and_is_undone(user):
    theirs = {"mcpServers": {"kid": {"command": CHILD[0], "args": CHILD[1:]}}, "greeting": WORDS}
    before = json.dumps(theirs, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode()
    file = user.write("AppData/Roaming/Claude/claude_desktop_config.json", before)
    note = user.write("Notes/note.md", WORDS)
    for action, names in (("--write", {"kid", "trotline"}), ("--adopt", {"trotline"})):
        user.run("config", "claude-desktop", action, "--allow-folder", note.parent)
        servers = json.loads(after := file.read_bytes())["mcpServers"]
        assert set(servers) == names and after.count(b"\n") == after.count(b"\r\n")
        with user.serve(command=[servers["trotline"]["command"], *servers["trotline"]["args"]]) as client:
            assert WORDS in client.call("read_url", url=str(note))
            if action == "--adopt":
                assert WORDS in client.call("mcp_call", name="kid__echo", arguments={"words": WORDS})
            client.close()
        user.run("config", "claude-desktop", "--undo")
        assert file.read_bytes() == before
