"""The core, driven by what the real agents were recorded saying."""

import pytest

from features.support.core import replay
from tripod.legs.tools import Change

every_agent = pytest.mark.parametrize("leg", ["claude", "pi", "opencode"])


@every_agent
def test_a_turn_is_a_thought_and_an_answer_and_nothing_else(leg):
    core = replay(leg, "turn")
    assert [row.kind for row in core.rows()] == ["user", "thought", "agent", "user", "agent"]
    assert core.texts("thought", "agent") == ["A greeting, then.", "Hello there, reader.", "Hello again."]
    assert core.machine.state == "idle"
    assert [turn.outcome for turn in core.stored.turns.values()] == ["end_turn", "end_turn"]


@every_agent
def test_tool_calls_read_alike(leg):
    ran, failed, read, missing, wrote, _, edited, unmatched = (
        tool.call for tool in replay(leg, "tools").bodies("tool")
    )
    assert (ran.command, ran.output.strip(), ran.exit_code, ran.status) == (
        "echo hello",
        "hello",
        0,
        "completed",
    )
    assert (failed.exit_code, failed.status) == (3, "failed")
    assert (read.kind, read.status, missing.status, unmatched.status) == (
        "read",
        "completed",
        "failed",
        "failed",
    )
    assert "```" not in read.output
    assert wrote.changes == (Change("new.txt", None, "first\n"),)
    assert edited.changes == (Change("notes.txt", "one\ntwo\nthree\n", "one\nTWO\nthree\n"),)


@every_agent
def test_resuming_repeats_nothing(leg):
    assert replay(leg, "resume").texts("agent") == ["Remembered.", "Back again."]


@every_agent
def test_a_silent_turn_is_noticed(leg):
    (notice,) = replay(leg, "silent").bodies("notice", "agent")
    assert (notice.severity, "without saying anything" in notice.text) == ("warning", True)


@pytest.mark.parametrize(
    ("leg", "trace", "fate"),
    [
        ("claude", "cancel-mid-turn", "unsent"),
        ("claude", "steer-taken-cancel", "delivered"),
        ("pi", "cancel-mid-turn", "unsent"),
        ("opencode", "cancel-mid-turn", "delivered"),
    ],
)
def test_stop_gives_back_just_what_the_model_never_got(leg, trace, fate):
    core = replay(leg, trace)
    assert core.deliveries()[:3] == ["delivered", fate, "delivered"]
    assert core.texts("notice") == ["Stopped."]
    assert not any(row.open for row in core.rows("tool"))


def test_pis_queue_notes_leave_the_answer_whole():
    core = replay("pi", "mid-turn")
    assert core.texts("agent") == ["Before after.", "Second answer."]
    assert core.texts("interlude") == [
        "Queued message (position 1).",
        "Starting queued message. (0 remaining)",
    ]


def test_pis_retries_are_not_an_answer():
    assert [row.kind for row in replay("pi", "retry").rows()] == ["user", "interlude", "notice"]


def test_a_turn_that_claude_begins_is_kept_and_ends():
    core = replay("claude", "background")
    assert core.texts("agent") == ["Started.", "ok"]
    assert (len(core.stored.turns), core.machine.state) == (2, "idle")


@pytest.mark.parametrize("leg", ["claude", "opencode"])
def test_a_missing_login_names_the_command_and_gives_the_message_back(leg):
    core = replay(leg, "no-login")
    assert [notice.command for notice in core.bodies("notice")] == ["agent login"]
    assert core.deliveries() == ["unsent"]


def test_a_message_that_opencode_keeps_after_a_model_error_is_not_offered_again():
    assert replay("opencode", "model-error").deliveries() == ["delivered"] * 3
