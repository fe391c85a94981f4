"""The agents' own stores, handing over and forking."""

import json
import os
import re
import time
from uuid import uuid4

from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support import terminal
from features.support.fakes.recording import Recording
from features.support.waiting import eventually, eventually_equal
from features.support.world import LEG_IDS

ONE_TURN = {"Claude Code": "claude -p", "pi": "pi -p", "opencode": "opencode run"}


@step(words('I have said "{text}" to {agent} in a terminal'))
def said_in_terminal(world, text, agent):
    terminal.in_terminal(world, *ONE_TURN[agent].split(), typed=text)


@when(words('I use the offered command to say "{text}" to {agent} in a terminal'))
def continued_in_terminal(world, tab, text, agent):
    offered = tab.page.locator("#about .command-line code").text_content()
    start, flag, session = offered.rsplit(" ", 2)
    command = f"{start} {ONE_TURN[agent].split()[1]} {flag} {session}"
    terminal.in_terminal(world, "sh", "-c", command, typed=text)


@when(words('I rewind {agent} by a turn in a terminal and say "{text}"'))
def rewound_in_terminal(world, tab, agent, text):
    session = tab.page.locator("#about .command-line code").text_content().split()[-1]
    terminal.wait_past_own_writing()
    terminal.rewind(world, LEG_IDS[agent], session, text)


@given(words("pi has {count} such sessions"))
def many_pi_sessions(world, count):
    (file,) = world.user_home.glob(".pi/agent/sessions/*/*.jsonl")
    id = json.loads(file.read_text().partition("\n")[0])["id"]
    for _ in range(int(count) - 1):
        new = str(uuid4())
        file.with_name(file.name.replace(id, new)).write_text(file.read_text().replace(id, new))


@given(words('{agent} has a stored session in which I said "{text}"'))
def stored_session(world, agent, text):
    history = [
        {"kind": "user_message", "text": text, "message_id": "user"},
        {"kind": "agent_message", "text": f"Answer to {text}", "message_id": "answer"},
    ]
    chosen = Recording(LEG_IDS[agent]).defaults
    session = {"id": str(uuid4()), "cwd": str(world.project), "chosen": chosen, "history": history}
    (folder := world.fakes / LEG_IDS[agent] / "sessions").mkdir(exist_ok=True)
    (folder / f"{session['id']}.json").write_text(json.dumps(session))


@when(words('the session is continued elsewhere with "{text}"'))
def continued_elsewhere(world, text):
    (file,) = world.switch("sessions").iterdir()
    session = json.loads(file.read_text())
    session["history"] += [
        {"kind": "user_message", "text": text, "message_id": "later"},
        {"kind": "agent_message", "text": f"Answer to {text}", "message_id": "later-answer"},
    ]
    file.write_text(json.dumps(session))
    os.utime(file, (time.time() + 5,) * 2)


@step("I run tripod through a link to the project and open its address")
def run_through_link(world, tab):
    (world.root / "link").symlink_to(world.project)
    tab.page.goto(world.start(f"{world.root / 'link'}/").address)


@then(words("the sidebar comes to hold {count} conversations stored by {agent}"))
def stored_count(tab, count, agent):
    rows = tab.sidebar.get_by_role("link", name=re.compile(f"^{agent} .*stored", re.IGNORECASE))

    def check():
        tab.sidebar.evaluate("list => list.scrollTop = list.scrollHeight")
        assert rows.count() == int(count)

    eventually(check)


@when(words("I open the conversation stored by {agent}"))
def open_stored(tab, agent):
    with tab.page.expect_navigation():
        tab.sidebar.get_by_role("link", name=re.compile(f"^{agent} .*stored", re.IGNORECASE)).first.click()


@step(words('the list of stored sessions says "{text}"'))
def stored_says(tab, text):
    expect(tab.page.get_by_role("region", name="The agents' own sessions")).to_contain_text(text)


@when("I import all stored sessions")
def import_all(tab):
    tab.page.locator("#stored-details").evaluate("details => details.open = true")
    tab.button("Import all").click()


@when(words('I fork from "{text}" and say "{instead}"'))
def fork(tab, text, instead):
    tab.entries("user").filter(has_text=text).get_by_role("link", name="Fork from here").click()
    box = tab.page.get_by_role("textbox", name="Message to fork with")
    expect(box).to_have_value(re.compile(re.escape(text)))
    box.fill(instead)
    with tab.page.expect_navigation():
        tab.button("Fork").click()


@then(words('the model\'s last request does not mention "{text}"'))
def model_spared(world, text):
    last = [request for request in world.model.requests if request.offers_tools][-1]
    assert text not in json.dumps(last.body["messages"])


@when(words('I add "{text}" to a brief that holds "{held}"'))
def edit_brief(tab, text, held):
    brief = tab.page.get_by_role("textbox", name="Brief")
    expect(brief).to_have_value(re.compile(re.escape(held)))
    brief.fill(f"{brief.input_value()}\n{text}")


@then(words('the agent was given a transcript that holds "{text}"'))
def given_transcript(world, text):
    (file,) = world.home.glob("attachments/*/transcript.md")
    assert text in file.read_text()
    assert str(file) in json.dumps(world.frames("session/prompt")[-1])


@when("the agent has been quiet for a while")
def quiet(world):
    def last_frame():
        return world.switch("frames.jsonl").stat().st_mtime

    eventually_equal(lambda: time.time() - last_frame() > 2, True)
