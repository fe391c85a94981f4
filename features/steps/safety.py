"""Approvals, review and undo."""

import re
import time

from playwright.sync_api import expect
from pytest_bdd import given, parsers, then, when

from features.steps.wording import words
from features.support.repositories import git, make_repository, write
from features.support.waiting import eventually_equal


@given(parsers.parse("config.toml says '{line}'"))
def config_says(world, line):
    world.configure(line)


@when(words('I set the approvals to "{name}"'))
def set_approvals(tab, name):
    tab.page.get_by_role("button", name="Approvals:").click()
    tab.page.get_by_role("radio", name=name).click()
    expect(tab.button(f"Approvals: {name}")).to_be_visible()
    expect(tab.page.get_by_role("radio", name=name)).to_be_checked()
    tab.page.keyboard.press("Escape")


@given(words('the agent has written "{name}" as "{text}"'))
def has_written(tab, name, text):
    cards = tab.log.locator("[data-changes]")
    before = cards.count()
    tab.send(f"@@write {name} {text}")
    expect(cards).to_have_count(before + 1)


@then("the undo lists:")
def undo_lists(tab, datatable):
    items = tab.page.get_by_role("dialog").get_by_role("listitem")
    expect(items).to_have_text([re.compile(rf"{name}[\s\S]*{said}") for name, said, _ in datatable])
    assert [box.is_checked() for box in items.get_by_role("checkbox").all()] == [
        bool(row[2]) for row in datatable
    ]


@then(words('the project holds "{listing}"'))
def project_holds(world, tab, listing):
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    files = sorted(file for file in world.project.iterdir() if file.name != ".git")
    assert ", ".join(f"{file.name}: {file.read_text().strip()}" for file in files) == listing


@when(words('I send "{text}" and a command that waits'))
def send_with_waiting_command(tab, text):
    tab.send(f"{text} @@run touch ../waiting; until [ -e ../go ]; do sleep 0.05; done")


@when(words('I save "{name}" while no command runs'))
def save_between_calls(world, name):
    eventually_equal(lambda: world.model.holding, ["pause"])
    write(world.project, {name: "mine"})
    # A file's time is coarse, so the command comes once that has moved on.
    eventually_equal(lambda: time.time() > (world.project / name).stat().st_ctime + 0.05, True)
    world.release("pause")


@when(words('I save "{first}" and "{second}" while the command runs'))
def save_during_command(world, first, second):
    eventually_equal((world.root / "waiting").exists, True)
    write(world.project, {first: "mine", second: "mine"})
    (world.root / "go").touch()


@when(words('I tick all that "{group}"'))
def tick_all(tab, group):
    tab.page.get_by_role("group", name=group).get_by_role("button", name="Tick all").click()


@then(words('the commit has "{ticked}" ticked, and "{unticked}" not'))
def commit_has(tab, ticked, unticked):
    for name in (*ticked.split(", "), unticked):
        box = review(tab).get_by_role("checkbox", name=f"Commit {name}")
        expect(box).to_be_checked(checked=name != unticked)


@when(words('I put the files back to the message "{text}"'))
def back_to(tab, text):
    tab.entries("user").filter(has_text=text).get_by_role("button", name="Put files back to here").click()


@given("the project is a repository with my identity, a hook and a staged file")
def my_repository(world):
    make_repository(world.project, {"base.txt": ""})
    write(world.user_home, {".gitconfig": "[user]\nname = Me\nemail = me@example.invalid\n"})
    write(world.project, {"bystander.txt": "", ".git/hooks/commit-msg": '#!/bin/sh\necho Hooked >> "$1"'})
    (world.project / ".git" / "hooks" / "commit-msg").chmod(0o755)
    git(world.project, "add", "bystander.txt")


def review(tab):
    return tab.page.get_by_role("group", name="Review")


@when(words('I comment "{text}" on the line "{line}"'))
def comment(tab, text, line):
    review(tab).get_by_text(line, exact=True).click()
    tab.page.keyboard.type(text)


@when(words('I comment "{text}" on the first line of "{name}" by keyboard'))
def comment_by_keyboard(tab, text, name):
    review(tab).get_by_role("group", name=name).press("ArrowDown")
    tab.page.keyboard.press("Enter")
    tab.page.keyboard.type(text)


@then("the agent was given both comments with their lines, as one message")
def comments_arrived(world):
    message = "My comments on your changes:\n\na.txt:1\n> alpha\nToo Greek\n\nb*.txt:1\n> beta\nThis too"
    eventually_equal(lambda: world.model.requests[-1].said[2:], [message])


@when(words('I commit only "{name}" as "{message}"'))
def commit(tab, name, message):
    review(tab).get_by_role("checkbox", name="Commit a.txt").uncheck()
    expect(review(tab).get_by_role("checkbox", name=name)).to_be_checked()
    tab.page.get_by_role("textbox", name="Commit summary").fill(message)
    tab.button("Commit").click()


@then(words('the last commit is mine, passed my hook, says "{message}" and holds only "{name}"'))
def last_commit(world, message, name):
    assert git(world.project, "show", "--format=%an%n%B", "--name-only").split() == [
        "Me",
        *message.split(),
        "Hooked",
        name,
    ]
    assert git(world.project, "status", "--short").splitlines() == ["A  bystander.txt", "?? a.txt"]
