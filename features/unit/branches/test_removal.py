"""A worktree goes with its last conversation, comes back with it, and outlasts meddling and crashes."""

import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from features.support.repositories import write
from features.support.tasks import add_hook, commit, text_of, value_in
from features.support.waiting import eventually_equal


@pytest.mark.slow
def test_it_goes_after_the_last_archiving_unless_it_holds_work(project):
    write(project.folder, {".env": "KEY"})
    project.settings(
        """copy = ['.env']\nsetup = 'mkdir build; touch build/x'"""
        """\nteardown = 'echo >> "$TRIPOD_PROJECT/down"'"""
    )
    clean, dirty, shared, undone = (project.start("@@write c.txt c", branch=name) for name in "abcd")
    project.start(where="existing", existing="c")
    for task in (undone, shared, clean):
        task.commit()
        assert "stays until" not in task.act("filing", action="archive").text
    undone.act("filing", action="unarchive")
    assert "uncommitted work (c.txt)" in dirty.act("filing", action="archive").text
    assert clean.folder.exists()
    clean.shows("Its worktree has been removed")
    dirty.told("Its worktree has not been removed. It has uncommitted work (c.txt).")
    assert [task.folder.exists() for task in (clean, dirty, shared, undone)] == [False, True, True, True]
    assert (project.folder / "down").read_text() == "\n"
    assert project.git("log", "-1", "--format=%s", "a") == "Work"


def test_what_would_be_lost_is_asked_about_and_reopening_brings_the_worktree_back(project):
    write(project.folder, {".env": "KEY"})
    project.settings("""copy = ['.env']\nteardown = 'test -e "$TRIPOD_PROJECT/may"'""")
    task = project.start("@@write c.txt c")
    task.commit()
    write(task.folder, {".env": "EDITED", "draft.txt": ""})
    assert "Archive it" in task.refused("filing", action="delete")
    task.act("filing", action="archive")
    with subprocess.Popen(["cat"], cwd=task.folder, stdin=subprocess.PIPE):
        question = task.get("branch/remove")
    assert all(text in text_of(question) for text in ("draft.txt", ".env", "cat (process"))
    assert "It has uncommitted work" in task.refused("branch/remove", agreed=value_in(question, "agreed"))
    agreed = value_in(task.get("branch/remove"), "agreed")
    assert "teardown command failed" in task.refused("branch/remove", agreed=agreed)
    (project.folder / "may").touch()
    task.act("branch/remove", agreed=agreed)
    assert not task.folder.exists()
    task.turn("@@read .env")
    assert (task.entries("tool")[-1]["output"], (task.folder / "c.txt").exists()) == ("KEY", True)
    assert not task.export()["conversation"]["archived"]


def test_a_worktree_that_was_deleted_by_hand_comes_back_with_its_commits(project):
    task = project.start("@@write c.txt c")
    task.commit()
    shutil.rmtree(task.folder)
    task.shows("deleted outside Tripod")
    task.turn("@@read c.txt")
    task.told("It had been deleted")
    assert task.entries("tool")[-1]["output"] == "c"


def test_a_worktree_that_was_switched_or_renamed_by_hand_says_so(project):
    task = project.start(branch="task")
    task.git("branch", "-m", "renamed")
    task.shows("renamed from main")
    task.git("checkout", "-q", "--detach")
    commit(task.folder, {"c.txt": "c"}, "Adrift")
    task.shows("switched from renamed to no branch")
    assert "No branch is checked out" in task.refused("branch/push")
    task.act("branch/switch", back="1")
    assert project.git("log", "-1", "--format=%s", "renamed-detached") == "Adrift"
    task.git("checkout", "-q", "-b", "other")
    task.shows("switched from renamed to other")
    task.act("branch/switch")
    assert (task.branch, "switched" in task.shelf()) == ("other", False)


def crash_in_hook(project, hook, request):
    """Kills Tripod while git is in the hook, which then fails."""
    world, reached = project.world, project.folder.parent / "reached"
    add_hook(project.folder, hook, f"touch {reached}; while [ -e {reached} ]; do sleep 0.05; done; exit 1")
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(request)
        eventually_equal(reached.exists, True)
        world.server.stop(signal.SIGKILL)
        assert isinstance(asked.exception(), httpx.TransportError)
    (project.folder / ".git" / "hooks" / hook).unlink()
    reached.unlink()
    eventually_equal(lambda: any(words[:1] == ["git"] for words in world.command_lines().values()), False)
    world.start()


def test_a_crash_while_making_a_worktree_leaves_nothing(project):
    crash_in_hook(project, "post-checkout", lambda: project.start(branch="task"))
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.start(branch="task").branch == "task"


@pytest.mark.parametrize(
    ("hook", "outcome"), [("pre-commit", "was not made"), ("post-merge", "had already been made")]
)
def test_a_crash_during_a_merge_is_settled(project, hook, outcome):
    task = project.start("@@write c.txt c", branch="task")
    task.commit()
    fields = task.merge_fields("squash" if hook == "pre-commit" else "rebase")
    crash_in_hook(project, hook, lambda: task.act("branch/merge", **fields))
    task.told(outcome)
    assert (task.git("status", "-sb"), project.git("status", "-sb")) == ("## task", "## main")
    assert (project.folder / "c.txt").exists() == ("Merged" in task.shelf()) == (hook == "post-merge")


def test_a_crash_during_setup_keeps_the_message_and_sets_up_again(project):
    project.settings(
        """setup = 'until [ -e "$TRIPOD_PROJECT/go" ]; do sleep 0.05; done; printf yes > ready'"""
    )
    task = project.start("@@read ready", wait=False)
    eventually_equal(lambda: len(task.commands("Setup")), 1)
    project.world.server.stop(signal.SIGKILL)
    project.world.start()
    (project.folder / "go").touch()
    task.act(f"entries/{task.entries('user')[0]['id']}/send")
    eventually_equal(lambda: task.entries("tool")[-1]["output"], "yes")


def test_what_the_check_made_is_asked_about_only_once_it_is_edited(project):
    project.settings("check = 'mkdir -p build; touch build/out'")
    task = project.start("@@write c.txt c")
    task.shows("Check passed")
    eventually_equal(lambda: "build/" in task.get("branch/remove"), False)
    write(task.folder, {"build/notes": "mine"})
    assert "build/" in task.get("branch/remove")
    task.turn("@@write d.txt d")
    eventually_equal(lambda: [one["status"] for one in task.commands("Check")], ["completed"] * 2)
    task.shows("Check passed")
    assert "build/" in task.get("branch/remove")


def test_work_that_appears_during_the_teardown_keeps_the_worktree(project):
    project.settings("teardown = 'touch late.txt'")
    task = project.start()
    task.act("filing", action="archive")
    assert "new uncommitted work (late.txt)" in task.refused("branch/remove", agreed="nothing")


def test_a_task_whose_branch_name_was_used_again_comes_back_with_its_own_commits(project):
    old = project.start("@@write c.txt old", branch="task")
    old.commit()
    old.act("filing", action="archive")
    old.act("branch/remove", agreed="nothing")
    project.git("branch", "-D", "task")
    new = project.start(branch="task")
    old.turn("@@read c.txt")
    assert (old.branch, new.branch, old.entries("tool")[-1]["output"]) == ("task-old", "task", "old")
