"""With the real agents: totals that match what the model was asked, and going on after a limit."""

import json
import re
import signal
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from features.support.remote import Remote
from features.support.tab import Tab
from features.support.waiting import eventually_equal
from features.support.world import LEG_IDS

# For a million tokens, in and out.
PRICES = {"Claude Code": (4, 20), "opencode": (3, 15)}
CARRY_ON = "The usage limit has reset."


def start(world, name):
    world.add_real(name)
    if name == "pi":
        file = world.user_home / ".pi" / "agent" / "settings.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"retry": {"enabled": False}}))
    world.start()
    return Remote(world, LEG_IDS[name])


def in_store(world, statement, *values):
    with closing(sqlite3.connect(world.home / "store.db")) as database, database:
        return database.execute(statement, values).fetchall()


def price_of(requests, name):
    into, out = PRICES[name]
    return sum((1000 + 50 * len(one.body["messages"])) * into + 20 * out for one in requests) / 1e6


def answers(chat):
    return [entry["text"] for entry in chat.entries("agent")]


def carried_on(world):
    return [one for one in world.model.requests if one.offers_tools and CARRY_ON in one.said[-1]]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Claude Code", "opencode"])
def test_the_total_is_what_the_model_was_asked_through_a_restart_and_an_edit(world, name):
    chat = start(world, name)
    task = {"description": "Look", "prompt": "Look", "subagent_type": "general"}
    chat.turn(f"@@tool task {json.dumps(task)}" if name == "opencode" else "@@say One")
    world.server.stop(signal.SIGTERM)
    world.start()
    chat.turn("@@say Three")
    chat.act(f"entries/{chat.entries('user')[-1]['id']}/edit", message_id="edit", text="@@say Four")
    eventually_equal(lambda: answers(chat)[-1], "Four")
    chat.until("idle")
    world.server.stop(signal.SIGTERM)
    # opencode keeps no cost for a title.
    paid = [one for one in world.model.requests if one.offers_tools or name != "opencode"]
    rows = in_store(world, "SELECT project, currency, sum(amount) FROM spending GROUP BY 1, 2")
    assert rows == [(str(world.project), "USD", pytest.approx(price_of(paid, name)))]


@pytest.mark.slow
def test_opencodes_wait_for_a_limit_shows_and_outlasts_a_crash(world):
    chat = start(world, "opencode")
    chat.send("@@limit 7200")
    eventually_equal(lambda: [row["text"] for row in chat.entries("interlude")], ["Retrying. Attempt 1."])
    assert "Carry on now with another agent" in chat.request("GET", chat.address).text
    assert "which waits for a usage limit until" in chat.post("/api/work").json()["turns"][0]
    world.server.stop(signal.SIGKILL)
    world.start()
    assert "opencode carries on at" in chat.request("GET", chat.address).text
    assert in_store(world, "SELECT carry_on_at FROM conversations WHERE used") == [
        (pytest.approx(time.time() + 7200, abs=300),)
    ]


def test_a_limit_is_shown_in_the_readers_zone_and_is_carried_on_from_once_after_a_restart(world, browser):
    chat, zone = start(world, "pi"), "Asia/Kathmandu"
    chat.turn("@@allowance 85 @@say One")
    with browser.new_context(timezone_id=zone, locale="en-GB") as context:
        page = (tab := Tab(context)).page
        page.goto(world.server.address)
        page.goto(world.server.origin + chat.address)
        expect(page.locator("#controls")).to_contain_text("5-hour limit: 85% used")
        tab.send("@@limit 7200")
        shelf = page.get_by_role("region", name="Usage limit")
        expect(shelf).to_contain_text(re.compile(r"in (1h 59m|2h 0m)"))
        reset = datetime.fromisoformat(chat.entries("notice")[-1]["resets_at"])
        expect(shelf).to_contain_text(f"{reset.astimezone(ZoneInfo(zone)):%H:%M}")
        for button in ("Carry on then", "Cancel"):
            shelf.get_by_role("button", name=button).click()
        expect(tab.button("Carry on then")).to_be_visible()
        assert in_store(world, "SELECT id FROM conversations WHERE carry_on_at") == []
        tab.button("Carry on then").click()
        expect(shelf).to_contain_text("pi carries on at")

        # A quarter of an hour apart, on either side of midnight there.
        midnight = datetime.now(ZoneInfo(zone)).replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        for moment, amount in ((midnight - 900, 2), (midnight, 3)):
            in_store(
                world, "INSERT INTO spending VALUES (?, '/gone', 'old', 'EUR', 'Old', ?)", moment, amount
            )
        page.keyboard.press("Alt+P")
        page.keyboard.type("Usage and cost")
        page.get_by_role("option", name="Usage and cost").click()
        days = page.get_by_role("region", name="Cost in EUR").get_by_role("table", name="By day")
        expect(days.locator("tbody tr")).to_have_text([re.compile("Today3.00 EUR"), re.compile("2.00 EUR")])
        expect(page.get_by_role("region", name="Cost in USD")).to_contain_text("pi<$0.01")
        expect(page.get_by_role("row", name="5-hour limit")).to_contain_text("Reached")
        assert not tab.faults

    world.server.stop(signal.SIGTERM)
    move_reset(world, time.time() - 60)
    # As if nobody had seen the limit.
    in_store(world, "UPDATE conversations SET unread = 1, outcome = 'failed' WHERE used")
    world.start()
    eventually_equal(lambda: answers(chat), ["One", "ok"])
    chat.until("idle")
    assert in_store(world, "SELECT unread, outcome FROM conversations WHERE used") == [(1, "")]
    chat.request("POST", f"{chat.address}/carry-on", 409, data={"choice": "then"})
    (request,) = carried_on(world)
    assert "@@limit 7200" in "".join(request.said), "the model no longer has the message to go on with"
    assert in_store(world, "SELECT id FROM conversations WHERE carry_on_at") == []


def move_reset(world, moment):
    details = "json_set(details, '$.limit_stop.resets_at', ?1)"
    in_store(
        world, f"UPDATE conversations SET carry_on_at = ?1, details = {details} WHERE carry_on_at", moment
    )
