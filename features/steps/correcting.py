"""Editing, retrying, refusing with a reason, and quoting."""

from playwright.sync_api import expect
from pytest_bdd import given, then, when

from features.steps.wording import words
from features.support.waiting import eventually_equal


def editor(tab):
    return tab.page.get_by_role("textbox", name="Edited message")


@when(words('I edit the message "{text}" to "{instead}"'))
def edit_message(tab, text, instead):
    tab.entries("user").filter(has_text=text).get_by_role("button", name="Edit message").click()
    expect(editor(tab)).to_be_focused()
    assert editor(tab).input_value().startswith(text)
    editor(tab).fill(instead)


@then(words('the edited message is "{text}"'))
def edited_message_is(tab, text):
    expect(editor(tab)).to_have_value(text)


@when(words('I change the edited message to "{text}"'))
def change_edited_message(tab, text):
    editor(tab).fill(text)


@then(words('the answers that can be retried are "{texts}"'))
def answers_to_retry(tab, texts):
    offering = tab.entries("agent").filter(has=tab.page.locator("[data-corrects]:not([hidden])"))
    expect(offering).to_contain_text(texts.split(", "))
    expect(offering).to_have_count(len(texts.split(", ")))


@when(words('I give the reason "{text}"'))
def give_reason(tab, text):
    tab.page.get_by_role("textbox", name="Reason for refusing").fill(text)


@then(words('the project has no "{name}"'))
def project_lacks(world, name):
    eventually_equal((world.project / name).exists, False)


@when(words('I refuse because "{text}"'))
def refuse(tab, text):
    reason = tab.page.get_by_role("textbox", name="Reason for refusing")
    reason.fill(text)
    reason.press("Enter")


@then(words('the request is one row that says "{text}", and there is one diff'))
def request_is_a_row(tab, text):
    expect(tab.entries("question").get_by_text(text)).to_be_visible()
    assert tab.entries("question").bounding_box()["height"] < 40
    expect(tab.log.locator("figure.diff")).to_have_count(1)


@when("I select the answer")
def select_answer(tab):
    tab.entries("agent").locator("p").last.click(click_count=3, position={"x": 10, "y": 10})


@then(words('the box holds "{typed}" and then the quote "{quoted}"'))
def box_holds_quote(tab, typed, quoted):
    expect(tab.box).to_have_value(f"{typed}\n\n> {quoted}\n\n")


@given("I have only a touch screen")
def touch_screen(tab):
    tab.context.new_cdp_session(tab.page).send("Emulation.setTouchEmulationEnabled", {"enabled": True})


@when(words('I type the lines "{first}" and "{second}"'))
def type_lines(tab, first, second):
    tab.box.press_sequentially(f"{first}\n{second}")


@then(words('the agent was given "{first}" and "{second}" as lines of one message'))
def given_lines(world, first, second):
    eventually_equal(world.prompts, [f"{first}\n{second}"])
