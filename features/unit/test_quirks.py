"""What an agent does that would mislead, and what its leg makes of it."""

import pytest

from features.support.core import Core
from tripod.app.agent.jsonrpc import Answer
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.web.render.words import tool_subject, tool_verb


@pytest.mark.parametrize(
    ("reason", "said"),
    [("Nothing to compact (session too small)", "too short"), ("Already compacted", "already")],
)
def test_having_nothing_to_compact_is_no_failure(reason, said):
    core = Core("pi").open()
    core.update("available_commands_update", availableCommands=[{"name": "compact"}])
    error = {"code": -32603, "message": "Internal error", "data": {"details": f"pi compact failed: {reason}"}}
    core.send("/compact").on_answer(Answer(error=error))
    (notice,) = core.bodies("notice")
    assert (notice.severity, notice.output) == ("info", "")
    assert said in notice.text
    assert core.deliveries() == [Delivery.DELIVERED]


def test_compaction_reads_as_a_sentence():
    core = Core("claude").open()
    about = {"toolCallId": "c", "_meta": {"claudeCode": {"toolName": "compact"}}}
    core.update("tool_call", title="Compact conversation", kind="think", status="in_progress", **about)
    core.update("tool_call_update", status="completed", **about)
    (tool,) = core.bodies("tool")
    assert (tool_verb(tool.call), tool_subject(tool.call, "")) == ("Compact", "the conversation")


@pytest.mark.parametrize("order", ["extension adapter end", "adapter extension end", "adapter end extension"])
def test_pis_two_reports_of_a_compaction_are_one_row_in_any_order(order):
    core = Core("pi").open()
    core.update("available_commands_update", availableCommands=[{"name": "compact"}])
    prompt = core.send("/compact")
    notice = {"type": "text", "text": 'tripod:compaction {"id": "one", "summary": "So far."}'}
    meta = {"piAcp": {"notify": {"level": "info"}}}
    update = {"sessionUpdate": "agent_message_chunk", "content": notice, "_meta": meta}
    steps = {
        "extension": lambda: core.machine.notified("session/update", {"update": update}),
        "adapter": lambda: core.say("Compaction completed.\nTokens before: 9\n\nSo far."),
        "end": lambda: core.answer(prompt),
    }
    for step in order.split():
        steps[step]()
    assert len(core.rows("compaction")) == 1
