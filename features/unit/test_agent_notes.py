"""Plans and memory are the agent's own notes: allowed under any approvals, with no alarm."""

import json
import re

import pytest

from features.support.remote import Remote
from features.support.repositories import write
from features.support.waiting import eventually_equal
from tripod.app.safety.agent_notes import AgentNotes
from tripod.legs.claude import CLAUDE
from tripod.legs.opencode import OPENCODE


def notes_of(leg, root, **variables):
    notes = AgentNotes(leg.gate, root / "repository" / "project")
    notes.locate({"HOME": str(root / "user"), **variables})
    return notes


@pytest.mark.parametrize(
    ("leg", "path", "expected"),
    [
        (CLAUDE, "{root}/user/.claude/plans/a.md", True),
        (CLAUDE, "{root}/user/.claude/projects/-p/memory/MEMORY.md", True),
        (CLAUDE, ".claude/agent-memory/reviewer/MEMORY.md", True),
        (CLAUDE, "{root}/user/.claude/plans/a.sh", False),
        (CLAUDE, "{root}/user/.claude/plans/../CLAUDE.md", False),
        (CLAUDE, "{root}/user/.claude/commands/a.md", False),
        (CLAUDE, "{root}/user/.claude/projects/-p/session.md", False),
        (CLAUDE, "plans/a.md", False),
        (CLAUDE, ".opencode/plans/a.md", False),
        (OPENCODE, "{root}/repository/.opencode/plans/a.md", True),
        (OPENCODE, "{root}/user/.local/share/opencode/plans/a.md", True),
        (OPENCODE, ".opencode/agent/a.md", False),
    ],
    ids=lambda value: getattr(value, "id", None),
)
def test_which_paths_are_notes(tmp_path, leg, path, expected):
    assert notes_of(leg, tmp_path).is_note(path.format(root=tmp_path)) is expected


def test_the_agents_folder_may_be_moved_or_linked_but_no_link_leads_out_of_it(tmp_path):
    write(tmp_path, {"dotfiles/plans/a.md": "", "mine/a.md": "", "repository/project/.claude/x": ""})
    (moved := tmp_path / "moved").symlink_to(tmp_path / "dotfiles")
    (moved / "plans" / "soft.md").symlink_to(tmp_path / "mine" / "a.md")
    (moved / "plans" / "hard.md").hardlink_to(tmp_path / "mine" / "a.md")
    (tmp_path / "repository/project/.claude/plans").symlink_to(tmp_path / "mine")
    notes = notes_of(CLAUDE, tmp_path, CLAUDE_CONFIG_DIR=str(moved))
    paths = [*(f"{moved}/plans/{name}.md" for name in ("a", "soft", "hard")), ".claude/plans/new.md"]
    assert list(map(notes.is_note, paths)) == [True, False, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("approvals", ["guarded", "ask", "agent"])
def test_claude_codes_plan_reaches_its_card_and_nothing_is_alarming(world, approvals):
    world.add_real("Claude Code")
    world.configure(f'approvals = "{approvals}"')
    world.start()
    chat = Remote(world, "claude")
    chat.until("idle")
    chat.act("options", option="mode", value="plan")
    chat.turn("@@say Thinking")
    told = json.dumps([request.body for request in world.model.requests])
    plan = re.search(rf"{world.user_home}/\.claude/plans/[\w-]+\.md", told)[0]
    memory = re.search(rf"{world.user_home}/\.claude/projects/[\w-]+/memory", told)[0]
    chat.send(
        f"@@write {plan} Step one @@tool ExitPlanMode {{}} @@write {memory}/a.md Tabs @@write a.txt one"
    )

    assert "Step one" in chat.question()["output"]
    chat.act(f"entries/{chat.question()['id']}/answer", choice="exit-plan-auto")
    if approvals == "ask":
        assert chat.choose("allow_once")["changes"][0]["path"].endswith("a.txt")
    chat.until("idle")
    eventually_equal(
        lambda: [
            ([file["path"] for file in one["files"]], one["uncovered"]) for one in chat.entries("changes")
        ],
        [(["a.txt"], [])],
    )
    assert [one["status"] for one in chat.entries("tool")] == ["completed"] * 4
    assert chat.notices() == ["You changed Claude Code's mode to “Plan”."]
    trail = json.loads(world.run("audit", "--json").stdout)
    modes = [(one["setting"]["new"], one["decisions"][0]["by"]) for one in trail if one["tool"] == "mode"]
    assert modes == [("plan", "user"), ("auto", "user")]


@pytest.mark.slow
def test_opencodes_plan_is_written_under_guarded(world):
    world.add_real("opencode")
    world.configure('approvals = "guarded"')
    world.start()
    chat = Remote(world, "opencode")
    chat.turn("@@write .opencode/plans/a.md Step one")
    assert ((world.project / ".opencode/plans/a.md").read_text(), chat.notices()) == ("Step one", [])
