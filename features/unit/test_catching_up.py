"""Reading a day's work: folds, what is new, times, the outline, and a page of bounded size."""

import html
import json
import re
import signal
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from features.steps.accessibility import accessible
from features.support.remote import Remote
from features.support.tasks import Task, text_of
from features.support.waiting import eventually, eventually_equal
from tripod.app.web.render.words import tool_subject, tool_verb
from tripod.legs import BUILT_IN
from tripod.legs.tools import ToolCall


def calls(count, first=0):
    return " ".join(f"@@run echo step{number}x" for number in range(first, first + count))


def new_chat(world):
    return Task(world, "plain")


@pytest.fixture
def chat(world):
    world.add_fake("Plain")
    world.start()
    return new_chat(world)


def show(tab, world, chat, query=""):
    if tab.page.url == "about:blank":
        tab.page.goto(world.server.address)
    tab.page.goto(world.server.origin + chat.address + query)


def switch_to(tab, chat):
    tab.sidebar.locator(f'a[href="{chat.address}"]').click()
    expect(tab.page).to_have_url(re.compile(chat.address))


def fold(tab):
    return tab.log.locator(".fold summary")


def step(tab, number):
    return tab.entries("tool").filter(has_text=f"step{number}x")


def scroll_to(tab, entry):
    entry.evaluate("entry => entry.scrollIntoView()")
    expect(tab.button("Jump to the latest")).to_be_visible()


def read_until(tab, number, edge):
    def check():
        edge.evaluate("entry => entry.scrollIntoView()")
        assert step(tab, number).count()

    eventually(check)


@pytest.mark.parametrize(("count", "folds"), [(20, 0), (21, 1)])
def test_only_a_turn_of_more_than_twenty_calls_folds(chat, count, folds):
    chat.turn(calls(count))
    page = chat.request("GET", chat.address).text
    assert page.count('id="fold-') == folds
    assert page.count('data-kind="tool"') == count * (1 - folds)


def test_a_fold_keeps_the_request_questions_messages_answer_and_changes(tab, world, chat):
    asks = "@@ask false @@ask true"
    chat.send(f"Go {calls(12)} {asks} @@run exit 1 @@write new.txt x {calls(69, 12)} @@say All done")
    refused = chat.choose("reject_once")
    eventually_equal(lambda: chat.question()["id"] > refused["id"], True)
    chat.choose("allow_once")
    chat.until("idle")
    show(tab, world, chat)
    expect(fold(tab)).to_contain_text(re.compile(r"Worked for \d+s · 85 calls · 1 file · 2 failed\s+exit"))
    assert [kind for kind, _ in tab.transcript()] == ["user", "question", "agent"]
    expect(tab.log.locator("[data-changes]")).to_contain_text("new.txt")
    accessible(tab)

    fold(tab).press("Enter")
    expect(step(tab, 0)).to_be_in_viewport()
    read_until(tab, 80, tab.entries("tool").last)
    expect(tab.entries("tool")).to_have_count(85)
    fold(tab).click()
    expect(tab.entries("tool")).to_have_count(0)


def test_find_and_search_open_the_fold_of_a_hit(tab, world, chat):
    chat.turn(f"First {calls(30)}")
    chat.turn("Second @@words 900")
    show(tab, world, chat)
    tab.box.press("Alt+F")
    outline = tab.page.get_by_role("dialog", name="Find in this conversation")
    expect(outline.get_by_role("option")).to_contain_text(["First", "Second"])
    accessible(tab)
    tab.page.keyboard.type("step7")
    expect(outline.get_by_role("option")).to_contain_text(["You", "A call"])
    tab.page.keyboard.press("Enter")
    expect(step(tab, 7).locator("pre").last).to_be_in_viewport()

    tab.page.keyboard.press("Alt+.")
    expect(tab.entries("user").last).to_have_attribute("aria-current", "location")
    tab.page.keyboard.press("Alt+,")
    expect(tab.entries("user").first).to_be_in_viewport()

    found = re.findall(r'href="([^"]*entry=[^"]*)"', chat.request("GET", "/search?q=step7x").text)
    pages = [chat.request("GET", html.unescape(address)).text for address in found]
    assert any('data-kind="tool"' in page for page in pages)


def test_a_hit_deep_in_a_fold_stays_as_the_turn_is_read_around_it(tab, world, chat):
    chat.turn(calls(130))
    deep = next(one["id"] for one in chat.entries("tool") if "step50x" in one["title"])
    show(tab, world, chat, f"?entry={deep}")
    expect(step(tab, 50)).to_be_in_viewport()
    step(tab, 69).scroll_into_view_if_needed()
    expect(step(tab, 75)).to_be_attached()
    tab.entries("tool").first.scroll_into_view_if_needed()
    expect(tab.log.locator(".fold details")).to_have_attribute("open", "")
    expect(step(tab, 50)).to_be_attached()


def test_an_answer_before_the_last_call_stays_in_view(tab, world, chat):
    show(tab, world, chat)
    tab.send(f"@@say Starting {calls(21)} @@say Summary {calls(1)} @@silent")
    expect(fold(tab)).to_be_visible()
    expect(tab.entries("agent")).to_have_text(["Summary"])
    tab.page.reload()
    expect(tab.entries("agent")).to_have_text(["Summary"])


def test_a_turn_that_a_crash_ended_claims_no_duration(world, chat):
    chat.send(f"{calls(21)} @@say Half @@hold never")
    eventually_equal(lambda: len(chat.entries("agent")), 1)
    world.server.stop(signal.SIGKILL)
    world.start()
    assert "Interrupted · 21 calls" in text_of(chat.request("GET", chat.address).text)


def test_an_entry_far_from_its_message_knows_that_it_was_taken_back_and_when_its_turn_ran(world, chat):
    chat.turn("First @@say Looking @@run true @@say Found")
    (message,), (_, answer) = chat.entries("user"), chat.entries("agent")
    chat.act(f"entries/{message['id']}/edit", message_id="edit", text="Second")
    chat.until("idle")
    assert chat.export()["conversation"]["title"] == "Second"
    with closing(sqlite3.connect(world.home / "store.db")) as database, database:
        database.execute("UPDATE entries SET body = json_remove(body, '$.time')")

    def alone(entry):
        return chat.get("entries/between", after=entry["id"] - 1, before=entry["id"] + 1)

    assert ["<time" in alone(one) for one in (message, chat.entries("agent")[0], answer)] == [1, 0, 1]
    assert re.search("retry-answer[^>]* hidden", alone(answer))
    chat.act(f"entries/{chat.entries('rewind')[0]['id']}/return")
    assert not re.search("retry-answer[^>]* hidden", alone(answer))
    assert chat.export()["conversation"]["title"].startswith("First")


def test_a_return_brings_no_message_into_the_page_without_its_answer(tab, world, chat):
    chat.turn("First @@words 3000")
    chat.turn("Second @@words 3000")
    chat.act(f"entries/{chat.entries('user')[0]['id']}/edit", message_id="edit", text="@@say Other")
    chat.until("idle")
    chat.act("seen")
    show(tab, world, chat)
    retry = tab.entries("agent").first.locator("[data-corrects]")
    expect(retry).to_have_attribute("hidden", "")
    tab.button("Return to those turns").click()
    expect(retry).not_to_have_attribute("hidden", "")
    expect(tab.entries("user")).to_contain_text(["Other"])
    assert tab.entries("user").count() == 1


def test_find_stays_within_its_conversation(world, chat):
    chat.turn("apple")
    (other := new_chat(world)).turn("apricot")
    chat.turn("apex")
    assert text_of(chat.get("outline", q="ap")).replace(" ", "") == "appleYouapexYou"
    assert not text_of(other.get("outline", q='apple" OR "'))
    assert not text_of(new_chat(world).get("outline", q="ap"))


def test_a_turn_folds_when_it_ends_unless_it_is_being_read(tab, world, chat):
    show(tab, world, chat)
    tab.send(calls(25))
    expect(fold(tab)).to_contain_text("25 calls")
    expect(tab.entries("tool")).to_have_count(0)

    tab.send(f"{calls(40, 100)} @@hold end")
    expect(step(tab, 139)).to_be_attached()
    scroll_to(tab, step(tab, 105))
    before = step(tab, 105).bounding_box()["y"]
    world.release("end")
    expect(fold(tab)).to_have_count(2)
    expect(tab.entries("tool")).to_have_count(40)
    eventually_equal(lambda: abs(step(tab, 105).bounding_box()["y"] - before) < 2, True)


def test_an_unread_conversation_opens_at_what_is_new_and_another_where_it_was_left(tab, world, chat):
    chat.turn("One @@words 900")
    (other := new_chat(world)).turn("Elsewhere")
    show(tab, world, chat)
    with tab.page.expect_response("**/looked"):
        switch_to(tab, other)
    chat.turn("Two @@words 2500")

    switch_to(tab, chat)
    line = tab.page.get_by_role("separator", name="New since you last looked")
    expect(line).to_be_in_viewport()
    expect(line.locator("+ *")).to_have_attribute("id", tab.entries("agent").last.get_attribute("id"))
    accessible(tab)

    scroll_to(tab, tab.entries("user").first)
    with tab.page.expect_response("**/looked"):
        switch_to(tab, other)
    switch_to(tab, chat)
    expect(tab.entries("user").first).to_be_in_viewport()
    expect(line).to_have_count(0)


def test_a_half_filled_form_survives_a_switch_and_a_reload(tab, world, chat):
    (other := new_chat(world)).turn("Elsewhere")
    fields = {"name": {"type": "string", "title": "Name"}, "how": {"type": "string", "enum": ["So", "Sure"]}}
    chat.send("@@elicit " + json.dumps({"type": "object", "properties": fields}))
    chat.until("waiting")
    show(tab, world, chat)
    tab.log.get_by_label("Name").fill("half")
    tab.log.get_by_label("Sure").check()
    switch_to(tab, other)
    for come_back in (lambda: switch_to(tab, chat), tab.page.reload):
        come_back()
        expect(tab.log.get_by_label("Name")).to_have_value("half")
        expect(tab.log.get_by_label("Sure")).to_be_checked()


def test_messages_and_rows_show_times_and_a_running_turn_its_progress(tab, world, chat):
    steps = [("Read", "completed"), ("Mend", "in_progress"), ("Test", "pending")]
    entries = [{"content": text, "status": status, "priority": "high"} for text, status in steps]
    chat.turn("Hello")
    chat.send(f"@@update {json.dumps({'sessionUpdate': 'plan', 'entries': entries})} @@say Busy @@hold end")
    show(tab, world, chat)
    expect(tab.page.locator("#activity")).to_contain_text(
        re.compile(r"Working for\s+\d+s\s+2 of 3: Mend\s+Writing")
    )
    for place in (tab.entries("user").first, tab.entries("agent").first, tab.sidebar):
        expect(place.locator("time").first).to_have_attribute("data-shown", re.compile(r"\d:\d\d"))
    world.release("end")


@pytest.mark.slow
def test_a_long_turn_does_not_grow_the_page_and_can_be_read_back(tab, world, chat):
    show(tab, world, chat)
    Remote(world, address=chat.address).send(f"{calls(300)} @@hold end")
    expect(step(tab, 299)).to_be_attached()
    assert tab.entries("tool").count() <= 130
    read_until(tab, 100, tab.entries("tool").first)
    numbers = [int(re.search(r"step(\d+)x", text)[1]) for kind, text in tab.transcript() if kind == "tool"]
    assert numbers == list(range(numbers[0], 300))
    world.release("end")


@pytest.mark.parametrize("leg", BUILT_IN, ids=lambda leg: leg.id)
def test_tripods_own_tools_have_plain_names(leg):
    (name,) = leg.names_for([("tripod", "ask_user")])
    call = ToolCall(name=name, title=name, arguments='{"question": "Which?"}')
    assert (tool_verb(call), tool_subject(call, "/")) == ("Ask you", "Which?")
