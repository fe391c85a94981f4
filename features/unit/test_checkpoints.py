"""Snapshots, and putting files back from them."""

import os
import shutil
import signal
import time

import pytest

from features.support.remote import Remote
from features.support.repositories import git, make_repository, write
from features.support.waiting import eventually_equal
from tripod.app.workspace.checkpoints import pruning, snapshots
from tripod.app.workspace.checkpoints.restoring import plan_undo, prepare, write_all
from tripod.app.workspace.checkpoints.snapshots import Snapshots
from tripod.app.workspace.checkpoints.span import Span
from tripod.app.workspace.committing import commit_command
from tripod.app.workspace.git import uncommitted


@pytest.fixture
def project(tmp_path):
    (project := tmp_path.resolve() / "project").mkdir()
    return project


def changes_by(project, work, named=()):
    taken, span = Snapshots(project.parent / "home", project), Span()
    span.open(taken, time.time() + 60)
    work()
    return taken, *span.close(taken, named)


def carry_out(versions, steps):
    return write_all(versions, prepare(versions, steps))


def contents(folder):
    return {
        str(path.relative_to(folder)): (
            path.readlink() if path.is_symlink() else (path.read_bytes(), os.access(path, os.X_OK))
        )
        for path in folder.rglob("*")
        if not path.is_dir() or path.is_symlink()
    }


@pytest.mark.parametrize("kind", ["plain", "git"])
def test_undo_gives_back_every_byte_and_leaves_the_users_git_alone(project, kind):
    files = {
        "crlf.txt": "a\r\nb\r\n",
        ".gitattributes": "* text=auto",
        "run.sh": "x",
        "dir/in.txt": "in",
        "odd\nname é": "",
        "swap": "file",
    }
    write(project, files | {"nested/own.txt": "own", "forced.log": "kept"})
    (project / "run.sh").chmod(0o755)
    if kind == "git":
        make_repository(library := project.parent / "library", {"lib.txt": "lib"})
        make_repository(project, {})
        git(project, "submodule", "add", "-q", str(library), "module")
        write(project, {".gitignore": "*.log"})
    write(project, {"module/lib.txt": "lib", "fresh/own.txt": "own"})
    git(project / "fresh", "init", "-q")
    before = contents(project)

    def work():
        write(
            project,
            dict.fromkeys(
                ("crlf.txt", "module/lib.txt", "fresh/own.txt", "forced.log", "odd\nname é", "made/new.txt"),
                "changed\n",
            ),
        )
        (project / "run.sh").chmod(0o644)
        shutil.rmtree(project / "dir")
        (project / "dir").symlink_to("nested")
        (project / "swap").unlink()
        write(project, {"swap/now-a-folder": ""})

    taken, changes, uncovered = changes_by(project, work)
    after, steps = contents(project), plan_undo(taken.versions, changes)
    assert not uncovered
    assert not any(step.warning or step.obstacle for step in steps)
    undone, failures = carry_out(taken.versions, steps)
    assert (failures, contents(project)) == ("", before)
    carry_out(taken.versions, plan_undo(taken.versions, undone))
    assert contents(project) == after


def test_a_file_that_only_stops_being_ignored_was_not_created(project):
    make_repository(project, {".gitignore": ".env\nbuild/", ".env": "secret", "build/out": ""})
    _, changes, _ = changes_by(project, lambda: write(project, {".gitignore": ""}))
    assert [change.path for change in changes] == [".gitignore"]


def test_what_no_snapshot_holds_is_named(project, monkeypatch):
    monkeypatch.setattr(snapshots, "LARGEST_FILE_MEGABYTES", 0.001)
    make_repository(project, {".gitignore": ".env", ".env": "a", "large": "x" * 5000})
    _, changes, uncovered = changes_by(project, lambda: write(project, {"large": "y", ".env": "b"}), [".env"])
    assert (changes, uncovered) == ([], [".env", "large"])


def test_an_edit_that_beats_the_snapshot_is_still_the_turns(project):
    write(project, {"a.txt": "before"})
    taken, span = Snapshots(project.parent / "home", project), Span()
    taken.take()
    write(project, {"a.txt": "the agent's"})
    span.open(taken, began=0)
    (change,), _ = span.close(taken, ())
    assert taken.versions.content(change.old) == b"before"
    assert "while the checkpoint was being taken" in change.doubt


def test_pruning_drops_old_turns_and_keeps_recent_ones(project):
    write(project, {"a.txt": "first"})
    taken, (old,), _ = changes_by(project, lambda: write(project, {"a.txt": "second"}))
    os.utime(next(taken.folder.glob("kept/*")), (0, 0))
    taken, (recent,), _ = changes_by(project, lambda: write(project, {"a.txt": "third"}))
    pruning.prune(taken.folder)
    assert [plan_undo(taken.versions, [change])[0].obstacle for change in (old, recent)] == [
        "Its saved copy has been pruned",
        "",
    ]
    assert changes_by(project, lambda: write(project, {"b.txt": ""}))[1][0].path == "b.txt"


def changed_in(chat, count):
    eventually_equal(lambda: len(chat.entries("changes")), count)
    return chat.entries("changes")[-1]


def test_undo_asks_about_another_conversations_work_and_never_takes_a_stale_list(world):
    world.add_real("pi")
    world.start()
    mine, theirs = Remote(world, "pi"), Remote(world, "pi")
    mine.until("idle")
    mine.send("@@run echo 1 > shell.txt @@write mine.txt 1 @@hold pause @@say Done")
    eventually_equal((world.project / "mine.txt").exists, True)
    theirs.turn("@@write theirs.txt 1")
    changed_in(theirs, 1)
    mine.request("POST", f"{mine.address}/undo", status=409)
    world.release("pause")
    entry = changed_in(mine, 1)["id"]
    plan = mine.undo_plan(entry=entry)
    assert {path: chosen for path, (_, chosen) in plan.items()} == {
        "mine.txt": True,
        "shell.txt": True,
        "theirs.txt": False,
    }

    write(world.project, {"mine.txt": "typed since"})
    stale = {"entry": entry} | plan["mine.txt"][0] | plan["shell.txt"][0]
    assert (
        "mine.txt has changed since"
        in mine.request("POST", f"{mine.address}/undo", status=409, data=stale).text
    )
    assert len(list(world.project.iterdir())) == 3


def test_a_turn_that_a_kill_cuts_short_can_be_undone(world):
    world.add_real("pi")
    write(world.project, {"a.txt": "before"})
    world.start()
    chat = Remote(world, "pi")
    chat.send("@@run echo after > a.txt @@say Half @@hold never")
    eventually_equal(lambda: [entry["text"].strip() for entry in chat.entries("agent")], ["Half"])
    world.server.stop(signal.SIGKILL)
    world.start()
    chat.act("seen")
    entry = changed_in(chat, 1)["id"]
    chat.act("undo", entry=entry, **chat.undo_plan(entry=entry)["a.txt"][0])
    assert (world.project / "a.txt").read_text() == "before"


def test_what_the_user_changes_during_a_turn_is_not_taken_for_the_agents(world):
    world.add_real("pi")
    world.configure('approvals = "ask"')
    write(world.project, dict.fromkeys(("before.txt", "after.txt", "clean.txt"), "old\n"))
    world.start()
    chat = Remote(world, "pi")
    chat.send("@@edit clean.txt old new @@edit after.txt old new @@edit before.txt old new @@run true")
    for _ in range(2):
        chat.choose("allow_once")
    chat.question()
    write(world.project, {"before.txt": "old\nmine\n", "after.txt": "new\nmine\n", "mine.txt": ""})
    # A file's time is coarse, so the answer comes once that has moved on.
    eventually_equal(lambda: time.time() > (world.project / "mine.txt").stat().st_ctime + 0.05, True)
    chat.choose("allow_once")
    chat.choose("reject_once")
    plan = chat.undo_plan(entry=changed_in(chat, 1)["id"])
    assert ([path for path, (_, chosen) in plan.items() if chosen], len(plan)) == (["clean.txt"], 4)


def test_an_ignored_file_that_was_moved_is_not_deleted_unasked(project):
    make_repository(project, {".gitignore": ".env", ".env": "secret"})
    _, (change,), uncovered = changes_by(project, lambda: (project / ".env").rename(project / "example"))
    assert (uncovered, "this may be it" in change.doubt) == ([".env"], True)


def test_a_private_file_comes_back_private(project):
    (project / "key").touch(0o600)
    taken, changes, _ = changes_by(project, (project / "key").unlink)
    carry_out(taken.versions, plan_undo(taken.versions, changes))
    assert (project / "key").stat().st_mode & 0o777 == 0o600


def test_a_commit_takes_a_rename_and_one_that_fails_leaves_the_index_alone(project):
    make_repository(project, {"old.txt": "text"})
    git(project, "mv", "old.txt", "new.txt")
    write(project, {"more.txt": ""})
    before, paths = git(project, "status", "--short"), sorted(uncommitted(project))
    for message, status in (("", before), ("Move", "")):
        command = commit_command(project, paths, message, project.parent)
        git(project, "-c", f"alias.run=!{command}", "run", check=bool(message))
        assert git(project, "status", "--short") == status
