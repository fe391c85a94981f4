import asyncio
import os
import subprocess
import threading

import pytest

from tripod.app.conversation.model.status import Command, Status
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.settings import read_settings
from tripod.app.web.completions import offered_commands
from tripod.app.workspace.cached_lookup import CachedLookup
from tripod.app.workspace.folders import folders_at
from tripod.app.workspace.fuzzy import Searchable
from tripod.app.workspace.git import Branch, read_branch
from tripod.app.workspace.listing import list_paths
from tripod.app.workspace.reading import Unreadable, locate, read_lines


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "project").mkdir()
    return tmp_path.resolve() / "project"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def git(folder, *arguments):
    author = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    return subprocess.check_output(["git", *author, *arguments], cwd=folder, text=True).strip()


def commit_all(folder):
    git(folder, "init", "--quiet", "--initial-branch", "main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "All")


@pytest.mark.parametrize("in_git", [True, False])
def test_a_listing_honours_every_gitignore_and_has_what_is_there_now(project, in_git):
    write(project, {".gitignore": "*.log\nbuild/", "src/.gitignore": "!kept.log", "gone": "", "lib/a": ""})
    if in_git:
        commit_all(project / "lib")
        commit_all(project)
    write(project, dict.fromkeys(("a.log", "build/b", "src/kept.log", "new é", "bad\udcff", "own/b"), ""))
    commit_all(project / "own")
    (project / "gone").unlink()
    (project / "loop").symlink_to(project)
    assert set(list_paths(project)) - {"loop"} == {
        *(".gitignore", "new é", "src/", "src/.gitignore", "src/kept.log"),
        *("lib/", "lib/a", "own/", "own/b"),
    }


def test_a_project_that_a_repository_above_ignores_is_listed(project):
    write(project.parent, {".gitignore": "*", "project/a": ""})
    git(project.parent, "init", "--quiet")
    assert list_paths(project) == ["a"]


def test_a_deleted_project_has_no_files_and_no_branch(project):
    project.rmdir()
    assert (list_paths(project), read_branch(project)) == ([], None)


@pytest.mark.parametrize(
    ("query", "first"),
    [("main", "src/main.py"), ("MAIN", "src/main.py"), ("srcutil", "src/util.py"), ("tb", "test_basket.py")],
)
def test_the_likeliest_path_comes_first(query, first):
    paths = ["test_basket.py", "main/other.py", "src/domain.py", "src/main.py", "src/util.py"]
    assert Searchable(paths).search(query, 5)[0].text == first


def test_an_agents_internal_commands_are_not_offered():
    status = Status(commands=(Command("__internal", "", ""), Command("my_own", "", "")))
    assert list(offered_commands(status)) == ["my_own", "btw", "rounds"]


def test_the_letters_that_match_are_marked():
    (found,) = Searchable(["é/über.py"]).search("ber", 5)
    assert found.segments() == [(False, "é/ü"), (True, "ber"), (False, ".py")]


def test_those_who_ask_during_a_look_share_the_next_one():
    began, gate, looks = threading.Event(), threading.Event(), []

    def look():
        began.set()
        gate.wait()
        looks.append(None)
        return len(looks)

    async def ask():
        survey = CachedLookup(look)
        first = asyncio.create_task(survey.fresh())
        await asyncio.to_thread(began.wait)
        later = asyncio.gather(survey.fresh(), survey.fresh())
        asyncio.get_running_loop().call_soon(gate.set)
        return [await first, *await later, await survey.latest()]

    assert asyncio.run(ask()) == [1, 2, 2, 2]


def test_a_plain_folder_has_no_branch_and_a_detached_head_is_its_commit(project):
    write(project, {"a": ""})
    assert read_branch(project) is None
    commit_all(project)
    git(project, "switch", "--quiet", "--detach")
    write(project, {"a": "changed", "b": ""})
    assert read_branch(project) == Branch(git(project, "rev-parse", "--short=7", "HEAD"), 2)


def test_looking_leaves_the_index_alone_and_runs_nothing_of_the_repository(project):
    write(project, {"a": "text", ".gitattributes": "a filter=own"})
    commit_all(project)
    hook = project / ".git/hooks/post-index-change"
    write(project, {hook: f"#!/bin/sh\ntouch {project.parent}/ran\n"})
    hook.chmod(0o755)
    for key, value in {"core.fsmonitor": hook, "filter.own.clean": hook, "filter.own.required": "1"}.items():
        git(project, "config", key, value)
    os.utime(project / "a", (1, 1))
    index = (project / ".git/index").read_bytes()
    assert read_branch(project) == Branch("main", 0)
    assert "a" in list_paths(project)
    assert (project / ".git/index").read_bytes() == index
    assert not (project.parent / "ran").exists()


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("../project-next-door/a", "outside the project"),
        ("out/a", "outside the project"),
        ("~/project-next-door/a", "outside the project"),
        ("../absent", "outside the project"),
        ("absent", "no such file"),
        ("binary", "binary"),
        ("huge", "too large to show: 6.0 MB"),
        ("pipe", "a pipe"),
        (".", "a folder"),
        ("circle", "cannot be read"),
        ("a\0", "not a path"),
    ],
)
def test_a_file_that_is_not_read_says_why(project, path, reason):
    write(project, {"../project-next-door/a": "private", "binary": "\0", "huge": ""})
    os.truncate(project / "huge", 6 * 2**20)
    os.mkfifo(project / "pipe")
    (project / "out").symlink_to("../project-next-door")
    (project / "circle").symlink_to("circle")
    with pytest.raises(Unreadable, match=reason):
        read_lines(project, locate(project, path))


def test_a_folder_that_becomes_a_link_is_not_followed(project):
    write(project, {"../outside/a": "private"})
    file = locate(project, "src/a")
    (project / "src").symlink_to("../outside")
    with pytest.raises(Unreadable):
        read_lines(project, file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_are_counted_as_an_editor_counts_them(project, encoding):
    (project / "a").write_bytes("é\f\r\nb\n".encode(encoding))
    (project / "link").symlink_to("a")
    assert read_lines(project, locate(project, "link")) == ["é\f", "b"]


def test_a_half_typed_path_offers_folders(project):
    write(project, dict.fromkeys(("workshop/a", "Shop/a", ".shop/a", "other/a", "shop.txt"), ""))
    assert folders_at("~/project/sho").names == ("Shop", "workshop")
    assert folders_at(f"{project}/.").names == (".shop",)
    assert folders_at("project").problem
    assert folders_at("~/absent/").problem


def test_the_editor_is_a_name_or_an_address(project):
    def address(setting):
        write(project, {"config.toml": setting})
        editor = read_settings(project / "config.toml").chosen_editor()
        return editor.address(project / "a b#", 3, 0).replace(str(project), "")

    assert address("") == "vscode://file/a%20b%23:3:1"
    assert address('editor = "mine://{path}?at={line}"') == "mine:///a%20b%23?at=3"
    for mistake in ("vim", "mine://{file}", "{path}"):
        with pytest.raises(SettingsError, match="editor: give one of vscode"):
            address(f'editor = "{mistake}"')
