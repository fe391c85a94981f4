"""Pull requests and issues through the real gh, and links where there is none."""

import pytest

from features.support.repositories import git, write
from features.support.tasks import add_hook, commit, text_of, value_in
from features.support.waiting import eventually_equal
from tripod.app.branches.forges import forge_at


def test_a_pull_request_is_opened_followed_and_merged(project, github):
    commit(project.folder, {".github/PULL_REQUEST_TEMPLATE.md": "## Testing"})
    task = project.start("@@write c.txt c", branch="task")
    assert "Commit first" in task.refused("pull-request", new="1")
    task.commit("Add c\n\nFor the cart.")
    form = task.act("pull-request", new="1").text
    assert (value_in(form, "subject"), "For the cart.\n\n## Testing" in form) == ("Add c", True)
    task.act("pull-request/create", subject="--Add c", body="Why\r\nHow")
    (pull,) = github.pulls
    assert [pull[key] for key in ("title", "body", "baseRefName", "headRefName")] == [
        "--Add c",
        "Why\nHow",
        "main",
        "task",
    ]
    task.shows("#1 open")

    failed = {"__typename": "CheckRun", "name": "unit", "status": "COMPLETED", "conclusion": "FAILURE"}
    pull["checks"] = [failed | {"detailsUrl": "javascript:alert(1)"}]
    said = {"comments": {"nodes": [{"author": {"login": "ann"}, "body": "<b>Rename</b> it"}]}}
    github.threads = [{"path": "c.txt", "line": 1, **said}, {"path": "done.txt", "isResolved": True, **said}]
    shown = task.act("pull-request").text
    assert not any(text in shown for text in ("javascript:", "<b>Rename", "done.txt"))
    task.shows("#1 checks failed")
    for fields in task.buttons(shown):
        task.act("pull-request/hand", **fields)
    check, comment = (one["text"] for one in task.entries("user")[1:])
    assert check.startswith("The check “unit” failed")
    assert comment.startswith("ann commented on c.txt:1 in this branch's pull request:\n\n> <b>Rename</b> it")

    task.until("idle")
    commit(task.folder, {"d.txt": "d"})
    assert "different commits" in task.refused("branch/merge", **task.merge_fields(pull_request="1"))
    task.act("branch/push")
    task.act("branch/merge", **task.merge_fields("squash", pull_request="1"))
    assert [(one["mergeMethod"], one["expectedHeadOid"]) for one in github.merges] == [
        ("SQUASH", task.git("rev-parse", "HEAD"))
    ]
    task.shows("Archive this task")


def test_an_issue_becomes_the_prompt(project, github):
    assert project.chat().act("issue", issue="#7").text == (
        "The cart is empty (#7)\nhttps://github.com/octo/shop/issues/7"
        "\n\nAfter login.\n\nann commented:\nOn Safari too"
    )


@pytest.fixture
def with_setup(project):
    write(project.folder, {".env": "KEY", ".worktreeinclude": ".env"})
    project.git("add", ".worktreeinclude")
    project.settings("setup = 'touch ready'")
    project.git("push", "-q", "origin", "main")


@pytest.mark.usefixtures("with_setup")
def test_the_users_own_pull_request_is_set_up_and_pushed_to(project, github):
    project.push_from_elsewhere({"c.txt": "c"}, "mine")
    github.add_pull("mine")
    task = project.start("@@write d.txt d", where="pull", pull="1")
    assert (task.branch, (task.folder / "ready").exists(), (task.folder / ".env").exists()) == (
        "mine",
        True,
        True,
    )
    task.commit("More")
    task.act("branch/push")
    assert git(project.bare, "log", "-1", "--format=%s", "mine") == "More\n"


@pytest.mark.usefixtures("with_setup")
@pytest.mark.parametrize("answer", ["trust", "postpone"])
def test_someone_elses_pull_request_asks_before_anything_is_copied_or_run(project, github, answer):
    project.push_from_elsewhere({"c.txt": "c"}, "refs/pull/1/head")
    github.add_pull("main", "stranger", fork=True)
    write(project.folder.parent, {"hooks/post-checkout": "#!/bin/sh\ntouch hooked"})
    (project.folder.parent / "hooks" / "post-checkout").chmod(0o755)
    project.git("config", "core.hooksPath", str(project.folder.parent / "hooks"))
    task = project.start(where="pull", pull="https://github.com/octo/shop/pull/1/files", wait=False)

    def present():
        return [name for name in ("c.txt", ".env", "ready", "hooked") if (task.folder / name).exists()]

    task.shows("someone else's pull request")
    assert (task.branch, present(), task.entries("user")[0]["delivery"]) == ("pr-1", ["c.txt"], "waiting")
    assert task.git("config", "branch.pr-1.remote") == "https://github.com/stranger/shop.git"
    if answer == "trust":
        task.post("/api/trust", project=str(task.folder))
    else:
        task.act("trust/postpone")
    eventually_equal(lambda: len(task.entries("agent")), 1)
    assert present() == (["c.txt", ".env", "ready"] if answer == "trust" else ["c.txt"])


def test_another_forge_gets_a_link_to_its_own_page(project):
    task = project.start("@@write c.txt c", branch="task")
    task.commit()
    project.git("remote", "set-url", "origin", "git@gitlab.com:octo/shop.git")
    project.git("config", f"url.{project.bare}.insteadOf", "git@gitlab.com:octo/shop.git")
    assert "Push first" in task.act("pull-request", new="1").text
    shown = task.act("pull-request/push").text
    assert "https://gitlab.com/octo/shop/-/merge_requests/new?merge_request%5Bsource_branch%5D=task" in shown
    assert "Push first" not in text_of(shown)


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        (
            "https://me:secret@github.com/o/r.git",
            "https://github.com/o/r/compare/main...a%23b?expand=1&title=T&body=B",
        ),
        ("ssh://git@codeberg.org:22/o/r.git", "https://codeberg.org/o/r/compare/main...a%23b"),
        ("git@bitbucket.org:o/r", "https://bitbucket.org/o/r/pull-requests/new?source=a%23b&dest=main"),
        ("http://code.lan:3000/o/r/", "http://code.lan:3000/o/r"),
        ("/srv/git/r.git", None),
        ("file:///srv/git/r.git", None),
    ],
)
def test_a_remotes_address_gives_its_page(remote, link):
    forge = forge_at(remote)
    assert (forge and forge.new_pull_request("main", "a#b", "T", "B")) == link


def test_the_hooks_of_someone_elses_pull_request_wait_for_trust(project, github):
    project.push_from_elsewhere({"c.txt": "c"}, "refs/pull/1/head")
    github.add_pull("main", "stranger", fork=True)
    add_hook(project.folder, "pre-commit", "touch hooked")
    task = project.start("@@write d.txt d", where="pull", pull="1")
    assert "A change" in task.act("pull-request").text
    on_top = project.start("@@write d.txt d", base="pr-1")
    for one in (task, on_top):
        assert "Trust the folder first" in one.refused("changes/commit", **one.commit_fields())
        assert not (one.folder / "hooked").exists()
    task.post("/api/trust", project=str(task.folder))
    task.commit()
    assert (task.folder / "hooked").exists()


def test_a_branch_named_like_a_number_is_not_taken_for_that_pull_request(project, github):
    project.push_from_elsewhere({"d.txt": "d"}, "other")
    github.add_pull("other")
    task = project.start("@@write c.txt c", branch="1")
    task.commit("Add c")
    assert value_in(task.act("pull-request", new="1").text, "subject") == "Add c"
