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
