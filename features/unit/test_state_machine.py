"""Races that last too short a time to stage in a browser."""

from dataclasses import replace

import pytest

from features.support.core import LEGS, Core
from tripod.app.agent.jsonrpc import Answer, Notification, Reply
from tripod.app.conversation.model.errors import Refusal

BANNER = {"_meta": {"piAcp": {"startupInfo": "pi v1\n"}}}
QUEUED = "Queued message (position 1)."
OPTIONS = [
    {"optionId": "no", "name": "No", "kind": "reject_once"},
    {"optionId": "yes", "name": "Yes", "kind": "allow_once"},
]


def turn(core, *chunks):
    prompt = core.send("Go")
    core.say(*chunks)
    core.answer(prompt)


def test_the_prologue_is_dropped_only_once():
    core = Core("pi").open(BANNER)
    turn(core, "pi v1\n", "pi v1\n")
    assert core.texts("agent") == ["pi v1\n"]


def test_a_banner_that_differs_is_shown():
    core = Core("pi").open(BANNER)
    turn(core, "pi v2\n")
    assert core.texts("agent") == ["pi v2\n"]


def test_leaving_a_session_disarms_its_prologue():
    core = Core("pi").open(BANNER)
    core.machine.ended()
    turn(core.open(), "pi v1\n")
    assert core.texts("agent") == ["pi v1\n"]


def test_queue_words_that_nobody_expected_are_the_models():
    core = Core("pi").open()
    turn(core, QUEUED)
    assert (core.texts("agent"), core.texts("interlude")) == ([QUEUED], [])


def test_a_queued_message_explains_only_one_interlude():
    core = Core("pi").open()
    first, _ = core.send("First"), core.send("Second")
    core.say(QUEUED, QUEUED)
    core.answer(first)
    assert (core.texts("agent"), core.texts("interlude")) == ([QUEUED], [QUEUED])


def test_no_interlude_is_expected_once_the_turn_before_has_ended():
    core = Core("pi").open()
    first, second = core.send("First"), core.send("Second")
    core.answer(first)
    core.say(QUEUED)
    core.answer(second)
    assert core.texts("agent") == [QUEUED]


@pytest.mark.parametrize(("leg", "text"), [("pi", "I am Retrying..."), ("plain", "Retrying...")])
def test_an_interlude_is_a_whole_chunk_from_that_adapter(leg, text):
    core = Core(leg).open()
    turn(core, text)
    assert core.texts("agent") == [text]


def test_the_adapters_own_remark_is_not_the_models():
    core = Core("pi").open()
    turn(core, "Retrying...")
    assert (core.texts("agent"), core.texts("interlude")) == ([], ["Gave up retrying."])


def test_steering_that_is_turned_away_keeps_its_place():
    core = Core("claude").open()
    first, steering = core.send("First"), core.send("Second")
    core.send("Third")
    core.answer(first)
    core.answer(steering, outcome="promptRequired")
    prompts = [frame for frame in core.sent if getattr(frame, "method", "") == "session/prompt"]
    assert [frame.params["prompt"][0]["text"] for frame in prompts] == ["First", "Second"]


def test_steering_that_comes_too_late_becomes_a_prompt():
    core = Core("claude").open()
    first, steering = core.send("First"), core.send("Second")
    assert steering.params["_meta"] == {"steering": {"idleBehavior": "promptRequired"}}
    core.answer(first)
    assert core.machine.state == "working"
    core.answer(steering, outcome="promptRequired")
    assert (core.sent[-1].method, core.sent[-1].params["prompt"][0]["text"]) == ("session/prompt", "Second")


def test_stop_overtaking_steering_starts_no_turn():
    core = Core("claude").open()
    first, steering = core.send("First"), core.send("Second")
    core.machine.stop()
    core.answer(first, stopReason="cancelled")
    core.answer(steering, outcome="promptRequired")
    assert isinstance(core.sent[-1], Notification)
    assert (core.deliveries(), core.machine.state) == (["delivered", "unsent"], "idle")


def test_steering_that_is_never_acknowledged_is_uncertain_and_not_offered_again():
    core = Core("claude").open()
    core.send("First"), core.send("Second")
    core.wait(31)
    assert core.deliveries()[1] == "uncertain"
    with pytest.raises(Refusal):
        core.machine.accept_again(core.rows("user")[1])


def test_an_adapter_that_does_not_offer_steering_is_not_steered():
    core = Core("claude").open(handshake={})
    core.send("First")
    assert core.send("Second") is None


def test_stop_with_no_turn_sends_no_cancel_and_twice_sends_one():
    core = Core("claude").open()
    core.machine.stop()
    core.send("Go")
    core.machine.stop(), core.machine.stop()
    assert [frame.method for frame in core.sent] == ["session/prompt", "session/cancel"]


def test_a_usage_report_does_not_prove_delivery():
    core = Core("plain").open()
    core.send("Go")
    core.update("usage_update", used=10, size=100)
    core.machine.ended("It died.")
    assert core.deliveries() == ["uncertain"]


def test_a_turn_that_fails_after_output_leaves_the_message_delivered():
    core = Core("plain").open()
    prompt = core.send("Go")
    core.say("Half")
    prompt.on_answer(Answer(error={"code": -32000, "message": "Upstream broke"}))
    (notice,) = core.bodies("notice")
    assert (core.deliveries(), notice.output, notice.command) == (["delivered"], "Upstream broke", "")


def test_silence_is_shown_until_the_agent_speaks():
    core = Core("plain").open()
    core.send("Go")
    core.wait(25)
    assert core.machine.status.silent_since == 1000
    core.say("Here")
    core.wait(1)
    assert core.machine.status.silent_since is None


def test_text_outside_any_turn_is_kept():
    core = Core("plain")
    core.say("Early")
    turn(core.open(), "Answer")
    core.say("Late")
    core.wait(6)
    assert core.texts("agent") == ["Early", "Answer", "Late"]


def test_an_unknown_kind_gets_one_placeholder():
    core = Core("plain").open()
    core.update("hologram", depth=3), core.update("hologram", depth=4)
    (notice,) = core.bodies()
    assert "hologram" in notice.text


def test_a_call_is_one_row_whose_timer_stops_with_the_turn_for_good():
    core = Core("plain").open()
    prompt = core.send("Go")
    core.update("tool_call", toolCallId="t", title="Build", status="in_progress")
    core.update("tool_call", toolCallId="t", title="Renamed")
    core.wait(3)
    core.answer(prompt)
    core.wait(3)
    core.send("Again")
    core.update("tool_call_update", toolCallId="t", status="in_progress")
    ((row, tool),) = zip(core.rows("tool"), core.bodies("tool"), strict=True)
    assert (row.open, tool.ended - tool.started, tool.call.name) == (False, 3, "Build")


def test_large_output_is_kept_whole_outside_the_entry():
    core = Core("plain").open()
    output = "".join(f"line {number}\n" for number in range(5000))
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    core.update("tool_call", toolCallId="t", status="completed", content=content)
    (row,) = core.rows()
    assert len(row.body) < 6000
    assert core.stored.bulk[row.id] == output


def test_options_are_ordered_by_kind_and_only_a_real_one_is_accepted():
    core = Core("plain").open()
    core.machine.asked(0, "session/request_permission", {"toolCall": {"toolCallId": "t"}, "options": OPTIONS})
    (row,) = core.rows()
    assert [choice.id for choice in core.bodies()[0].choices] == ["yes", "no"]
    with pytest.raises(Refusal):
        core.machine.answer(row.id, {"choice": "maybe"})
    assert (core.sent, core.machine.state) == ([], "waiting")


def test_a_question_that_crosses_stop_is_withdrawn():
    core = Core("opencode").open()
    core.send("Go")
    core.machine.stop()
    core.machine.asked(7, "session/request_permission", {"options": OPTIONS})
    assert core.sent[-1] == Reply(7, {"outcome": {"outcome": "cancelled"}})


@pytest.mark.parametrize(("leg", "result"), [("opencode", {}), ("plain", None)])
def test_a_request_to_write_a_file_is_only_acknowledged_where_it_is_advisory(leg, result):
    core = Core(leg).open()
    core.machine.asked(1, "fs/write_text_file", {"path": "/a", "content": ""})
    assert core.sent == [Reply(1, result)]


def test_the_agents_title_is_taken_unless_it_only_repeats_a_message():
    core = Core("claude").open()
    turn(core, "Hi")
    core.update("session_info_update", title="A greeting")
    core.send("And another thing")
    core.update("session_info_update", title="And another thing")
    assert core.machine.status.title == "A greeting"


def test_a_turn_that_claude_begins_after_a_stop_can_be_stopped_too():
    core = Core("claude").open()
    prompt = core.send("Go")
    core.machine.stop()
    core.answer(prompt, stopReason="cancelled")
    core.say("trailing")
    assert core.machine.state == "idle"
    core.wait(5)
    core.update("tool_call", toolCallId="t")
    assert core.machine.state == "working"


def test_a_joined_message_that_got_no_step_is_noticed():
    core = Core("opencode").open()
    first = core.send("Go")
    core.update("tool_call", toolCallId="t")
    second = core.send("Not like that")
    core.answer(first), core.answer(second)
    assert core.texts("notice") == ["opencode ended the turn before it came to your last message."]


def test_pis_overlapping_windows_of_output_are_joined():
    def lines(first, last):
        return "".join(f"{number}\n" for number in range(first, last + 1))

    core = Core("pi").open()
    for data in (lines(1, 1500), lines(1001, 3000), lines(2501, 4500), lines(9001, 11000)):
        core.update(
            "tool_call_update", toolCallId="t", kind="execute", _meta={"terminal_output": {"data": data}}
        )
    output = core.machine.activity.tools.known("t").output
    assert output == lines(1, 4500) + "\n[pi left out output here]\n" + lines(9001, 11000)


def select(id, current, *values):
    options = [{"value": value, "name": value} for value in values]
    return {"id": id, "category": id, "type": "select", "currentValue": current, "options": options}


def test_resent_options_do_not_revert_the_model_that_is_running():
    options = {"configOptions": [select("model", "default", "default", "small")]}
    core = Core("claude").open(options)
    core.update("usage_update", used=1, size=9, _meta={"_claude/model": "claude-other"})
    core.update("config_option_update", **options)
    assert (core.machine.status.model, core.machine.status.chosen) == ("claude-other", {})


def test_an_untouched_chat_follows_the_default_and_a_chosen_model_is_kept():
    core = Core("pi").open({"configOptions": [select("model", "a", "a", "b")]})
    core.machine.ended()
    core.open({"configOptions": [select("model", "b", "a", "b")]})
    assert (core.machine.status.model, core.machine.status.chosen) == ("b", {})
    core.answer(core.machine.option_request("model", "a"), accepted=True)
    core.machine.ended()
    core.update("config_option_update", configOptions=[select("model", "b", "a", "b")])
    assert core.machine.status.chosen == {"model": "a"}


def test_interleaved_subagents_each_keep_their_own_calls():
    core = Core("claude").open()
    core.send("Go")
    for id in "ab":
        core.update("tool_call", toolCallId=id, _meta={"claudeCode": {"toolName": "Agent"}})
    for number, parent in enumerate("aba"):
        core.update("tool_call", toolCallId=str(number), _meta={"claudeCode": {"parentToolUseId": parent}})
    first, second, *calls = core.rows("tool")
    assert [call.parent for call in calls] == [first.id, second.id, first.id]


def test_a_prompt_keeps_clear_of_a_cancel_that_found_nothing_to_end():
    core = Core("claude").open()
    first = core.send("First")
    core.machine.stop()
    core.send("Second")
    core.answer(first)
    assert (core.sent[-1].method, core.machine.state) == ("session/cancel", "working")
    core.wait(1)
    assert core.sent[-1].params["prompt"][0]["text"] == "Second"


def test_a_silence_that_is_the_agents_own_habit_is_explained():
    claude, opencode = Core("claude"), Core("opencode").open()
    claude.machine.use_leg(replace(claude.machine.leg, silent_start_hint="It retries a refused key."))
    claude.open().send("Go"), opencode.send("Go")
    opencode.update("tool_call", toolCallId="t", title="task", kind="think")
    claude.wait(25), opencode.wait(25)
    assert "refused key" in claude.machine.status.silence_hint
    assert "subagents cannot ask" in opencode.machine.status.silence_hint
    claude.say("Hello")
    claude.wait(25)
    assert not claude.machine.status.silence_hint


def test_an_agent_that_still_streams_after_stop_is_not_reported_as_silent():
    core = Core("plain").open()
    core.send("Go")
    core.machine.stop()
    for _ in range(3):
        core.say("more ")
        core.wait(1.5)
        assert (core.machine.state, core.machine.status.silent_since) == ("stopping", None)
    core.wait(1.5)
    assert core.machine.status.silent_since is not None


@pytest.mark.parametrize("leg", LEGS)
@pytest.mark.parametrize("call", [{}, {"toolCallId": "unannounced", "title": "mcp__tripod__read"}])
def test_an_unidentified_tool_waits_for_a_person(leg, call):
    core = Core(leg).open()
    prompt = core.send("Go")
    core.machine.asked(0, "session/request_permission", {"toolCall": call, "options": OPTIONS})
    core.wait(3600)
    assert (core.sent, core.machine.state) == ([prompt], "waiting")


def test_the_context_total_can_change_during_a_turn():
    core = Core("claude").open()
    core.send("Go")
    core.update("usage_update", used=180_000, size=200_000)
    core.update("usage_update", used=180_000, size=1_000_000)
    usage = core.machine.status.usage
    assert (usage.size, usage.percent, core.machine.state) == (1_000_000, 18, "working")
