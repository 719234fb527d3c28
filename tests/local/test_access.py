"""Which files can be read, by whom."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.support.app import app
from tests.support.client import ToolFailed, run_cli
from tests.support.folders import call, make
from tests.support.network import connect, serve_http
from trotline.failures import Failure, InvalidArgument, NotAllowed, NotFound, TooLarge
from trotline.local import files, walking
from trotline.settings.sources import load_settings

on_posix = pytest.mark.skipif(os.name == "nt", reason="It needs links and pipes")


@pytest.fixture
def notes(tmp_path):
    make(tmp_path, {"outside.txt": "The vault code is kestrel.", "My notes2/a.txt": "Also kestrel."})
    return make(
        tmp_path / "My notes",
        {
            "tides.md": "# Tides\n\nHigh water is at noon.",
            ".env": "KEY=kestrel",
            ".git/config": "url = kestrel",
            ".gitignore": "build/\n*.key\n",
            "build/out.txt": "kestrel",
            "sub/prod.key": "kestrel",
        },
    )


async def test_no_file_is_read_unless_its_folder_is_allowed(notes):
    async with app() as services:
        for tool in ("read_url", "search_site"):
            with pytest.raises(NotAllowed, match="--allow-folder DIR"):
                await call(services, tool, url=str(notes / "tides.md"))


async def test_a_file_is_read_by_its_path_or_its_url_however_that_is_spelt(notes, monkeypatch):
    make(notes, {"C# Übung?.txt".replace("?", "?" * (os.name != "nt")): "Low water is at six."})
    [odd] = notes.glob("C#*")
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(notes.parent))
    async with app(allow_folder=["~/My notes/"]) as services:
        path = notes / "tides.md"
        for url in (str(path), path.as_uri(), f'"{path}"', "~/My notes/tides.md", f"{notes}/sub/../tides.md"):
            assert "High water" in await call(services, "read_url", url=url)
        text = await call(services, "read_url", url=str(odd))
        source = text.partition("URL Source: ")[2].split()[0]
        assert "C%23%20Übung" in source
        assert await call(services, "read_url", url=source) == text
        with pytest.raises(InvalidArgument, match="is a folder"):
            await call(services, "read_url", url=str(notes))
        with pytest.raises(InvalidArgument, match=r"no full path. Give a path under file:.*My%20notes"):
            await call(services, "read_url", url="./tides.md")
        with pytest.raises(NotFound, match=r"there is no file:.*absent.md"):
            await call(services, "read_url", url=str(notes / "absent.md"))


@on_posix
async def test_what_is_left_out_can_be_neither_read_nor_found(notes):
    (notes / "link.txt").symlink_to(notes.parent / "outside.txt")
    (notes / "up").symlink_to(notes.parent)
    (notes / "settings.txt").symlink_to(notes / ".env")
    (notes / "same.md").symlink_to(notes / "tides.md")
    os.mkfifo(notes / "pipe")
    names = [".env", ".git/config", "build/out.txt", "sub/prod.key", "link.txt", "up/outside.txt", "pipe"]
    names += ["settings.txt", "../outside.txt", "../My notes2/a.txt", "sub/%2e%2e/%2e%2e/outside.txt"]
    async with app(allow_folder=[str(notes)]) as services:
        for name in names:
            with pytest.raises(NotAllowed):
                await call(services, "read_url", url=f"{notes.as_uri()}/{name}")
        for name in ("build", ".git", "up", ".."):
            with pytest.raises(NotAllowed):
                await call(services, "search_site", url=f"{notes}/{name}", query="kestrel")
        answer = await call(services, "search_site", url=str(notes), query="kestrel")
        assert (answer["results"], answer["pages_indexed"], answer["complete"]) == ([], 1, True)
        assert "3 whose name begins with a dot; 2 that .gitignore names; 4 being a link" in answer["notes"][0]
        assert "High water" in await call(services, "read_url", url=str(notes / "same.md"))


async def test_a_refusal_does_not_tell_whether_a_file_outside_exists(notes):
    async with app(allow_folder=[str(notes)]) as services:
        messages = set()
        for name in ("outside.txt", "absent.txt"):
            with pytest.raises(NotAllowed) as refusal:
                await call(services, "read_url", url=str(notes.parent / name))
            messages.add(str(refusal.value))
        assert len(messages) == 1


@on_posix
def test_a_link_or_a_pipe_that_takes_a_files_place_is_not_read(notes):
    (notes / "link.txt").symlink_to(notes.parent / "outside.txt")
    (notes / "up").symlink_to(notes.parent)
    os.mkfifo(notes / "pipe")
    for name in ("link.txt", "up/outside.txt", "pipe"):
        with pytest.raises(Failure):
            files.read(str(notes / name), 1000)


async def test_our_own_state_is_left_out_even_inside_an_allowed_folder(tmp_path, home):
    make(home, {"logins/server.json": '{"token": "kestrel"}'})
    async with app(allow_folder=[str(tmp_path), str(home / "logins")]) as services:
        with pytest.raises(NotAllowed, match="Trotline's own"):
            await call(services, "read_url", url=str(home / "logins/server.json"))
        assert (await call(services, "search_site", url=str(tmp_path), query="kestrel"))["results"] == []


async def test_the_settings_file_is_left_out(notes):
    config = make(notes, {"trotline.toml": "tokens = {ann = 'kestrel'}"}) / "trotline.toml"
    async with app({"TROTLINE_CONFIG": str(config)}, allow_folder=[str(notes)]) as services:
        with pytest.raises(NotAllowed, match="Trotline's own"):
            await call(services, "read_url", url=str(config))


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems take only valid names")
async def test_a_name_that_is_no_text_is_found_and_opened(notes):
    make(notes, {"caf\udce9/men\udcfa.txt": "Soup of the day."})
    async with app(allow_folder=[str(notes)]) as services:
        [found] = (await call(services, "search_site", url=str(notes), query="soup"))["results"]
        assert found["url"].endswith("/caf%E9/men%FA.txt#L1")
        assert "Soup" in await call(services, "read_url", url=found["url"])


async def test_a_folder_that_is_left_out_can_be_allowed_by_name(notes):
    async with app(allow_folder=[str(notes), str(notes / "build")]) as services:
        assert "kestrel" in await call(services, "read_url", url=str(notes / "build/out.txt"))
    async with app(allow_folder=[str(notes / "sub")]) as services:
        with pytest.raises(NotAllowed, match="gitignore"):  # The repository's rules still hold.
            await call(services, "read_url", url=str(notes / "sub/prod.key"))


async def test_a_file_past_the_limit_is_refused(notes):
    make(notes, {"long.txt": "word " * 500_000})
    async with app(allow_folder=[str(notes)], max_download_bytes=1 << 20, max_pdf_bytes=1 << 20) as services:
        with pytest.raises(TooLarge, match="limit of 1 MiB"):
            await call(services, "read_url", url=str(notes / "long.txt"))


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
@pytest.mark.parametrize("seed", range(40))
def test_the_files_are_those_that_git_does_not_ignore(tmp_path, seed):
    chance, folders, names = (
        random.Random(seed),
        ["", "a/", "a/b/", "b/", "logs/", "a/logs/"],
        ["x.log", "y.md", "z"],
    )
    rules = [
        "*.log",
        "a",
        "b/",
        "/b",
        "logs/",
        "logs/*",
        "a/b",
        "**/z",
        "a/**",
        "*",
        "*/",
        "y.*",
        "/z",
    ]
    rules += ["[xz]*", "[!x].*", "?", "a/**/z", "**/logs/", "x**g", "\\z  ", "[[:alpha:]]", "[z-a", "*/y.md"]
    root = make(tmp_path / "repository", {folder + name: "text" for folder in folders for name in names})
    for folder in chance.sample(folders, 3):
        lines = ["!" * (chance.random() < 0.4) + rule for rule in chance.sample(rules, chance.randint(1, 3))]
        make(root, {f"{folder}.gitignore": "\ufeff" + "\r\n".join(["# Ours", "!", *lines])})
    git = [shutil.which("git"), "-C", root]
    subprocess.run([*git, "init", "-q"], check=True, env={"HOME": str(tmp_path)})
    listed = subprocess.check_output(
        [*git, "ls-files", "-o", "--exclude-standard"], env={"HOME": str(tmp_path)}
    )
    ours = walking.list_files(walking.Place.of(os.path.realpath(root), (), True), []).files
    assert {each.path[1:] for each in ours} == {n for n in listed.decode().split() if ".gitignore" not in n}


async def test_on_a_network_an_owner_has_only_the_folders_granted_to_it(notes, tmp_path):
    config = (
        make(tmp_path, {"config.toml": f"[access.bob]\n[access.ann]\nfolders = ['{notes}']"}) / "config.toml"
    )
    flags, url = ("--config", str(config), "--allow-folder", str(notes)), str(notes / "tides.md")
    with serve_http(*flags, env={"TROTLINE_TOKENS": "ann=first,bob=second"}) as server:
        async with connect(server.url, token="first") as ann, connect(server.url, token="second") as bob:
            assert "High water" in await ann.text("read_url", url=url)
            assert (await ann.json("search_site", query="water"))["results"]
            for tool, arguments in [("read_url", {"url": url}), ("search_site", {"url": str(notes)})]:
                with pytest.raises(ToolFailed, match=r"not_allowed.*\[access.NAME\]"):
                    await bob.text(tool, **arguments)
            with pytest.raises(ToolFailed, match="nothing is indexed"):
                await bob.text("search_site", query="water")
            assert await bob.json("site_list") == {"sites": []}


async def test_an_anonymous_client_does_not_get_the_index_of_the_local_user(notes):
    async with app(allow_folder=[str(notes)]) as services:
        assert (await call(services, "search_site", query="water"))["results"]
    async with app(allow_folder=[str(notes)], http="127.0.0.1:0") as services:
        with pytest.raises(NotFound, match="nothing is indexed"):
            await call(services, "search_site", query="water")
        assert await call(services, "site_list") == {"sites": []}


def test_a_grant_to_nobody_stops_the_start(tmp_path):
    config = make(tmp_path, {"config.toml": "[access.anne]\nfolders = ['/srv']"}) / "config.toml"
    done = run_cli(
        "serve", "--http", "127.0.0.1:0", "--config", str(config), env={"TROTLINE_TOKENS": "ann=a"}
    )
    assert (done.returncode, done.stderr) == (2, "trotline: access names 'anne'. Valid values: ann.\n")


def test_a_folders_name_may_have_spaces_and_commas():
    folders = ("/My notes, 2026", "/srv")
    assert load_settings({}, {"TROTLINE_ALLOW_FOLDER": os.pathsep.join(folders)}).allow_folder == folders
    assert load_settings({"allow_folder": [*folders]}, {}).allow_folder == folders


def test_a_clients_entry_gets_the_full_path(tmp_path):
    printed = run_cli("config", "cursor", "--allow-folder", "notes", cwd=tmp_path).stdout
    assert str(tmp_path / "notes").replace("\\", "\\\\") in printed
    assert sys.executable.replace("\\", "\\\\") in printed
