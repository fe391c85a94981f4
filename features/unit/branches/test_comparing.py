"""A comparison works on real branches, with the project's own setup and check."""

import re

import pytest

from features.support.repositories import write
from features.support.tasks import Task, commit
from features.support.waiting import eventually_equal


@pytest.mark.parametrize("has_moved", [False, True])
def test_keep_brings_the_commits_and_the_rest_of_the_work(project, has_moved):
    write(project.folder, {".env": "KEY"})
    project.settings("copy = ['.env']\nsetup = 'touch generated.txt'\ncheck = 'test -e .env'")
    write(project.folder, {"b.txt": "mine"})
    chat = project.chat()
    fields = {"project": str(project.folder), "text": "Add c\n@@write c.txt c", "entrant:0:pi": ""}
    address = chat.post("/compare", **fields).headers["HX-Redirect"]
    eventually_equal(lambda: "Keep this one" in chat.request("GET", address).text, True)
    task = Task(
        project.world, address=re.search(r'hx-post="(/c/\w+)/worktree', chat.request("GET", address).text)[1]
    )
    task.shows("Check passed")
    assert task.branch == "pi-add-c"
    commit(task.folder, {"d.txt": "d"}, "Made there")
    if has_moved:
        commit(project.folder, {"later.txt": ""})
    task.act("worktree/keep")
    assert "Made there" in project.git("log", "--format=%s")
    assert project.git("status", "--porcelain") == "M b.txt\n?? c.txt"
    assert (project.git("branch"), len(project.git("worktree", "list").splitlines())) == ("* main", 1)


@pytest.mark.parametrize("committed_as", ["notes.txt", "moved.txt"])
def test_keep_never_commits_the_users_uncommitted_work(project, committed_as):
    write(project.folder, {"notes.txt": "mine"})
    chat, before = project.chat(), project.git("rev-parse", "HEAD")
    fields = {"project": str(project.folder), "text": "@@write c.txt c", "entrant:0:pi": ""}
    address = chat.post("/compare", **fields).headers["HX-Redirect"]
    eventually_equal(lambda: "Keep this one" in chat.request("GET", address).text, True)
    task = Task(
        project.world, address=re.search(r'hx-post="(/c/\w+)/worktree', chat.request("GET", address).text)[1]
    )
    commit(task.folder, {"c.txt": "c"})
    assert "these files, and 1 commit." in chat.request("GET", address).text
    (task.folder / "notes.txt").unlink()
    commit(task.folder, {committed_as: "mine"}, "All of it")
    assert "your uncommitted work in notes.txt" in chat.request("GET", address).text
    task.act("worktree/keep")
    assert (project.git("rev-parse", "HEAD"), project.git("status", "-s")) == (
        before,
        f"?? c.txt\n?? {committed_as}",
    )
    assert "All of it" in project.git("log", "--branches", "--format=%s")
