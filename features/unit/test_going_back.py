"""What the model is told after an edit, a retry, a return or a refusal, and what the form promises."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from features.support.core import Core
from tripod.app.conversation.core.going_back import GoingBack
from tripod.app.conversation.model.entries import Changed, Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.history.corrections import Correction
from tripod.app.history.handover import reworded
from tripod.app.team.checklist import ChecklistTool
from tripod.app.web.render.templates import render
from tripod.app.workspace.checkpoints.versions import FileChange
from tripod.legs.tools import Step


def turn(core, message, *, news="", step=""):
    if news:
        core.conversation.add_context(news)
    message = Message(message) if isinstance(message, str) else message
    ChecklistTool(core.conversation).message_posted(message)
    core.machine.accept(f"message-{len(core.sent)}", message)
    request = core.sent[-1]
    core.say("Done")
    if step:
        core.conversation.set_plan((Step(step, "pending"),), is_tripods=True)
    core.answer(request)
    return "\n".join(block["text"].strip() for block in request.params["prompt"])


def going_back(core, changes=()):
    plan = next(iter(core.rows("plan")), None)
    return GoingBack(core.machine.transcript, core.machine.status, core.rows("user"), changes, plan)


def edit(core, number):
    going_back(core).take_back(core.rows("user")[number], None, 0, "Edited.")
    return turn(core, reworded(core.bodies("user")[number], "Edited"))


@pytest.mark.parametrize(("later_step", "reminders"), [("Paint", 0), ("", 1)])
def test_only_a_checklist_from_before_the_message_goes_with_its_edit(later_step, reminders):
    core = Core("plain").open()
    turn(core, "A", step="Sand")
    turn(core, "B", step=later_step)
    prompt = edit(core, 1)
    assert ("Paint" in prompt, prompt.count("Your checklist")) == (False, reminders)


@pytest.mark.parametrize(("last", "is_offered"), [("third", True), ("first", False)])
def test_files_that_were_undone_before_an_edit_are_not_offered_again(last, is_offered):
    core = Core("plain").open()
    turn(core, "A")
    (message,) = core.rows("user")
    versions = [("first", "second"), ("second", last)]
    changes = [(message.turn, Changed((FileChange("a.txt", old, new),))) for old, new in versions]
    going_back(core, changes).take_back(message, None, 0, "Edited.")
    assert core.bodies("rewind")[0].changed_files is is_offered


def test_news_that_went_with_turns_taken_back_goes_again_once():
    core = Core("plain").open()
    turn(core, "A")
    turn(core, "B", news="Rebased")
    turn(core, "C", news="The user undid a.txt")
    assert edit(core, 1).split("\n") == [
        "[From Tripod] Rebased",
        "[From Tripod] The user undid a.txt",
        "Edited",
    ]
    turn(core, "D", news="The user undid b.txt")
    going_back(core).return_to(core.rows("rewind")[0])
    assert turn(core, "E").split("\n") == ["[From Tripod] The user undid b.txt", "E"]


def test_the_name_that_an_agent_gives_its_copy_of_a_session_is_no_title():
    core = Core("plain").open()
    turn(core, "A")
    for title in ("Paint", "Paint (fork)", "Paint (fork #1)"):
        core.update("session_info_update", title=title)
    assert core.machine.status.title == "Paint"


@pytest.mark.parametrize("mark", [{"fix": (1, 3)}, {"round": (1, 3)}, {"by_tripod": True}])
def test_tripods_words_become_the_users_only_when_changed(mark):
    original = Message("Go on", **mark)
    assert reworded(original, "Go on") == Message("Go on", by_tripod=True)
    assert reworded(original, "Stop") == Message("Stop")
    assert not reworded(Message("Mine"), "Mine").by_tripod


@pytest.mark.parametrize(
    ("delivery", "later", "hint"),
    [
        (Delivery.UNSENT, 0, "no turn is taken back"),
        (Delivery.UNSENT, 2, "Takes back the 2 turns after it. You can return to them."),
        (Delivery.DELIVERED, 1, "Takes back this turn and the one after it. You can return to them."),
    ],
)
def test_the_form_counts_only_turns_that_happened(delivery, later, hint):
    correction = Correction(None, replace(Message("A"), delivery=delivery), later, 0)
    values = {"address": "", "message_id": "", "is_running": False, "can_go_back": True}
    assert hint in render("carry/edit.html", chat=SimpleNamespace(), correction=correction, **values)


def test_a_reason_goes_with_any_refusal_and_no_permission():
    core = Core("plain").open()
    core.send("A")
    options = [
        {"optionId": id, "name": id, "kind": id} for id in ("allow_once", "reject_once", "reject_always")
    ]
    core.machine.asked(1, "session/request_permission", {"toolCall": {"toolCallId": "t"}, "options": options})
    question = core.rows("question")[0].id
    with pytest.raises(Refusal):
        core.machine.answer(question, {"choice": "allow_once", "reason": "No"})
    core.machine.answer(question, {"choice": "reject_always", "reason": "No"})
    assert (core.bodies("question")[0].chosen.id, core.texts("user")) == ("reject_always", ["A", "No"])


@pytest.mark.parametrize("is_copy", [False, True])
@pytest.mark.parametrize(
    ("choice", "order"),
    [("reject_once", ["Notification", "Reply"]), ("reject_always", ["Reply", "Notification"])],
)
def test_the_turn_is_cancelled_before_a_refusal_unless_that_must_be_remembered(choice, order, is_copy):
    core = Core("plain").open()
    core.send("A")
    options = [{"optionId": id, "name": id, "kind": id} for id in ("reject_once", "reject_always")]
    core.machine.asked(1, "session/request_permission", {"toolCall": {"toolCallId": "t"}, "options": options})
    id, question = core.rows("question")[0].id, core.bodies("question")[0]
    core.machine.drain_outgoing()
    if is_copy:
        answered = replace(question, chosen=question.refusal_for(choice), reason="No")
        core.machine.close_question_as(id, answered, {})
    else:
        core.machine.answer(id, {"choice": choice, "reason": "No"})
    assert [type(frame).__name__ for frame in core.machine.drain_outgoing()] == order
