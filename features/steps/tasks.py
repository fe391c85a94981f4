"""Starting a task on a branch, reviewing it and finishing it."""

import re

from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.github import GitHub
from features.support.repositories import git, write
from features.support.tasks import LINES, Project, Task, commit, give_identity
from features.support.waiting import eventually_equal


@given("the project has a bare remote", target_fixture="project")
def with_remote(world):
    give_identity(world)
    return Project(world, world.project)


@given("the project is on GitHub", target_fixture="github")
def on_github(world, project):
    (github := GitHub(world)).host(project)
    return github


@given("the project's settings copy a secret, set up and check")
def with_settings(project):
    write(project.folder, {".env": "KEY"})
    settings = "copy = ['.env']\nsetup = 'cp .env ready'\ncheck = 'grep -l KEY *.txt'"
    commit(project.folder, {".tripod.toml": settings, ".gitignore": ".env\nready\n"})


@given("I am working on a branch with pi", target_fixture="task")
def on_a_branch(world, tab):
    world.add_fake("pi")
    tab.page.goto(world.start().address)
    new_branch(tab)
    tab.send("Begin")
    expect(shelf(tab)).to_be_visible()
    tab.expect_state("idle")
    return Task(world, address=tab.page.url.removeprefix(world.server.origin))


def shelf(tab):
    return tab.page.get_by_role("region", name="Branch")


@step(words('I choose the agent "{name}"'))
def choose_agent(tab, name):
    tab.page.wait_for_load_state()
    (button := tab.chooser.get_by_role("button", name=name, exact=True)).click()
    expect(button).to_have_attribute("aria-pressed", "true")


@when(words('I choose the agent "{name}" and press Enter at once'))
def choose_and_send(tab, name):
    held = []
    tab.page.route("**/conversations", lambda route: held.append(route), times=1)
    tab.chooser.get_by_role("button", name=name, exact=True).click()
    tab.box.press("Enter")
    eventually_equal(lambda: tab.page.evaluate("1") and len(held), 1)
    held[0].continue_()


@step("I work on a new branch")
def new_branch(tab):
    tab.page.wait_for_load_state()
    tab.page.get_by_role("radio", name="New branch").check()


@when(words('I work on a new branch named "{name}"'))
def named_branch(tab, name):
    new_branch(tab)
    tab.page.get_by_role("textbox", name="Branch name").fill(name)
    tab.page.keyboard.press("Enter")


@when(words('I start "{text}" and stay'))
def start_and_stay(tab, text):
    tab.box.fill(text.replace("\\n", "\n"))
    tab.box.press("Alt+Enter")
    expect(tab.page.locator("#started")).to_contain_text(text.partition("\\n")[0])
    expect(tab.box).to_be_focused()


@then(words("{count} tasks are working"))
def tasks_working(tab, count):
    expect(tab.sidebar.locator("[data-state=working]:has(.task-line)")).to_have_count(int(count))


@when(words('I commit and push each of "{titles}" once its check has passed'))
def finish_each(tab, titles):
    for title in titles.split(", "):
        tab.sidebar.get_by_role("link", name=title).click()
        expect(tab.page.get_by_role("heading", level=1)).to_contain_text(title)
        allow = tab.log.get_by_role("button", name="Yes", exact=True).or_(tab.button("Allow once"))
        expect(allow.or_(shelf(tab).get_by_text("Check passed"))).to_be_visible()
        if allow.count():
            allow.click()
        expect(shelf(tab)).to_contain_text("Check passed")
        tab.button("Commit").click()
        tab.page.get_by_role("textbox", name="Commit summary").fill(title)
        tab.button("Commit").click()
        expect(shelf(tab)).to_contain_text("1 to push")
        expect(tab.button("Commit")).to_have_count(0)
        tab.button("Push").click()
        expect(shelf(tab)).to_contain_text("Pushed")


@then(words('the remote has the secret\'s copy on "{branches}"'))
def remote_has(project, branches):
    for branch in branches.split(", "):
        assert git(project.bare, "show", f"{branch}:{branch.removesuffix('-task')}.txt") == "KEY"


@then("my checkout is untouched")
def untouched(project):
    assert project.git("status", "-sb", "--ignored") == "## main\n!! .env"


@then(words('the branch\'s shelf says "{text}"'))
def shelf_says(tab, text):
    expect(shelf(tab)).to_contain_text(text)


@when(words('I group the sidebar by "{name}"'))
def group_by(tab, name):
    tab.page.get_by_role("radiogroup", name="Group by").get_by_text(name).click()


@then(words('the group "{name}" has a row that says "{text}"'))
def group_has(tab, name, text):
    expect(
        tab.sidebar.get_by_role("group").filter(has_text=name).locator(".task-line", has_text=text)
    ).to_be_visible()


@then("the sidebar has no untitled chat")
def no_untitled(tab):
    expect(tab.sidebar.get_by_role("link", name="Untitled")).to_have_count(0)


@then(words('the agent "{agent}" and "{place}" are chosen'))
def are_chosen(tab, agent, place):
    expect(tab.chooser.get_by_role("button", pressed=True)).to_have_text(agent)
    expect(tab.page.get_by_role("radio", name=place)).to_be_checked()


@given(words('two far lines of "{first}" have been changed by hand, and "{second}" too'))
def changed_by_hand(task, first, second):
    write(
        task.folder, {first: LINES.replace("line 2\n", "top\n").replace("line 59", "bottom"), second: "c\n"}
    )


@when(words('"{name}" is changed by hand again'))
def changed_again(tab, task, name):
    write(task.folder, {name: "d\n"})
    tab.page.evaluate("dispatchEvent(new Event('focus'))")


def line(tab, text):
    return tab.page.locator("#changes .line").filter(has_text=re.compile(f"^{text}$"))


@when(words('I comment "{text}" from the line "{first}" to the line "{last}"'))
def comment_on_range(tab, text, first, last):
    line(tab, first).click()
    line(tab, last).click(modifiers=["Shift"])
    tab.page.keyboard.type(text)


def checkbox(tab, name):
    return tab.page.get_by_role("checkbox", name=name, exact=True)


@when(words('I mark "{name}" as viewed'))
def mark_viewed(tab, name):
    checkbox(tab, f"Viewed {name}").check()


@then(words('"{name}" is marked as viewed'))
def is_viewed(tab, name):
    expect(checkbox(tab, f"Viewed {name}")).to_be_checked()


@then(words('"{name}" is not marked as viewed'))
def is_not_viewed(tab, name):
    expect(checkbox(tab, f"Viewed {name}")).not_to_be_checked()


@then(words('"{old}" and "{new}" are side by side'))
def side_by_side(tab, old, new):
    expect(tab.page.locator(".pair").filter(has_text=new).locator("del")).to_have_text(old)


@when(words('I commit all but "{name}" and the second hunk as "{message}"'))
def commit_part(tab, name, message):
    checkbox(tab, f"Include {name}").uncheck()
    checkbox(tab, "Include hunk 2").uncheck()
    tab.page.get_by_role("textbox", name="Commit summary").fill(message)
    tab.button("Commit").click()
    expect(line(tab, "top")).to_have_count(0)
    expect(tab.page.get_by_role("textbox", name="Commit summary")).to_have_value("")


@when("I revert the only hunk")
def revert_hunk(tab):
    expect(tab.page.locator(".changed-file")).to_have_count(1)
    tab.button("Revert hunk 1").click()
    expect(tab.page.get_by_text("Nothing is left to commit.")).to_be_visible()


@then(words('the project\'s "{name}" has "{present}" and not "{absent}"'))
def file_has(project, name, present, absent):
    text = (project.folder / name).read_text()
    assert (present in text, absent in text) == (True, False)


@when(words('I take the issue "{number}" as the prompt'))
def take_issue(tab, number):
    tab.button("From an issue").click()
    tab.page.get_by_role("dialog").get_by_role("textbox").fill(number)
    tab.button("Use it").click()
    expect(tab.box).to_have_value(re.compile("The cart is empty"))


@when("I have the agent draft the message, and commit")
def draft_and_commit(tab):
    tab.expect_state("idle")
    tab.button("Draft").click()
    expect(tab.page.get_by_role("textbox", name="Commit summary")).not_to_have_value("")
    tab.button("Commit").click()
    expect(tab.button("Commit")).to_have_count(0)


@when(words('I open a pull request titled "{title}"'))
def open_pull_request(tab, title):
    tab.button("Open pull request").click()
    tab.page.get_by_role("textbox", name="Title").fill(title)
    tab.button("Open pull request").click()
    expect(tab.page.get_by_role("dialog").get_by_role("link")).to_have_text(title)


@when(words('its check "{name}" fails'))
def check_fails(github, name):
    github.pulls[0]["checks"] = [{"__typename": "CheckRun", "name": name, "conclusion": "FAILURE"}]


@given("the project's check changes a file and fails")
def failing_check(project):
    project.settings("check = 'date +%N >> attempts; echo Not yet; exit 1'")


@then("the last round's message took a failed check along")
def checked_between_rounds(world, tab):
    chat = Task(world, address=tab.page.url.removeprefix(world.server.origin))
    assert "Not yet" in "".join(chat.entries("user")[-1]["context"])


@given(words('the files "{names}" have been made by hand'))
def made_by_hand(task, names):
    write(task.folder, {f"{name}.md": f"{name}\n" for name in names.split(", ")})


@given(words('the project\'s "{name}" has been changed by hand'))
def changed_in_project(project, name):
    write(project.folder, {name: "changed\n"})


@then("no branch has been made")
def no_branch(project):
    assert project.git("branch") == "* main"


@when(words('I untick "{name}", and look at the whole branch'))
def untick_and_look(tab, name):
    checkbox(tab, f"Include {name}").uncheck()
    tab.page.get_by_role("combobox", name="Show").select_option("branch")
    expect(checkbox(tab, f"Include {name}")).to_have_count(0)
    expect(tab.page.get_by_text("less what is unticked")).to_be_visible()


@when(words('I filter the files by "{text}"'))
def filter_files(tab, text):
    tab.page.get_by_role("searchbox", name="Filter the files").press_sequentially(text)


@then(words('the only file listed is "{name}"'))
def only_listed(tab, name):
    expect(tab.page.locator(".changed-file .path")).to_have_text([name])


@then(words('my comment "{text}" is among those on files that are not shown'))
def other_comment(tab, text):
    others = tab.page.get_by_role("group", name="Comments on files that are not shown")
    expect(others.get_by_role("textbox")).to_have_value(text)


@when(words('I have a draft replace "{text}", take it back, and commit'))
def draft_and_undo(tab, text):
    (box := tab.page.get_by_role("textbox", name="Commit summary")).fill(text)
    tab.button("Draft").click()
    expect(box).not_to_have_value(text)
    box.press("ControlOrMeta+z")
    expect(box).to_have_value(text)
    tab.button("Commit").click()


@then(words('only "{name}" is uncommitted'))
def only_uncommitted(task, name):
    eventually_equal(lambda: task.git("status", "--porcelain"), f"?? {name}")
