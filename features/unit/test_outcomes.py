"""How a turn's end is read and kept until the user has seen it."""

import pytest

from features.support.core import Core
from tripod.app.agent.jsonrpc import Answer
from tripod.app.conversation.model import notices
from tripod.legs.model_errors import Cause, read_model_error

ERROR = Answer(error={"code": -32603, "message": "Internal error: API Error: 529 Overloaded right now"})
NESTED = '400 {"error":{"message":"{\\"error\\":{\\"message\\":\\"prompt is too long: 9 > 8\\"}}"}}'
NOTIFY = {"piAcp": {"notify": {"level": "error"}}}


@pytest.mark.parametrize(
    ("text", "status", "cause", "words"),
    [
        ('429 {"type":"error","error":{"message":"Slow down"}}', 429, Cause.LIMIT, "Slow down"),
        ("Failed to authenticate. API Error: 401 invalid key", 401, Cause.LOGIN, "invalid key"),
        ("Invalid API key", None, Cause.LOGIN, "Invalid API key"),
        (NESTED, 400, Cause.CONTEXT_FULL, "prompt is too long: 9 > 8"),
        ("Rate limit: reduce the length", None, Cause.LIMIT, "Rate limit: reduce the length"),
        ("503 <html>", 503, Cause.PROVIDER, "<html>"),
        ("Connection error.", None, Cause.UNREACHABLE, "Connection error."),
        ("Line 404 is {wrong", None, Cause.OTHER, "Line 404 is {wrong"),
    ],
)
def test_a_providers_error_is_put_in_words(text, status, cause, words):
    error = read_model_error(text)
    assert (error.status, error.cause, error.message) == (status, cause, words)


def test_a_later_turn_does_not_hide_a_failure_that_nobody_has_seen():
    core = Core("claude").open()
    core.send("One").on_answer(ERROR)
    prompt = core.send("Two")
    core.say("Fine")
    core.answer(prompt)
    assert (core.machine.summary.unread, core.machine.summary.outcome) == (True, "failed")
    core.machine.mark(read=True)
    assert (core.machine.summary.unread, core.machine.summary.outcome) == (False, "")


def test_an_error_that_was_first_said_as_an_answer_shows_once():
    core = Core("claude").open()
    prompt = core.send("One")
    core.say("API Error: 529 Overloaded right now")
    prompt.on_answer(ERROR)
    assert core.texts("agent") == []
    assert [notice.output for notice in core.bodies("notice")] == ["Overloaded right now"]


def test_retry_has_the_agent_go_on_when_it_had_begun():
    core = Core("claude").open()
    core.send("One").on_answer(ERROR)
    prompt = core.send("Two")
    core.say("Half of it")
    prompt.on_answer(ERROR)
    assert [notice.retries for notice in core.bodies("notice")] == [core.rows("user")[0].id, 0]


def test_an_agent_that_ends_during_a_turn_leaves_it_interrupted():
    core = Core("opencode").open()
    core.send("One")
    core.machine.ended("Tripod was shut down.", notices.STOPPED)
    assert core.machine.summary.outcome == "interrupted"


@pytest.mark.parametrize(("recovers", "last"), [(True, "The retry worked."), (False, "Gave up retrying.")])
def test_pi_is_said_to_resume_only_when_it_does(recovers, last):
    core = Core("pi").open()
    prompt = core.send("One")
    core.say("Retrying (attempt 1/3, waiting 2s)...")
    core.say("Here it is" if recovers else "Retrying (attempt 2/3, waiting 4s)...")
    core.say("Retry finished, resuming.")
    if not recovers:
        core.say("tripod:model-error Connection error.", _meta=NOTIFY)
    core.answer(prompt)
    assert core.texts("interlude")[-1] == last
    assert ["could not be reached" in text for text in core.texts("notice")] == [True] * (not recovers)


def schedule(core, seconds):
    about = {"toolCallId": f"call-{seconds}"}
    arguments = {"delaySeconds": seconds, "prompt": "/loop check", "reason": "Watch the build"}
    response = {"scheduledFor": (core.time + seconds) * 1000}
    meta = {"claudeCode": {"toolName": "ScheduleWakeup"}}
    prompt = core.send("/loop check")
    core.update("tool_call", title="ScheduleWakeup", rawInput=arguments, _meta=meta, **about)
    meta["claudeCode"]["toolResponse"] = response
    core.update("tool_call_update", status="completed", _meta=meta, **about)
    core.answer(prompt)


def test_a_wakeup_is_listed_until_it_is_past():
    core = Core("claude").open()
    schedule(core, 1800)
    core.wait(1790)
    assert [wakeup.prompt for wakeup in core.machine.status.wakeups] == ["Watch the build"]
    core.wait(60)
    assert core.machine.status.wakeups == ()


def test_a_wakeup_that_ends_with_its_agent_is_named():
    core = Core("claude").open()
    schedule(core, 1800)
    core.machine.ended()
    assert core.bodies("notice")[-1].output == "Cancelled: Watch the build"
    assert (core.machine.status.wakeups, core.machine.summary.outcome) == ((), "interrupted")
