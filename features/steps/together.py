"""Comparing, second opinions, rounds and notes."""

import re

from playwright.sync_api import expect
from pytest_bdd import given, then, when

from features.steps.wording import words
from features.support.repositories import git
from features.support.waiting import eventually_equal
from tripod.app.demo.steps import Call, Say


@given("the three real agents are installed")
def all_real(world):
    world.add_real("Claude Code", "pi", "opencode")


def start_comparing(tab, text, choose=lambda: None):
    tab.page.get_by_role("link", name="Compare").click()
    tab.page.get_by_role("textbox", name="Prompt").fill(text)
    choose()
    tab.page.wait_for_load_state()
    tab.button("Start comparing").click()
    tab.page.wait_for_url("**/compare/*")


@when(words('I compare them on "{text}"'))
def compare(tab, text):
    start_comparing(tab, text)


@when(words('I compare its models "{first}" and "{second}" on "{text}"'))
def compare_models(tab, first, second, text):
    def choose():
        tab.page.get_by_role("checkbox", name="pi", exact=True).uncheck()
        tab.page.get_by_text("Particular models").click()
        for model in (first, second):
            tab.page.get_by_role("checkbox", name=model).check()

    start_comparing(tab, text, choose)


def column(tab, name):
    return tab.page.get_by_role("main").get_by_role(
        "region", name=re.compile(rf"(^|, ){re.escape(name)}\b".replace("/", r"\/"))
    )


@then(words('each of "{names}" shows "{answer}", "{change}" and "{check}"'))
def columns_show(tab, names, answer, change, check):
    for name in names.split(", "):
        for text in (answer, change, check):
            expect(column(tab, name)).to_contain_text(text)


@then(words('the column of "{name}" is marked "{outcome}"'))
def column_is_marked(tab, name, outcome):
    expect(column(tab, name).locator(f"[data-outcome={outcome.lower()}]")).to_have_text(outcome)


@when(words('I open the conversation of "{name}"'))
def open_contender(tab, name):
    column(tab, name).get_by_role("link", name=name, exact=True).click()


@when("I go back to the comparison")
def back_to_comparison(tab):
    tab.page.go_back()


@then(words('the project\'s last commit says "{subject}"'))
def last_commit_says(world, subject):
    assert git(world.project, "log", "-1", "--format=%s").startswith(subject)


@when(words('I follow up to "{name}" with "{text}"'))
def follow_up(tab, name, text):
    tab.page.get_by_role("textbox", name="Follow-up").fill(text)
    recipients = tab.page.get_by_role("combobox", name="Recipient")
    recipients.select_option(recipients.get_by_text(f"To {name}").get_attribute("value"))
    tab.button("Send").click()


@when(words('I keep "{name}"'))
def keep(tab, name):
    column(tab, name).get_by_role("button", name="Keep this one").click()


@when(words('I agree to "{name}"'))
def agree(tab, name):
    tab.page.once("dialog", lambda dialog: dialog.accept())
    tab.button(name).click()


@then(words("{count} worktrees are left"))
def worktrees_left(world, count):
    eventually_equal(lambda: len(list(world.home.glob("worktrees/*"))), int(count))


@then("the sidebar has this conversation nested under the other")
def nested_in_sidebar(tab):
    links = tab.sidebar.get_by_role("link")
    expect(links.last).to_have_attribute("aria-current", "page")
    assert links.last.bounding_box()["x"] > links.first.bounding_box()["x"]


@given("the model ticks off one item of three in each turn")
def ticks_off(world):
    def script(request):
        done = sum("Carry on with" in text for text in request.said)
        items = [{"text": name, "done": index < done, "evidence": "Seen"} for index, name in enumerate("ABC")]
        return [Say("Ticked")] if request.tool_results else [Call("mcp__tripod__checklist", {"items": items})]

    world.model.script = script


@when(words('I rewrite the first note as "{text}", and add "{added}"'))
def edit_notes(tab, text, added):
    tab.button("Conversation menu").click()
    tab.button("Project notes").click()
    tab.page.get_by_role("textbox", name="Note 1").fill(text)
    with tab.page.expect_response("**/notes/1"):
        tab.button("Save").click()
    tab.page.get_by_role("textbox", name="New note").fill(added)
    tab.button("Add note").click()
    expect(tab.page.get_by_role("textbox", name="Note 2")).to_have_value(added)
    expect(tab.page.get_by_role("textbox", name="New note")).to_have_value("")


@then(words('what went with my message holds "{first}" and "{second}"'))
def went_with_it(tab, first, second):
    tab.log.get_by_text("What went with it").click()
    for text in (first, second):
        expect(tab.entries("user").locator("pre")).to_contain_text(text)
