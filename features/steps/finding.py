"""Searching, the sidebar's groups, and the conversation menus."""

from contextlib import closing
from datetime import datetime

import httpx
from playwright.sync_api import expect
from pytest_bdd import given, then, when

from features.steps.wording import words
from features.support.shelf import Shelf
from features.support.waiting import eventually, eventually_equal

_MARCH_2021 = int(datetime(2021, 3, 15).timestamp() * 1000)
_TOP = "element => element.getBoundingClientRect().top"


@given(words('pi has a conversation "{title}" in "{folder}", where I asked "{text}"'))
def past_conversation(world, title, folder, text):
    with closing(Shelf(world.home / "store.db")) as shelf:
        asked, project = [text.replace("\\n", "\n")], str(world.root / folder)
        shelf.add("past", leg="pi", title=title, project=project, asked=asked, active=_MARCH_2021 - 1)


@given(words('pi stored {count} conversations in "{folder}" at one moment in March 2021'))
def stored_conversations(world, count, folder):
    alike = {"leg": "pi", "project": str(world.root / folder), "imported": True, "active": _MARCH_2021}
    with closing(Shelf(world.home / "store.db")) as shelf:
        for number in range(int(count)):
            shelf.add(f"stored{number}", title=f"Stored {number}", **alike)


@given(words("the agent has then said {count} things, thinking before each"))
def then_said_many(tab, count):
    expect(tab.entries("tool")).to_have_count(2)
    tab.expect_state("idle")
    tab.send(" ".join(f"@@think Hm @@say Thing{number}" for number in range(int(count))))
    expect(tab.entries("agent").last).to_contain_text(f"Thing{int(count) - 1}")
    tab.expect_state("idle")


@then(words('the results mark "{matches}"'))
def results_mark(tab, matches):
    expect(tab.sidebar.locator("mark")).to_have_text(matches.split(", "))


@when(words('I narrow the search to the {what} "{name}"'))
def narrow(tab, what, name):
    tab.page.get_by_label(f"Filter by {what}").select_option(label=name)


@then(words('I am shown "{text}" in the marked entry'))
def shown_marked(tab, text):
    expect(tab.log.locator("[aria-current]").get_by_text(text)).to_be_in_viewport()


@when("I scroll up from the end into what was left out, which keeps my place")
def scroll_up_into_gap(tab):
    tab.button("Jump to the latest").click()
    below = tab.log.locator("#gap + *").element_handle()
    count = tab.entries().count()
    top = below.evaluate(f"element => (element.scrollIntoView(), ({_TOP})(element))")
    expect(tab.entries()).not_to_have_count(count)
    assert abs(below.evaluate(_TOP) - top) < 2


@when("I scroll down through the rest, and nothing is missing")
def scroll_down_through_gap(tab):
    def closed():
        tab.page.evaluate("document.getElementById('gap')?.scrollIntoView({ block: 'end' })")
        assert not tab.log.locator("#gap").count()

    eventually(closed)
    positions = tab.log.locator(".entry").evaluate_all("all => all.map(one => +one.dataset.position)")
    assert positions == sorted(set(positions))
    # The first turn changed no file, so its entry of changes is not drawn.
    assert len(positions) == positions[-1] - 1


@when(words('I look for the prompt "{text}"'))
def look_for_prompt(tab, text):
    dialog = tab.page.get_by_role("dialog", name="Earlier prompts")
    dialog.get_by_role("combobox").fill(text)
    expect(dialog.get_by_role("option")).to_have_count(1)


@then(words('the message box has the lines "{lines}"'))
def box_has_lines(tab, lines):
    expect(tab.box).to_have_value(lines.replace("|", "\n"))


@when(words('I group by "{name}"'))
def group_by(tab, name):
    tab.page.get_by_role("radio", name=name).check()


@then(words('the sidebar\'s groups are "{names}"'))
def groups_are(tab, names):
    expect(tab.sidebar.locator("summary").filter(visible=True)).to_have_text(names.split(", "))


@then(words('the group "{name}" begins with "{title}"'))
def group_begins(tab, name, title):
    group = tab.sidebar.get_by_role("group").filter(has=tab.page.locator("summary", has_text=name))
    expect(group.get_by_role("link").first).to_contain_text(title)


@then(words("scrolling the sidebar reaches {count} conversations"))
def scrolling_reaches(tab, count):
    def scrolled():
        tab.sidebar.evaluate("nav => nav.scrollBy(0, nav.clientHeight)")
        return tab.sidebar.locator("a:visible").count()

    eventually_equal(scrolled, int(count))


@when(words('I choose "{item}" for the row "{title}"'))
def row_action(tab, item, title):
    tab.sidebar.get_by_role("link", name=title).hover()
    tab.button("Actions").click()
    with tab.page.expect_response("**/filing"):
        tab.button(item).click()


@when(words('I give it the title "{title}"'))
def give_title(tab, title):
    tab.page.get_by_role("textbox", name="Title").fill(title)
    tab.page.keyboard.press("Enter")


@given("another tab shows this conversation", target_fixture="other_tab")
def other_tab_opens(tab):
    page = tab.context.new_page()
    page.on("pageerror", lambda error: tab.faults.append(str(error)))
    page.goto(tab.page.url)
    return page


@then("the other tab offers only to restore it, and it takes no messages")
def only_restore(world, other_tab):
    expect(other_tab.get_by_role("main").get_by_role("button")).to_have_text("Restore")
    expect(other_tab.get_by_role("textbox")).to_have_count(0)
    headers = {"Authorization": f"Bearer {world.server.token}"}
    message = {"id": "late", "text": "Hello"}
    assert (
        httpx.post(f"{other_tab.url}/messages", data=message, headers=headers, trust_env=False).status_code
        == 410
    )


@then("an upload to the other tab's conversation fails, and leaves no file")
def upload_fails(world, other_tab):
    headers = {"Authorization": f"Bearer {world.server.token}"}
    address = f"{other_tab.url}/attachments?name=late.txt"
    assert httpx.post(address, content=b"late", headers=headers, trust_env=False).status_code == 410
    assert not list(world.home.rglob("late.txt"))


@when("I restore it in the other tab")
def restore(other_tab):
    other_tab.get_by_role("button", name="Restore").click()
    expect(other_tab.get_by_role("log", name="Transcript")).to_be_visible()
    expect(other_tab.get_by_role("alert")).to_have_count(0)
