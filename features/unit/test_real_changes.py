"""Each real agent reports its edits and commands in its own way, and each way must explain the changes."""

import json

import pytest

from features.support.remote import Remote
from features.support.repositories import make_repository, write
from features.support.waiting import eventually_equal
from tripod.legs import BUILT_IN

LEGS = {leg.id: leg for leg in BUILT_IN}
BEFORE = {
    "indented.py": "def f():\n    if x:\n        return 1\n\n\ndef g():\n    return 1\n",
    "windows.txt": "\ufeffone\r\ntwo\r\nthree\r\n",
    "rewritten.txt": "old\n",
    "shared.txt": "old\n",
    "test_x.py": "old\n",
    "in place.txt": "old\n",
    "moved.txt": "moved\n",
    "removed.txt": "removed\n",
}
WORK = (
    "@@read indented.py",
    r"@@edit indented.py '        return 1' '        y = 2\n\n        return y'",
    "@@edit indented.py 'def g' 'def h'",
    "@@read windows.txt",
    r"@@edit windows.txt two 'two\nand a half'",
    "@@read rewritten.txt",
    r"@@write rewritten.txt new\n",
    "@@write made/deep/new.txt no line end",
    "@@run sed -i s/old/new/ 'in place.txt' && mv moved.txt renamed.txt && rm removed.txt; date > date.txt",
)
WAIT = "@@run cat test_x.py; : > ../waiting; until [ -e ../go ]; do sleep 0.05; done"


def contents(project):
    files = (file for file in project.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(project)): file.read_bytes().decode() for file in files}


def ticks(chat, number):
    """Of that turn with changes: its entry, and whether Undo would take each file unasked."""
    eventually_equal(lambda: len([one for one in chat.entries("changes") if not one["by_user"]]), number)
    entry = chat.entries("changes")[-1]["id"]
    return entry, {path: ticked for path, (_, ticked) in chat.undo_plan(entry=entry).items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("leg", "approvals"),
    [
        ("claude", "agent"),
        ("claude", "guarded"),
        ("pi", "agent"),
        ("opencode", "agent"),
        ("opencode", "guarded"),
    ],
)
def test_undo_takes_the_agents_work_and_its_childs_and_leaves_the_users(world, leg, approvals):
    world.add_real(*{LEGS[leg].name, "pi"})
    world.configure(f'approvals = "{approvals}"')
    make_repository(world.project, BEFORE)
    world.start()
    chat = Remote(world, leg)
    chat.until("idle")

    chat.turn(" ".join(WORK))
    entry, plan = ticks(chat, 1)
    written = {*BEFORE, "made/deep/new.txt", "renamed.txt", "date.txt"} - {"shared.txt", "test_x.py"}
    assert plan == dict.fromkeys(written, True)
    chat.undo(entry=entry)
    assert (contents(world.project), (world.project / "made").exists()) == (BEFORE, False)

    chat.send(f"@@write own.txt x {WAIT} @@read shared.txt @@edit shared.txt old new")
    eventually_equal((world.root / "waiting").exists, True)
    write(world.project, mine := {"test_x.py": "mine\n", "mine.txt": "mine\n", "shared.txt": "old\nmine\n"})
    (world.root / "go").touch()
    chat.until("idle")
    entry, plan = ticks(chat, 2)
    assert plan == dict.fromkeys(mine, False) | {"own.txt": True}

    task = json.dumps({"agent": "pi", "task": "@@write child.txt x @@run touch too.txt"}).replace(
        "@", r"\u0040"
    )
    chat.turn(f"@@tool {LEGS[leg].gate.mcp_tool_name.format('tripod', 'delegate')} {task}")
    entry, plan = ticks(chat, 3)
    assert plan == {"child.txt": True, "too.txt": True}
    chat.undo(entry=entry)
    assert contents(world.project) == BEFORE | mine | {"shared.txt": "new\nmine\n", "own.txt": "x"}
