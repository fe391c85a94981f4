import asyncio
from contextlib import closing

import pytest

from features.support.core import LEGS, Core
from features.support.remote import Remote
from tripod.app.history.brief import write_brief
from tripod.app.history.listing import list_with
from tripod.app.history.session_reader import SessionReader
from tripod.app.store.store import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        yield store


class Lister(SessionReader):
    def __init__(self, answer):
        self.handshake = {"agentCapabilities": {"sessionCapabilities": {"list": {}}}}
        self.answer, self.cursors = answer, []

    async def ask(self, method, params, seconds):
        self.cursors.append(params.get("cursor"))
        return self.answer(len(self.cursors))


def listing(store, leg, answer):
    agent = Lister(answer)
    return agent.cursors, asyncio.run(list_with(agent, store, LEGS[leg], "/project"))


@pytest.mark.parametrize("last", [{}, {"nextCursor": None}, {"nextCursor": ""}, {"nextCursor": "0"}])
def test_a_cursor_is_opaque_and_followed_until_it_is_absent_empty_or_repeated(store, last):
    pages = [{"nextCursor": "0"}, {"nextCursor": "a b/="}, last]
    cursors, report = listing(store, "pi", lambda n: pages[n - 1] | {"sessions": [{"sessionId": "same"}]})
    assert (cursors, report.outcome, report.count) == ([None, "0", "a b/="], "listed", 1)


def test_an_endless_list_is_cut_at_a_hundred_pages(store):
    cursors, report = listing(store, "pi", lambda n: {"nextCursor": str(n), "sessions": []})
    assert (len(cursors), report.outcome) == (100, "cut")


def test_a_capped_list_says_so_and_blank_sessions_are_left_out(store):
    sessions = [{"sessionId": str(number), "title": "Work"} for number in range(99)]
    blank = {"sessionId": "blank", "title": "New session - 2026-01-01T00:00:00.000Z"}
    for _ in range(2):
        _, report = listing(store, "opencode", lambda n: {"sessions": [*sessions, blank]})
    assert (report.outcome, report.count) == ("cut", 100)
    assert len(asyncio.run(store.read(lambda db: db.summaries("imported")))) == 99


def test_tripods_own_session_is_not_listed_again(store):
    asyncio.run(store.commit("c", Core("pi").open().machine.drain_changes()))
    listing(store, "pi", lambda n: {"sessions": [{"sessionId": "session"}]})
    assert [chat.id for chat in asyncio.run(store.read(lambda db: db.summaries("1")))] == ["c"]


def test_a_brief_stays_small_and_keeps_the_first_request_the_latest_turn_and_the_open_items(store):
    core = Core("plain").open()
    for number in range(300):
        prompt = core.send(f"Request {number}. " + "please " * 300)
        if number == 3:
            steps = [
                {"content": "Done", "status": "completed"},
                {"content": "Still open", "status": "pending"},
            ]
            core.update("plan", entries=steps)
        diff = {"type": "diff", "path": f"/home/user/project/{number}.py", "newText": "x"}
        core.update("tool_call", toolCallId="t", status="completed", content=[diff])
        core.say("words " * 3000 + f"End of answer {number}.")
        core.answer(prompt)
    asyncio.run(store.commit("c", core.machine.drain_changes()))
    brief = asyncio.run(store.read(lambda db: write_brief(db, core.machine.summary)))
    assert len(brief) < 35_000
    assert all(text in brief for text in ("Request 0.", "Request 299.", "End of answer 299.", "- 299.py"))
    assert brief.endswith("## Open plan items\n\n- [ ] Still open")


def test_a_fork_of_a_fork_keeps_what_came_before_both(world):
    world.add_fake("pi")
    world.start()
    chat = Remote(world, "pi")
    for text in ("Plant walnuts", "Water them"):
        chat.turn(text)
    for text in ("Prune them", "Feed them"):
        last = chat.entries("user")[-1]["id"]
        chat = Remote(world, address=chat.act(f"entries/{last}/fork", text=text).headers["HX-Redirect"])
        chat.until("idle")
    (brief,) = chat.entries("user")[0]["context"]
    assert "## My first request\n\nPlant walnuts" in brief
    (transcript,) = world.home.glob(f"attachments/{chat.address[3:]}/transcript.md")
    assert [word in transcript.read_text() for word in ("Plant", "## User\n\nWater", "Prune")] == [
        True,
        False,
        False,
    ]


def test_a_search_result_shows_a_failed_turn_as_the_sidebar_does(world):
    world.add_fake("pi")
    world.start()
    chat = Remote(world, "pi")
    chat.turn("Plant walnuts @@error 429")
    assert 'data-outcome="failed"' in chat.request("GET", "/search?q=walnuts").text
