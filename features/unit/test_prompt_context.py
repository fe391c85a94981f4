"""What goes to the agent with a message is not lost with it."""

import pytest

from features.support.core import Core
from tripod.app.agent.jsonrpc import Answer
from tripod.app.conversation.model.status import Carried


def run(core, command):
    shell = core.machine.shell
    shell.printed(id := shell.begin(command, command), f"output of {command}")
    shell.end(id, 0)


def carried_by(request):
    return "".join(block["text"] for block in request.params["prompt"])


@pytest.mark.parametrize("sent_again", [False, True])
def test_output_and_a_brief_go_once_with_whatever_follows_a_refused_message(sent_again):
    core = Core("plain").open()
    core.machine.status.carried = Carried("the brief")
    run(core, "make")
    core.send("First").on_answer(Answer(error={"code": -32602, "message": "No"}))
    assert [(message.delivery, message.context) for message in core.bodies("user")] == [("unsent", ())]
    core.machine.accept_again(core.rows("user")[0]) if sent_again else core.send("Second")
    text = carried_by(core.sent[-1])
    assert (text.count("the brief"), text.count("output of make")) == (1, 1)


def test_output_outlives_steering_that_was_turned_away_and_then_stopped():
    core = Core("claude").open()
    first = core.send("First")
    run(core, "make")
    core.answer(core.send("Second"), outcome="promptRequired")
    core.machine.stop()
    core.answer(first, stopReason="cancelled")
    assert carried_by(core.send("Third")).count("output of make") == 1


def test_output_that_may_have_arrived_is_not_sent_again():
    core = Core("plain").open()
    run(core, "make")
    core.send("First")
    core.machine.ended("It died.")
    assert carried_by(core.open().send("Second")) == "Second"
