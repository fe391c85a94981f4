"""Retries, limits and cost in the core, from what the real agents said."""

import re

import pytest

from features.support.core import Core, replay
from features.support.traces import TRACES
from tripod.app.agent.jsonrpc import Answer
from tripod.app.agent.login import Login
from tripod.legs.fields.usage import Cost, Retry
from tripod.legs.model_errors import wait_in
from tripod.legs.opencode_usage import read_retry


def replay_then(leg, name):
    """At about the time of recording, which the limits in it are relative to."""
    first_reset = re.search(r"(?:resetsAt|5h-reset)\D+(\d{10})", (TRACES / leg / f"{name}.jsonl").read_text())
    return replay(leg, name, int(first_reset[1]) - 3600 if first_reset else 1000)


def spent(core):
    core.rows()
    return [(round(row.amount, 6), row.currency) for row in core.stored.spending]


def turn_costing(core, amount, currency="USD", used=10):
    prompt = core.send("Go")
    core.say("Done")
    core.update("usage_update", used=used, size=100, cost={"amount": amount, "currency": currency})
    core.answer(prompt)


def wake(core, stored=None):
    core.machine.ended()
    core.machine.starting()
    core.machine.opened("session", {})
    core.machine.ready({}, Login(), stored_cost=stored)


@pytest.mark.parametrize(("leg", "most"), [("claude", 2), ("pi", 3)])
def test_the_retries_of_a_request_are_one_row_that_says_what_came_of_them(leg, most):
    core = replay_then(leg, "retried")
    worked, failed = core.bodies("interlude")
    assert (worked.text, failed.text) == ("The retry worked.", "Gave up retrying.")
    assert worked.detail.startswith(f"Attempt 2 of {most}. The model's provider had a fault")
    assert "(529)" in worked.detail
    assert failed.detail.startswith(f"Attempt {most} of {most}.")
    assert core.texts("agent") == ["Through."]
    assert not any(row.open for row in core.rows())


def test_a_retry_counts_down_in_place_and_its_wait_is_no_silence():
    core = Core("pi").open()
    prompt = core.send("Go")
    core.say("Retrying (attempt 1/3, waiting 2s)...", "Retrying (attempt 2/3, waiting 40s)...")
    (row,) = core.bodies("interlude")
    assert (row.text, row.next_try) == ("Retrying. Attempt 2 of 3.", core.time + 40)
    core.wait(45)
    assert core.machine.status.silent_since is None
    core.machine.stop()
    core.say("Retry finished, resuming.")
    core.answer(prompt, stopReason="cancelled")
    assert core.texts("interlude") == ["Stopped retrying."]


@pytest.mark.parametrize("leg", ["claude", "pi"])
def test_a_usage_limit_says_when_it_resets(leg):
    core = replay_then(leg, "usage-limit")
    status, (notice,) = core.machine.status, core.bodies("notice")
    assert "usage limit was reached" in notice.text
    assert notice.resets_at == status.limit_stop.resets_at == pytest.approx(core.time + 7200, abs=60)
    limits = [(one.name, one.percent, one.is_reached) for one in status.limits_at(core.time)]
    assert limits == [("5-hour limit", 100, True), ("Weekly limit", 10, False)]
    assert [one.name for one in status.limits_at(notice.resets_at)] == ["Weekly limit"]
    assert core.texts("agent") == ["One.", "Two."]
    assert not status.carry_on_at
    core.send("Something else")
    assert status.limit_stop is None


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("You have hit your ChatGPT usage limit (plus plan). Try again in ~123 min.", 7380),
        ("Usage limit reached. It will reset in 1 day 2 hours. To continue", 93600),
        ("Your quota will reset after 2h5m30s.", 7530),
        ("Please retry in 1.5s", 1.5),
        ("try again in 2 hours, 5 minutes and 1 second", 7501),
        ("Server requested 7200s retry delay (max: 60s)", 7200),
        ("Try again in 3 months", None),
        ("Try again later", None),
    ],
)
def test_a_wait_is_read_from_words(text, seconds):
    assert wait_in(text) == seconds


@pytest.mark.parametrize(("words", "wait"), [("Try again in 2 hours.", 7200), ("Slow down.", None)])
def test_any_agent_has_a_reset_if_its_error_gives_one(words, wait):
    core = Core("plain").open()
    core.send("Go").on_answer(Answer(error={"code": -32603, "message": f"Usage limit reached. {words}"}))
    (notice,), stop = core.bodies("notice"), core.machine.status.limit_stop
    assert (stop and (stop.resets_at - core.time, stop.resend)) == (wait and (wait, core.rows("user")[0].id))
    assert ("no time at which it resets" in notice.hint) == (not wait)


@pytest.mark.parametrize("is_stopped", [False, True])
def test_tripod_takes_over_an_agents_own_wait_for_a_limit_unless_it_was_stopped(is_stopped):
    core = Core("opencode").open()
    core.send("Go")
    page = '{"session": {"type": "retry", "attempt": 1, "message": "Usage limit reached", "next": 8200000}}'
    retry = read_retry(page, "session")
    assert retry == Retry(1, at=8200, error="Usage limit reached")
    core.machine.usage.retries.show(retry)
    assert core.bodies("interlude")[0].waits_for_limit
    if is_stopped:
        core.machine.stop()
    core.machine.ended("Gone")
    assert core.texts("interlude") == ["Stopped retrying."]
    assert core.stored.conversation.summary.carry_on_at == (0 if is_stopped else 8205)


def test_pis_cost_comes_through_the_extension_and_a_wake_adds_only_the_new_turn():
    core = replay_then("pi", "cost")
    assert [amount for amount, _ in spent(core)] == [0.00345, 0.00375, 0.00405]
    assert core.machine.status.usage.cost == pytest.approx(0.01125)
    assert (core.texts("agent"), core.texts("notice")) == (["One.", "Two."], [])


def test_a_total_goes_on_from_the_stored_one_even_if_that_is_behind():
    core = Core("claude").open()
    turn_costing(core, 0.01)
    core.machine.usage.stored(core.machine.usage.meter, Cost(0.0146))
    wake(core, Cost(0.0146))
    turn_costing(core, 0.0202)
    # It was killed, and saved nothing.
    wake(core, Cost(0.0146))
    turn_costing(core, 0.0206)
    turn_costing(core, 0)
    turn_costing(core, 0.0206)
    assert [amount for amount, _ in spent(core)] == [0.01, 0.0046, 0.0056, 0.006]


def test_any_agents_total_may_go_on_begin_again_or_change_currency():
    core = Core("plain").open()
    turn_costing(core, 2)
    wake(core)
    turn_costing(core, 3, used=0)
    wake(core)
    turn_costing(core, 0.5)
    turn_costing(core, 4, "eur")
    for nonsense in (-1, float("nan"), float("inf"), True, "5"):
        turn_costing(core, nonsense, "EUR")
    assert spent(core) == [(2, "USD"), (1, "USD"), (0.5, "USD"), (4, "EUR")]
    assert core.machine.status.usage.cost == 4


@pytest.mark.parametrize(("tells_on_loading", "counted"), [(True, [1, 2]), (False, [2])])
def test_what_a_session_had_cost_elsewhere_is_not_counted(tells_on_loading, counted):
    core = Core("plain")
    core.machine.status.session_id, core.machine.status.remembers = "session", True
    core.open()
    if tells_on_loading:
        core.update("usage_update", used=10, size=100, cost={"amount": 50, "currency": "USD"})
    turn_costing(core, 51)
    turn_costing(core, 53)
    assert [amount for amount, _ in spent(core)] == counted
