"""A worktree starts as the project is, and its work comes back whole or not at all."""

import re
import shutil

import pytest

from features.support.remote import Remote
from features.support.repositories import git, make_repository, write
from features.support.tasks import commit
from features.support.waiting import eventually_equal
from features.support.workbench import on_workbench

LINES = "".join(f"{number}\n" for number in range(20))


def files_in(folder):
    return {
        str(file.relative_to(folder)): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file() and ".git" not in file.parts
    }


@pytest.mark.parametrize("kind", ["repository", "folder in a repository", "no commit yet", "plain"])
@on_workbench
async def test_it_starts_with_the_uncommitted_work_and_leaves_nothing_behind(bench, kind):
    root = bench.project
    project = root / "part" if "folder" in kind else root
    write(
        project, {"kept.txt": "a\r\n", "gone.txt": "", "edited.txt": "old", ".gitattributes": "* text=auto"}
    )
    if "repository" in kind:
        make_repository(root, {})
    elif kind != "plain":
        git(root, "init", "-q")
    (project / "gone.txt").unlink()
    write(project, {"edited.txt": "new", "untracked/new.txt": "new"})
    worktree = await bench.comparisons._create(project, "Task", sandboxed=False)
    assert files_in(worktree.project) == files_in(project)
    assert worktree.changes() == ([], [])
    if "repository" in kind:
        assert git(worktree.root, "diff", "--name-status") == git(root, "diff", "--name-status")

    write(worktree.root, {"top.txt": ""})
    write(worktree.project, {"edited.txt": "newer"})
    changes, stranded = worktree.changes()
    assert ([change.path for change in changes], stranded) == (
        (["edited.txt"], ["top.txt"]) if "folder" in kind else (["edited.txt", "top.txt"], [])
    )
    await bench.comparisons._delete(worktree)
    assert not [
        *bench.home.glob("worktrees/*"),
        *root.glob(".git/worktrees/*"),
        *root.glob(".git/refs/*/task"),
    ]


def begin(world):
    world.add_fake("pi")
    make_repository(world.project, {"a.txt": LINES})
    world.start()
    chat = Remote(world, "pi")
    chat.address = chat.post(f"{chat.address}/worktree").headers["HX-Redirect"]
    chat.turn("@@write 0.txt first @@edit a.txt 19 nineteen @@write sub/new.txt new")
    return chat


def test_keeping_merges_with_what_the_project_has_gained_and_never_half_applies(world):
    chat = begin(world)
    keep = f"{chat.address}/worktree/keep"
    for obstacle, reason in (
        ({"a.txt": LINES.replace("19", "mine")}, "conflicting changes in a.txt"),
        ({"a.txt": f"mine\n{LINES}"}, "your uncommitted work in a.txt"),
        ({"a.txt": LINES, "sub": "a file"}, "Nothing was changed. sub/new.txt"),
    ):
        write(world.project, obstacle)
        before = files_in(world.project)
        assert reason in chat.request("POST", keep, status=409).text
        assert files_in(world.project) == before

    (world.project / "sub").unlink()
    commit(world.project, {"a.txt": f"mine\n{LINES}"})
    before = files_in(world.project)
    successor = Remote(world, address=chat.request("POST", keep).headers["HX-Redirect"])
    assert (world.project / "a.txt").read_text() == f"mine\n{LINES}".replace("19", "nineteen")
    assert not list(world.home.glob("worktrees/*"))
    successor.undo(entry=successor.entries("changes")[0]["id"])
    assert files_in(world.project) == before


def test_unsaved_work_goes_only_when_the_user_agrees(world):
    chat = begin(world)
    assert "not in the project" in chat.request("POST", f"{chat.address}/worktree/discard", status=409).text
    chat.request("POST", f"{chat.address}/filing", status=409, data={"action": "delete"})
    (copy,) = world.home.glob("worktrees/*/copy")
    shutil.rmtree(copy)
    assert "changes cannot be read" in chat.request("GET", f"{chat.address}/worktree").text
    chat.act("worktree/discard", agreed="1")
    assert not [*world.home.glob("worktrees/*"), *world.project.glob(".git/worktrees/*")]


def test_a_fork_in_a_worktree_belongs_to_the_project_and_holds_the_worktree_while_it_works(world):
    chat = begin(world)
    forking = chat.post(f"{chat.address}/entries/{chat.entries('user')[0]['id']}/fork", text="@@hold never")
    fork = Remote(world, address=forking.headers["HX-Redirect"])
    fork.until("working")
    fork.send("/btw Use tabs")
    assert "still working" in chat.request("POST", f"{chat.address}/worktree/keep", status=409).text
    chat.act("worktree/discard", agreed="1")
    fork.until("asleep")
    assert "Use tabs" in chat.request("GET", f"{Remote(world, 'pi').address}/notes").text
    follow_up = re.search(r"/compare/\w+", chat.request("GET", chat.address).text)[0] + "/messages"
    assert (
        "not sent" in chat.request("POST", follow_up, status=409, data={"sending": "a", "text": "More"}).text
    )


@pytest.mark.parametrize("approvals", ["agent", "guarded"])
def test_an_ignored_file_that_the_agent_wrote_is_not_cleared_away(world, approvals):
    world.add_real("pi")
    make_repository(world.project, {".gitignore": ".env"})
    world.start()
    chat = Remote(world, "pi")
    chat.act("approvals", approvals=approvals)
    chat.address = chat.post(f"{chat.address}/worktree").headers["HX-Redirect"]
    chat.turn("@@write .env KEY @@write new.txt new")
    chat.request("POST", f"{chat.address}/worktree/keep")
    assert (world.project / "new.txt").exists()
    assert [file.read_text().strip() for file in world.home.glob("worktrees/*/copy/*/.env")] == ["KEY"]


def test_what_only_the_check_wrote_is_not_work_and_a_refused_follow_up_loses_no_later_one(world):
    world.add_fake("pi")
    world.add_fake("Plain")
    world.configure('check = "date +%N > check.log"')
    make_repository(world.project, {"a.txt": ""})
    world.start()
    first = Remote(world, "plain")
    entrants = {"entrant:0:plain": "", "entrant:0:pi": ""}
    address = first.post("/compare", text="Hello", **entrants).headers["HX-Redirect"]

    def settled():
        page = first.request("GET", address).text
        return page.count("Passed"), page.count("It changed no file.")

    eventually_equal(settled, (2, 2))
    refused = first.request(
        "POST", f"{address}/messages", status=409, data={"sending": "a", "text": "/unknown"}
    )
    assert re.fullmatch("pi did not get it: .* The others did.", refused.text)
    eventually_equal(settled, (2, 2))
    first.post(f"{address}/messages", sending="a", text="Again")
    for id in re.findall(r'id="contender-(\w+)"', first.request("GET", address).text):
        assert Remote(world, address=f"/c/{id}").entries("user")[-1]["text"] == "Again"
    eventually_equal(settled, (2, 2))


@on_workbench
async def test_a_commit_that_a_checkout_left_behind_gets_a_branch_too(bench):
    make_repository(project := bench.project, {"a": ""})
    worktree = await bench.comparisons._create(project, "Task", sandboxed=False)
    for message in ("First try", "Second try"):
        git(worktree.root, "checkout", "-q", "--detach", "work")
        git(worktree.root, "commit", "-q", "--allow-empty", "-m", message)
    branches = worktree.save_commits().split(" and ")
    assert [git(project, "log", "-1", "--format=%s", one) for one in branches] == [
        "Second try\n",
        "First try\n",
    ]


@on_workbench
async def test_an_ignored_file_is_unsaved_work_unless_it_is_a_tools_usual_output(bench):
    make_repository(project := bench.project, {".gitignore": "*.env\n*.pyc\nbuild/\nnode_modules/\n"})
    worktree = await bench.comparisons._create(project, "Task", sandboxed=False)
    write(worktree.root, dict.fromkeys(("my.env", "build/notes", "node_modules/x/y.js", "lib/a.pyc"), "text"))
    assert worktree.changes() == ([], ["build/", "my.env"])
