"""Completion, the file viewer, the branch, and choosing a project."""

import re
import subprocess

import pytest
from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words

# Long enough to wrap differently once the file takes half of the width.
PARAGRAPH = "Some words in a paragraph that goes on. " * 5 + "\\n\\n"


def _offers(tab):
    return tab.page.get_by_role("listbox").get_by_role("option")


def _viewer(tab):
    return tab.page.get_by_role("complementary", name="Side pane", exact=True)


def _link(tab, name):
    return tab.entries("agent").or_(tab.page.locator("#viewer")).get_by_role("link", name=name, exact=True)


def _git(world, *arguments):
    subprocess.run(["git", *arguments], cwd=world.project, env=world.environment, check=True)


@when(words('I replace my message with "{text}"'))
def replace_message(tab, text):
    tab.box.fill(text)


@when(words('I go on typing "{text}"'))
def go_on_typing(tab, text):
    tab.page.keyboard.type(text)


@when(words('I move the caret back over "{text}"'))
def move_caret(tab, text):
    for _ in text:
        tab.page.keyboard.press("ArrowLeft")


@when("I confirm a composed character with Enter")
def confirm_composition(tab):
    tab.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})


@then(words('I am offered "{names}"'))
def offered(tab, names):
    names = names.split(", ")
    expect(_offers(tab)).to_have_count(len(names))
    for offer, name in zip(_offers(tab).all(), names, strict=True):
        expect(offer).to_have_accessible_name(re.compile(f"^{re.escape(name)}( |$)".replace("/", r"\/")))
    # Until the answer for the whole word has come, an earlier one can look the same.
    expect(tab.page.locator("#completions[aria-busy]")).to_have_count(0)


@then("nothing is offered")
def nothing_offered(tab):
    assert not tab.page.locator("#completions:is([aria-busy], :not([hidden]))").count()


@when(words('I pick the offer "{name}"'))
def pick_offer(tab, name):
    tab.page.get_by_role("option", name=name, exact=True).click()


@when("completions are slow to come")
def hold_completions(tab):
    tab.page.route("**/completions/*", lambda route: None)


@when("the completions come")
def release_completions(tab):
    tab.page.unroute("**/completions/*")


@given(words('the project has {count} lines of Python in "{name}"'))
def python_file(world, count, name):
    (world.project / name).parent.mkdir(exist_ok=True)
    (world.project / name).write_text("".join(f"number = {line + 1}\n" for line in range(int(count))))


@given(words('the project has a link "{name}" to a file outside it'))
def link_outside(world, name):
    (world.root / "private.txt").write_text("private")
    (world.project / name).symlink_to(world.root / "private.txt")


@given(words('my editor is "{name}"'))
def choose_editor(world, name):
    world.configure(f'editor = "{name}"')


@given("my screen is a phone's")
def phone_screen(tab):
    tab.page.set_viewport_size({"width": 375, "height": 740})


@given(words('the agent has mentioned "{place}" in the middle of a long answer'), target_fixture="link_top")
def mentioned(tab, place):
    tab.send(f"@@say {PARAGRAPH * 12}See {place}.\\n\\n{PARAGRAPH * 12}The end.")
    expect(tab.entries("agent")).to_contain_text("The end.")
    tab.expect_state("idle")
    expect(tab.page.get_by_text("The end.", exact=True)).to_be_in_viewport()
    _link(tab, place).evaluate("link => link.scrollIntoView({block: 'center'})")
    expect(tab.button("Jump to the latest")).to_be_visible()
    return _link(tab, place).bounding_box()["y"]


@when(words('I open "{name}"'))
def open_file(tab, name):
    tab.expect_state("idle")
    _link(tab, name).click()


@when(words('I open "{name}" by keyboard'))
def open_file_by_keyboard(tab, name):
    _link(tab, name).press("Enter")


@then(words('the file shows "{text}" as the line, in colour'))
def file_shows(tab, text):
    line = _viewer(tab).locator("[aria-current]")
    expect(line).to_have_text(text)
    expect(line).to_be_in_viewport()
    expect(line.locator(".n")).to_be_visible()
    expect(_viewer(tab).get_by_role("group")).to_be_focused()


@then("no file is open")
def no_file(tab):
    expect(_viewer(tab)).to_have_count(0)


@then(words('the link "{name}" has not moved'))
def link_in_place(tab, name, link_top):
    assert _link(tab, name).bounding_box()["y"] == pytest.approx(link_top, abs=2)


@then(words('the link "{name}" has the focus'))
def link_focused(tab, name):
    expect(_link(tab, name)).to_be_focused()


@then(words('"{name}" leads to "{address}"'))
def leads_to(tab, name, address):
    assert re.fullmatch(".*".join(map(re.escape, address.split("…"))), _link(tab, name).get_attribute("href"))


@given(words('the project is a git repository on the branch "{name}"'))
def repository(world, name):
    _git(world, "init", "--quiet", "--initial-branch", name)


@when(words('I switch to the branch "{name}" elsewhere'))
def switch_branch(world, name):
    _git(world, "switch", "--quiet", "--create", name)


@when("the page has stopped asking about the branch")
def branch_settled(tab):
    tab.expect_state("idle")
    expect(tab.page.locator("#branch[aria-busy]")).to_have_count(0)


@when("I come back to the window")
def refocus(tab):
    tab.page.evaluate("dispatchEvent(new Event('focus'))")


@then(words('the branch reads "{text}"'))
def branch_reads(tab, text):
    expect(tab.page.get_by_role("banner")).to_contain_text(text)


@given(words('there is a folder "{name}" beside the project'))
def other_folder(world, name):
    (world.root / name).mkdir(parents=True)


def _unfold_picker(tab):
    tab.page.wait_for_load_state()
    path = tab.page.get_by_role("textbox", name="Folder path")
    if not path.count():
        tab.page.get_by_text("Work in another folder").click()
    return path


@when(words('I browse through "{names}" and work there'))
def browse(tab, names):
    _unfold_picker(tab)
    for name in names.split(", "):
        tab.button(name).click()
    with tab.page.expect_navigation():
        tab.button("Work here").click()


@when(words('I type the path of "{name}" as the folder to work in'))
def type_path(world, tab, name):
    path = _unfold_picker(tab)
    path.fill(str(world.root / name))
    path.press("Enter")


@step(words('I pick the recent project "{name}"'))
def pick_recent(tab, name):
    recent = tab.page.get_by_role("list", name="Recent projects")
    with tab.page.expect_navigation():
        recent.get_by_role("button", name=re.compile(f"^{name} ")).click()
