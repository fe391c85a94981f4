"""What a tool call's row says."""

import re

import pytest

from features.support.core import Core, replay
from tripod.app.web.render.templates import EntryRenderer


def shown(core):
    markup = EntryRenderer(core.machine.summary).entries(core.rows("tool"), [])
    return " ".join(re.sub(r"<[^>]*>", " ", markup).split())


def printed(text):
    return [{"type": "content", "content": {"type": "text", "text": text}}]


@pytest.mark.parametrize(
    ("leg", "trace"),
    [
        ("claude", "cancel-mid-turn"),
        ("claude", "permission-cancel"),
        ("opencode", "cancel-mid-turn"),
        ("opencode", "permission-cancel"),
        ("pi", "cancel-mid-turn"),
    ],
)
def test_a_command_that_stop_ended_says_so_without_the_agents_own_account(leg, trace):
    text = shown(replay(leg, trace))
    assert "stopped" in text
    assert not re.search("failed|exit|abort|The user|shell_metadata", text)


def test_a_stopped_command_shows_what_it_had_printed_and_keeps_the_rest_aside():
    core = Core("plain").open()
    core.send("Go")
    core.update("tool_call", toolCallId="t", status="in_progress", content=printed("half"))
    core.machine.stop()
    core.update("tool_call_update", toolCallId="t", status="failed", content=printed("half, aborted"))
    (row,), (tool,) = core.rows("tool"), core.bodies("tool")
    assert (row.open, tool.call.output, core.stored.bulk[row.id]) == (False, "half", "half, aborted")


def test_stop_changes_no_call_that_had_failed_or_still_completes_or_comes_in_a_later_turn():
    core = Core("plain").open()
    prompt = core.send("Go")
    core.update("tool_call", toolCallId="before", status="failed", content=printed("broke"))
    core.update("tool_call", toolCallId="during", status="in_progress")
    core.machine.stop()
    core.update("tool_call_update", toolCallId="during", status="completed", content=printed("done"))
    core.answer(prompt, stopReason="cancelled")
    core.send("Again")
    core.update("tool_call", toolCallId="after", status="failed", content=printed("broke"))
    assert [(tool.call.status, tool.call.output) for tool in core.bodies("tool")] == [
        ("failed", "broke"),
        ("completed", "done"),
        ("failed", "broke"),
    ]


@pytest.mark.parametrize(("arguments", "rows"), [({"ask": "Which port?"}, 0), ({"deploy": "staging"}, 1)])
def test_a_form_replaces_the_row_of_a_call_only_if_the_call_is_that_question(arguments, rows):
    core = Core("plain").open()
    core.send("Go")
    core.update("tool_call", toolCallId="t")
    core.machine.asked(0, "elicitation/create", {"toolCallId": "t", "message": "Which port?"})
    core.update("tool_call_update", toolCallId="t", rawInput=arguments)
    assert len(core.rows("tool")) == rows


def test_a_rows_name_holds_when_the_agent_rewrites_its_title():
    core = Core("plain").open()
    core.update("tool_call", toolCallId="t", title="Lookup", status="in_progress")
    core.update("tool_call_update", toolCallId="t", title="Found 3 tickets", status="completed")
    assert shown(core).startswith("Lookup Found 3 tickets")


def test_all_that_an_agents_command_has_printed_can_be_had_while_it_runs():
    core = Core("plain").open()
    core.update("tool_call", toolCallId="t", status="in_progress", content=printed("line\n" * 5000))
    (row,) = core.rows()
    assert core.machine.output_so_far(row.id) == "line\n" * 5000
