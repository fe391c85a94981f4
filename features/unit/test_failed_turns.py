"""With the real agents: a turn that fails, or is cut short, says so plainly and can be carried on from."""

import json
import re

import pytest

from features.support.remote import Remote
from features.support.waiting import eventually_equal
from features.support.world import LEG_IDS
from tripod.app.demo.directives import follow_directives
from tripod.app.demo.steps import Fail

slow = pytest.mark.slow
AGENTS = ["pi", pytest.param("Claude Code", marks=slow), pytest.param("opencode", marks=slow)]


def start(world, name):
    world.add_real(name)
    world.start()
    return Remote(world, LEG_IDS[name])


def outcome(chat):
    return chat.export()["conversation"]["outcome"]


def press(chat, name):
    page = chat.request("GET", chat.address).text
    chat.post(re.findall(rf'hx-post="([^"]*)"[^>]*>{name}</button>', page)[-1])


def answers(chat):
    return [entry["text"] for entry in chat.entries("agent")]


def fail_with(world, status, message):
    world.model.script = lambda request: [Fail(status, message)]


@pytest.mark.parametrize("name", AGENTS)
def test_a_refused_key_is_one_plain_notice_with_a_way_to_log_in_and_retry(world, name):
    chat = start(world, name)
    fail_with(world, 401, "invalid x-api-key")
    chat.send("@@say Hello")
    eventually_equal(lambda: outcome(chat), "failed")
    (notice,) = chat.entries("notice")
    assert "refused its login or key" in notice["text"]
    assert notice["command"]
    assert "{" not in notice["output"]
    assert answers(chat) == []

    world.model.script = follow_directives
    press(chat, "Retry")
    eventually_equal(lambda: answers(chat), ["Hello"])


@slow
@pytest.mark.parametrize("name", ["pi", "Claude Code", "opencode"])
def test_a_rate_limit_says_so_once_and_nothing_reads_as_a_recovery(world, name):
    chat = start(world, name)
    fail_with(world, 429, "Slow down, please")
    chat.send("@@say Hello")
    eventually_equal(lambda: outcome(chat), "failed")
    (notice,) = chat.entries("notice")
    assert "A rate or usage limit was reached (429)" in notice["text"]
    assert "Slow down, please" in notice["output"]
    assert "{" not in notice["output"]
    assert answers(chat) == []
    assert "resuming" not in json.dumps(chat.entries("interlude"))


@pytest.mark.parametrize("name", ["pi", pytest.param("opencode", marks=slow)])
def test_an_answer_that_ends_at_the_output_limit_offers_to_continue(world, name):
    chat = start(world, name)
    chat.turn("@@say The first half @@cut")
    assert outcome(chat) == "incomplete"
    (notice,) = chat.notices()
    assert "limit" in notice
    assert ">Continue</button>" in chat.request("GET", chat.address).text
    chat.turn("@@say The rest")
    assert chat.notices() == [notice]


def test_pi_goes_on_without_a_message_that_is_larger_than_the_context(world):
    chat = start(world, "pi")
    full = Fail(400, "request (9001 tokens) exceeds the available context size (8192 tokens)")
    world.model.script = lambda request: (
        [full] if "enormous" in json.dumps(request.body) else follow_directives(request)
    )
    chat.turn("@@say Before")
    chat.turn("An enormous log")
    notice = chat.entries("notice")[-1]
    assert "context is full" in notice["text"]
    assert "left that message out" in notice["hint"]
    assert "{" not in notice["output"]
    assert chat.entries("user")[-1]["delivery"] == "unsent"
    chat.turn("@@say Hello")
    assert answers(chat) == ["Before", "Hello"]


@slow
def test_claude_code_killed_by_its_own_command_is_one_notice_and_the_next_message_restarts_it(world):
    chat = start(world, "Claude Code")
    chat.turn("The password is tangerine. @@say Noted")
    chat.send("@@run kill -9 $PPID")
    eventually_equal(lambda: outcome(chat), "failed")
    chat.send("@@say Back")
    eventually_equal(lambda: answers(chat)[-1], "Back")
    (notice,) = chat.notices()
    assert "died" in notice
    assert "tangerine" in json.dumps([one for one in world.model.requests if one.offers_tools][-1].said)


@slow
def test_claude_code_stays_awake_for_what_it_has_scheduled(world):
    world.configure("sleep_after = 1")
    chat = start(world, "Claude Code")
    schedule = {"cron": "0 0 1 1 *", "prompt": "Check the deploy", "recurring": True}
    chat.turn(f"@@tool CronCreate {json.dumps(schedule)} @@say Scheduled")
    # This one falls asleep later than the first would have.
    other = Remote(world, "claude")
    other.send("@@say Nothing to do")
    eventually_equal(lambda: answers(other), ["Nothing to do"])
    other.until("asleep")
    assert chat.export()["conversation"]["state"] == "idle"
    page = chat.request("GET", chat.address).text
    assert "Check the deploy" in page[page.index('id="wakeups"') :]

    (id,) = re.findall(r'id="wakeup-([^"]*)"', page)
    chat.send(f"@@tool CronDelete {json.dumps({'id': id})} @@say Cancelled")
    chat.until("asleep")
    assert chat.notices() == []
