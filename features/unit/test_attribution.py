"""Whose a change is, and so what Undo takes unasked."""

import asyncio
import json
from dataclasses import replace

import pytest

from features.support.repositories import make_repository, write
from features.support.waiting import PATIENCE_SECONDS
from features.support.workbench import on_workbench
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.shell_options import ShellOptions
from tripod.app.safety import attribution
from tripod.app.safety.undo import Scope
from tripod.app.workspace.checkpoints.versions import FileChange
from tripod.app.workspace.command_writes import command_writes

OWN = "own ✓"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest test_x.py 2>&1 | tail < in", ""),
        ("echo 'rm a > b' # > c", ""),
        ("sed -n 1p a; git rm --cached b; rm $x ~/y {a,b}; f() { rm c; }", ""),
        ("echo 'unclosed > a", ""),
        ("cd $dir && rm a", ""),
        ('make > "a b" 2>> ../log', "write /p/a b, append /log"),
        ("cd s && (cd t; touch a) && sudo /bin/rm -rf -- -b", "touch /p/s/t/a, remove /p/s/-b"),
        ("git mv a b; cp c d e/", "move /p/a /p/b, copy /p/c /p/e, copy /p/d /p/e"),
        ("sed -i.bak s/a/b/ f | tee -a g", "change /p/f, append /p/g"),
        ("bash -c 'chmod +x a' && perl -Mstrict x.pl b", "chmod /p/+x, chmod /p/a"),
    ],
)
def test_what_a_command_plainly_writes(command, expected):
    writes = command_writes(command, "/p")
    assert ", ".join(f"{one.action} {one.path} {one.destination}".strip() for one in writes) == expected


@pytest.mark.parametrize(
    "command",
    [
        "echo 'one  two' three > a; printf 'x\\ny' >> b",
        "cat > new <<'END'\n\n  $x\n\nEND",
        "cat <<END > new && rm a\n$HOME\nEND",
        "sed -i s/old/new/ a sub/*.txt",
        "for n in 1 2 3; do echo line >> a; done",
        "mkdir -p made/deep && date > made/deep/new && touch empty && chmod +x a",
        "mv a sub && mv b renamed && sed -i s/old/new/ renamed",
        "cp -r sub copy && mv sub moved",
        "cd sub && rm *.txt && echo x > ../b",
        "tr a-z A-Z < a > ../upper && mv ../upper a",
        "rm -rf sub; ln -s a link",
        "sort a > new && ls && sed -i s/old/new/ a && ls > /dev/null",
    ],
)
@pytest.mark.parametrize("gated", [True, False])
@on_workbench
async def test_what_a_command_plainly_wrote_is_undone_with_the_folders_it_made(bench, command, gated):
    write(bench.project, before := dict.fromkeys(("a", "b", "sub/c.txt", "sub/d.txt"), "old\n"))
    chat = await bench.chat()
    await chat.begin()
    await chat.run(command, gated)
    await chat.end()
    assert set((await chat.origins()).values()) == {OWN}
    await chat.undo()
    assert (bench.files(), len(list(bench.project.rglob("*")))) == (before, 5)


@on_workbench
async def test_a_folder_that_was_there_and_empty_stays(bench):
    (bench.project / "out").mkdir()
    chat = await bench.chat()
    await chat.begin()
    await chat.run("touch out/a")
    await chat.end()
    await chat.undo()
    assert [path.name for path in bench.project.rglob("*")] == ["out"]


@on_workbench
async def test_what_only_its_timing_ties_to_a_command_is_a_group_of_its_own(bench):
    write(bench.project, dict.fromkeys(("test_x.py", "gone", "written", "late"), "old\n"))
    chat = await bench.chat()
    await chat.begin()
    finish = await chat.start_command("cat test_x.py; echo new > written; touch touched")
    for name, text in {"test_x.py": "mine", "made": "mine", "gone": None, "written": "new\nmine"}.items():
        bench.save(name, text)
    await finish()
    bench.save("late", None)
    await chat.end()
    timed = dict.fromkeys(("test_x.py", "gone", "made", "written"), "command")
    assert await chat.origins() == timed | {"touched": OWN, "late": "other"}


@pytest.mark.parametrize(
    "command",
    [
        "sed -i s/old/new/ a",
        "sed -i s/absent/new/ *",
        "printf '%s\\n' new > a",
        "tr old new < a > ../t && mv ../t a",
        "ls > a && ls",
        "date >> a; ls",
    ],
)
@on_workbench
async def test_a_save_while_the_rest_of_a_command_runs_is_not_taken_for_its_first_step(
    bench, command, monkeypatch
):
    monkeypatch.setattr(attribution, "_ONE_WRITE_SECONDS", 0)
    write(bench.project, {"a": "old\n"})
    chat = await bench.chat()
    await chat.begin()
    finish = await chat.start_command(f"{command}; true")
    async with asyncio.timeout(PATIENCE_SECONDS):
        while "a" not in (seen.path for seen in chat.checkpointer._turn.period.observations):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    bench.save("a", "new\nmine\n")
    await finish()
    await chat.end()
    assert await chat.origins() == {"a": "command"}


@on_workbench
async def test_a_save_is_not_taken_for_an_edit_in_place_that_changed_nothing(bench):
    chat = await bench.chat()
    await chat.begin()
    await chat.run("touch a")
    bench.save("a", "mine\n")
    await chat.run("sed -i s/old/new/ a")
    await chat.end()
    assert not (await chat.plan())[0].is_ticked


@pytest.mark.parametrize("then", ["edit", "echo more >> a", "touch a", "mv a b"])
@pytest.mark.parametrize("is_saved", [True, False])
@on_workbench
async def test_a_call_goes_on_from_what_a_program_was_seen_to_write(bench, then, is_saved):
    chat = await bench.chat()
    await chat.begin()
    await chat.run("seq 3 > a")
    if is_saved:
        bench.save("a", "1\n2\n3\nmine\n")
    await (chat.edit("a", "2", "two", gated=False) if then == "edit" else chat.run(then, gated=False))
    await chat.end()
    assert [step.is_ticked for step in await chat.plan()] == [not is_saved]


@pytest.mark.parametrize("gated", [True, False])
@on_workbench
async def test_edits_must_explain_the_contents(bench, gated):
    names = ("clean", "before", "after", "rewritten", "untouched", "deleted")
    write(bench.project, dict.fromkeys(names, "old\n"))
    chat = await bench.chat()
    await chat.begin()
    for name in ("before", "rewritten", "created", "untouched"):
        bench.save(name, "old\nmine\n")
    bench.save("deleted", None)
    for name in ("created", "rewritten"):
        await chat.edit(name, None, "new\nmine\n", gated)
    for name in ("before", "clean", "after"):
        await chat.edit(name, "old", "new", gated)
    bench.save("after", "new\nmine\n")
    await chat.end()
    mixed = dict.fromkeys(("before", "after", "rewritten", "created"), "unsure")
    assert await chat.origins() == mixed | {"clean": OWN, "untouched": "other", "deleted": "other"}
    assert all(step.warning for step in await chat.plan() if not step.is_ticked)


@on_workbench
async def test_a_command_that_the_user_runs_in_another_conversation_is_not_this_turns(bench):
    mine, theirs = await bench.chat(), await bench.chat()
    await mine.begin()
    finish = await mine.start_command("true")
    await theirs.conversation.run_shell("id", "echo x > f", ShellOptions())
    await bench.store.notifier.wait_while(lambda: theirs.conversation.status.shell_running)
    await theirs.begin()
    await theirs.edit("g", None, "theirs")
    await theirs.end()
    await finish()
    await mine.end()
    assert await mine.origins() == {"f": "other", "g": "other"}
    assert await theirs.origins() == {"g": OWN}


@on_workbench
async def test_a_moved_file_is_not_deleted_unless_its_source_comes_back(bench):
    write(bench.project.parent, {"download": "mine"})
    make_repository(bench.project, {"a": "mine"})
    chat = await bench.chat()
    await chat.begin()
    await chat.run("mv a b; mv ../download c")
    await chat.end()
    assert await chat.origins() == {"a": OWN, "b": OWN, "c": "own"}
    assert not (await chat.plan(replace(await chat.last_scope(), path="b")))[0].is_ticked
    bench.save("a", "more of mine")
    assert await chat.origins() == {"a": "own", "b": "own", "c": "own"}


@on_workbench
async def test_after_a_crash_only_what_the_stored_calls_explain_is_the_turns(bench):
    write(bench.project, dict.fromkeys("abc", "old\n"))
    chat = await bench.chat()
    await chat.begin()
    await chat.edit("a", "old", "new")
    await chat.run("echo new >> b; sed -i s/old/new/ c")
    bench.save("d", "mine")
    await bench.restart(chat)
    assert await chat.origins() == {"a": OWN, "b": OWN, "c": "unsure", "d": "unsure"}


@on_workbench
async def test_a_turn_stored_without_origins_still_undoes_its_edits_and_spares_the_users_saves(bench):
    write(bench.project, dict.fromkeys("abc", "old\n"))
    chat = await bench.chat()
    await chat.begin()
    await chat.edit("a", "old", "new")
    finish = await chat.start_command("true")
    bench.save("b", "mine")
    await finish()
    bench.save("c", "mine")
    await chat.end()
    ((id, changed),) = (await chat.entries("changes")).items()
    files = [
        {"path": one.path, "old": one.old, "new": one.new, "added": 1, "removed": 1, "doubt": one.doubt}
        for one in (*changed.files, *changed.others)
    ]
    body = json.dumps({"files": files, "uncovered": [], "problem": "", "deed": ""})
    await bench.store.write(
        lambda database: database.execute("UPDATE entries SET body = ? WHERE id = ?", (body, id))
    )
    assert await chat.origins() == {"a": OWN, "b": "command", "c": "unsure"}
    await chat.undo()
    assert bench.files() == {"a": "old\n", "b": "mine", "c": "mine"}


def test_going_back_over_several_turns_leaves_what_came_before_the_agent_had_the_file():
    saved, edited = FileChange("a", "1", "2", origin="other"), FileChange("a", "2", "3")
    assert Scope().as_one([Changed(others=(saved,)), Changed((edited,))]) == Changed((edited,))


@pytest.mark.parametrize(
    "command",
    [
        "ls absent && sed -i s/old/new/ a; true",
        "cp -n /etc/passwd a",
        "[ -f a ] || date > a",
        "if false; then date > a; fi",
    ],
)
@on_workbench
async def test_a_save_is_not_taken_for_a_step_that_may_not_have_run(bench, command):
    write(bench.project, {"a": "old\n"})
    chat = await bench.chat()
    await chat.begin()
    finish = await chat.start_command(command)
    bench.save("a", "mine\n")
    await finish()
    await chat.end()
    assert await chat.origins() == {"a": "command"}


@on_workbench
async def test_the_only_copy_of_an_overwritten_ignored_file_is_not_ticked(bench):
    make_repository(bench.project, {".gitignore": ".env\n"})
    write(bench.project, {".env": "KEY=old\n"})
    chat = await bench.chat()
    await chat.begin()
    await chat.run("cp .env backup && echo KEY=new > .env")
    await chat.end()
    assert await chat.origins() == {"backup": "own"}
    assert [changed.uncovered for changed in (await chat.entries("changes")).values()] == [(".env",)]


def test_whether_a_step_runs_depends_on_the_steps_before_it():
    writes = command_writes("git mv a b && touch c && make && touch d", "/p")
    assert [write.runs for write in writes] == ["surely", "surely", "on success"]
