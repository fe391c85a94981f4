"""Talking to an agent, and reading the transcript."""

import re

from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.waiting import eventually


@given(words("I am chatting with {agent}"))
def chatting(world, tab, agent):
    world.add_fake(agent)
    tab.page.goto(world.start().address)
    tab.expect_state("idle")


@given(words("I am chatting with the real {agent}"))
def really_chatting(world, tab, agent):
    world.add_real(agent)
    tab.page.goto(world.start().address)
    tab.expect_state("idle")


@step(words("I start a new chat with {agent}"))
def new_chat(tab, agent):
    if not tab.chooser.count():
        with tab.page.expect_navigation():
            tab.button("New chat").click()
    tab.page.wait_for_load_state()
    tab.chooser.get_by_role("button", name=agent, exact=True).click()
    tab.page.wait_for_url("**/c/*")


@step("I start a new chat")
def new_chat_with_only_agent(tab):
    with tab.page.expect_navigation():
        tab.button("New chat").click()


@step(words('I send "{text}"'))
def send(tab, text):
    tab.send(text)


@step(words('I have been told "{text}"'))
def told(tab, text):
    tab.send(f"@@say {text}")
    agent_says(tab, text)
    tab.expect_state("idle")


@given(words('the agent has paused after "{before}", before "{after}"'))
def paused(tab, before, after):
    tab.send(f"@@say {before} @@hold pause @@say {after}")
    expect(tab.entries("agent").last).to_contain_text(before.strip().split("\\n")[-1])


@when("the agent goes on")
def goes_on(world):
    world.release("pause")


@when(words('I type "{text}"'))
def type_text(tab, text):
    tab.page.wait_for_load_state()
    tab.box.press_sequentially(text)


@when("my last message is posted a second time")
def post_again(tab):
    (request,) = [request for request in tab.page.requests() if request.url.endswith("/messages")][-1:]
    assert tab.page.request.fetch(request).status == 204


@step(words("the conversation is {state}"))
def state_is(tab, state):
    tab.expect_state(state)


@step(words('the agent says "{text}"'))
def agent_says(tab, text):
    expect(tab.entries("agent").last).to_contain_text(text)


@then("the transcript is:")
def transcript_is(tab, datatable):
    """Each row is a kind and the entry's whole text, in which … stands for anything."""

    def check():
        found = tab.transcript()
        assert [kind for kind, _ in found] == [kind for kind, _ in datatable], found
        for (_, text), (_, pattern) in zip(found, datatable, strict=True):
            assert re.fullmatch(".*".join(map(re.escape, pattern.split("…"))), text), found

    eventually(check)


@then("the transcript is empty")
def transcript_is_empty(tab):
    expect(tab.log).to_be_attached()
    expect(tab.entries()).to_have_count(0)


@step(words('a {kind} entry says "{text}"'))
@step(words('an {kind} entry says "{text}"'))
def entry_says(tab, kind, text):
    expect(tab.entries(kind).filter(has_text=text)).to_have_count(1)


@then(words("there is no {kind} entry"))
def no_entry(tab, kind):
    expect(tab.entries(kind)).to_have_count(0)


@step(words('the tool call "{text}" is {status}'))
@step(words('the tool call "{text}" has {status}'))
def tool_status(tab, text, status):
    expect(tab.entries("tool").filter(has_text=text).locator("summary").first).to_contain_text(status)


@then(words('the tool call "{text}" unfolds to show "{output}"'))
def tool_output(tab, text, output):
    row = tab.entries("tool").filter(has_text=text).last
    expect(row.locator("pre.output").last).to_be_hidden()
    row.locator("summary").first.click()
    expect(row.locator("pre.output").last).to_contain_text(output, use_inner_text=True)


@then(words('the {kind} shows a diff from "{old}" to "{new}"'))
def diff_shown(tab, kind, old, new):
    expect(tab.entries(kind).locator("del").last).to_have_text(old)
    expect(tab.entries(kind).locator("ins").last).to_have_text(new)


@then(words('the message "{text}" is marked "{mark}"'))
def message_marked(tab, text, mark):
    expect(tab.entries("user").filter(has_text=text)).to_contain_text(mark)


@then(words('the message "{text}" has no mark'))
def message_unmarked(tab, text):
    expect(tab.entries("user").filter(has_text=text).locator("p")).to_have_count(0)


@then(words('the message box holds "{text}"'))
def box_holds(tab, text):
    expect(tab.box).to_have_value(text.replace("\\n", "\n"))


@then(words('the message box says "{text}"'))
def box_says(tab, text):
    expect(tab.box).to_have_accessible_description(re.compile(text))


@then("the message box has the focus")
def box_focused(tab):
    expect(tab.box).to_be_focused()


@then(words('the answer has a "{selector}" that says "{text}"'))
def answer_has(tab, selector, text):
    expect(tab.entries("agent").last.locator(selector).first).to_have_text(text.replace("\\n", "\n"))


@when(words('another tab answers "{choice}" just before I press "{mine}"'))
def answer_twice(tab, choice, mine):
    def answer_first(route):
        value = tab.button(choice).get_attribute("value")
        assert route.fetch(post_data=f"choice={value}").status == 204
        route.continue_()

    tab.page.route("**/answer", answer_first)
    tab.button(mine).click()


@when(words('I send "{text}" and the receipt is lost'))
def lose_receipt(tab, text):
    tab.page.route("**/messages", lambda route: (route.fetch(), route.abort()), times=1)
    tab.box.fill(text)
    with tab.page.expect_event("requestfailed", lambda request: request.url.endswith("/messages")):
        tab.box.press("Enter")
