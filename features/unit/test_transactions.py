"""Undo and Keep change all of their files or none, alone in the folder, whatever stops them."""

import asyncio
import errno
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from features.support.remote import Remote
from features.support.repositories import git, make_repository, write
from features.support.waiting import PATIENCE_SECONDS, eventually_equal
from features.support.workbench import Chat, Killed, kill_after, on_workbench
from tripod.app.conversation.model.errors import Refusal
from tripod.app.workspace.checkpoints import restoring
from tripod.app.workspace.checkpoints.spelling import folded
from tripod.app.workspace.checkpoints.versions import Versions

OLD = dict.fromkeys("abc", "old\n")
NEW = {"a": "new\n", "b": "new\n", "sub/d": "new\n"}
WORK = "echo new > a; echo new > b; rm c; mkdir sub; echo new > sub/d"


async def after_a_turn(bench, chat=None):
    write(bench.project, OLD)
    chat = chat or await bench.chat()
    await chat.begin()
    await chat.run(WORK)
    await chat.end()
    return chat


async def in_worktree(bench):
    make_repository(bench.project, OLD)
    worktree = await bench.comparisons._create(bench.project, "Task", sandboxed=False)
    chat = await bench.chat(worktree.project, comparison="one")
    chat.conversation.set_worktree(worktree)
    return await after_a_turn(bench, chat), worktree


async def notices(chat):
    return [notice.text for notice in (await chat.entries("notice")).values()]


@pytest.mark.parametrize("writes", [0, 1, 3])
@on_workbench
async def test_an_undo_that_a_crash_cuts_short_is_finished_and_can_be_undone(bench, writes):
    chat = await after_a_turn(bench)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        kill_after(patch, writes)
        await chat.undo()
    restoring._draft_of(bench.project / "c").write_text("half")
    await bench.restart(chat)
    assert bench.files() == OLD
    assert "has now been finished" in (await notices(chat))[-1]
    assert "sub/d (deleted)" in chat.conversation.status.news[0]
    await chat.undo()
    assert bench.files() == NEW


@on_workbench
async def test_it_is_rolled_back_if_the_user_has_saved_one_of_its_files_since(bench):
    chat = await after_a_turn(bench)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        kill_after(patch, 2)
        await chat.undo()
    bench.save("b", "mine")
    await bench.restart(chat)
    assert bench.files() == NEW | {"b": "mine"}
    assert "has been rolled back" in (await notices(chat))[-1]
    assert not any(changed.deed for changed in (await chat.entries("changes")).values())


@on_workbench
async def test_a_keep_that_a_crash_cuts_short_is_finished_and_can_be_undone(bench):
    chat, _ = await in_worktree(bench)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        kill_after(patch, 2)
        await bench.comparisons.keep(chat.conversation)
    await bench.restart(chat)
    assert bench.files() == NEW
    link = list((await chat.entries("notice")).values())[-1].link
    await Chat(bench, await bench.conversations.get(link)).undo()
    assert (bench.files(), (bench.project / "sub").exists()) == (OLD, False)


@on_workbench
async def test_neither_runs_beside_another_conversations_turn(bench):
    contender, _ = await in_worktree(bench)
    chat, busy = await after_a_turn(bench), await bench.chat(project=bench.project / "sub")
    await busy.begin()
    for attempt in (chat.undo, lambda: bench.comparisons.keep(contender.conversation)):
        with pytest.raises(Refusal, match="is working in this folder"):
            await attempt()
    assert bench.files() == NEW


@on_workbench
async def test_a_message_waits_while_an_undo_writes(bench, monkeypatch):
    chat, other = await after_a_turn(bench), await bench.chat()
    writing, may_go_on, real = threading.Event(), threading.Event(), restoring._make

    def held(*arguments):
        writing.set()
        may_go_on.wait(PATIENCE_SECONDS)
        real(*arguments)

    monkeypatch.setattr(restoring, "_make", held)
    undo = asyncio.create_task(chat.undo())
    await asyncio.to_thread(writing.wait, PATIENCE_SECONDS)
    prompts = [chat.post(), other.post()]
    may_go_on.set()
    await undo
    assert prompts == [None, None]
    assert all(one.conversation.is_in_turn for one in (chat, other))


@pytest.mark.parametrize("full_from", ["the start", "the middle"])
@on_workbench
async def test_a_turn_on_a_full_disk_can_be_undone_once_there_is_room(bench, full_from):
    def no_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    chat = await after_a_turn(bench)
    with pytest.MonkeyPatch.context() as patch:
        if full_from == "the middle":
            await chat.begin()
        patch.setattr(Versions, "put", no_room)
        if full_from == "the start":
            await chat.begin()
        await chat.run("echo more >> a")
        await chat.end()
        assert "No space left" in (await chat.undoing.changes(await chat.last_scope())).problem
    (step,) = await chat.plan()
    assert step.is_ticked == (full_from == "the middle")
    await chat.undoing.undo(await chat.last_scope(), {"a": step.now}, bench.transactions)
    assert bench.files() == NEW


@pytest.mark.parametrize(
    ("old", "new"), [("Button.tsx", "button.tsx"), ("e\u0301", "\xe9"), ("Src/a", "src/a")]
)
@on_workbench
async def test_a_rename_that_lookups_ignore_is_renamed_back(bench, monkeypatch, old, new):
    make_repository(bench.project, {old: "mine"})
    chat, real = await bench.chat(), Versions._read_file

    def as_on_macos(versions, path):
        return real(versions, next((name for name in bench.files() if folded(name) == folded(path)), path))

    monkeypatch.setattr(Versions, "_read_file", as_on_macos)
    await chat.begin()
    await chat.run(f"git mv {Path(old).parts[0]} {Path(new).parts[0]}")
    await chat.end()
    await chat.undo()
    assert bench.files() == {old: "mine"}
    await chat.undo()
    assert bench.files() == {new: "mine"}


@pytest.mark.parametrize("folder", [".", ".."])
@on_workbench
async def test_the_home_folder_and_what_holds_it_are_not_snapshotted(bench, monkeypatch, folder):
    write(home := bench.project / "me", {".ssh/key": "secret"})
    monkeypatch.setenv("HOME", str(home))
    chat = await bench.chat(project=(home / folder).resolve())
    await chat.begin()
    await chat.end()
    (changed,) = (await chat.entries("changes")).values()
    assert "takes no snapshot" in changed.problem
    assert not list(bench.home.glob("checkpoints/*/objects/*"))


@pytest.mark.parametrize(
    ("ending", "head"), [("keep", "-d"), ("discard", "-d"), ("discard", "task"), ("keep", "--create=mine")]
)
@on_workbench
async def test_commits_made_in_a_worktree_are_kept_or_stay_on_a_branch_that_the_page_names(
    bench, ending, head
):
    chat, worktree = await in_worktree(bench)
    git(worktree.root, "switch", "-q", head)
    git(worktree.root, "commit", "-qam", "Made in the worktree")
    if ending == "keep":
        await bench.comparisons.keep(chat.conversation)
        branch = "work"
    else:
        await bench.comparisons.discard(chat.conversation, agreed=True)
        branch = (await notices(chat))[-1].removesuffix(".").split()[-1]
    assert git(bench.project, "log", "-1", "--format=%s", branch) == "Made in the worktree\n"
    assert not list(bench.home.glob("worktrees/*"))


@on_workbench
async def test_a_repository_made_in_a_worktree_is_not_cleared_away(bench):
    chat, worktree = await in_worktree(bench)
    make_repository(worktree.root / "sub", {})
    await bench.comparisons.keep(chat.conversation)
    assert (worktree.root / "sub/.git").is_dir()


@on_workbench
async def test_a_worktree_that_no_conversation_got_is_removed_at_the_next_start(bench):
    chat, worktree = await in_worktree(bench)
    await bench.comparisons._create(bench.project, "Task", sandboxed=False)
    await bench.restart(chat)
    assert list(bench.home.glob("worktrees/*")) == [Path(worktree.folder)]
    assert len(git(bench.project, "worktree", "list").splitlines()) == 2


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_in_the_middle_of_a_large_undo_leaves_it_whole_and_on_record(world, how):
    world.add_real("pi")
    write(world.project, {f"many/{number}": f"{number}" for number in range(1500)})
    world.start()
    chat = Remote(world, "pi")
    chat.turn("@@run rm -r many")
    eventually_equal(lambda: len(chat.entries("changes")), 1)
    with ThreadPoolExecutor() as beside:
        undo = beside.submit(chat.undo, entry=chat.entries("changes")[0]["id"])
        while not ((world.project / "many").exists() or undo.done()):
            pass
        world.server.stop(how)
    world.start()
    assert len(list(world.project.glob("many/*"))) == 1500
    assert [len(entry["files"]) for entry in chat.entries("changes")] == [1500, 1500]
