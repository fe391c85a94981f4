"""Several tabs, and what tells the user about other conversations."""

import re
import time

from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from tripod.app.conversation.model.status import Status
from tripod.app.store.opening import open_for_writing
from tripod.app.store.rows import Changes, ConversationRow, Summary
from tripod.app.store.writing import apply_changes

# A driven browser takes every tab for the one in front.
_SET_HIDDEN = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
}"""
_RECORD_NOTIFICATIONS = """window.notified = [];
window.Notification = class extends Notification {
  // The headless shell denies it whatever is granted.
  static permission = "granted";
  static requestPermission = async () => "granted";
  constructor(...values) {
    super(...values);
    notified.push(this);
  }
};
undefined"""


@given(words("there are {count} more recent conversations"))
def many_conversations(world, count):
    database = open_for_writing(world.home / "store.db")
    tomorrow = int(time.time() + 86_400) * 1000
    for number in range(int(count)):
        summary = Summary(
            id=f"other{number}",
            project=str(world.root),
            leg="plain",
            agent_name="Plain",
            mark="plain",
            title=f"Other {number}",
            state="asleep",
            unread=False,
            used=True,
            active=tomorrow + number,
        )
        apply_changes(database, summary.id, Changes(ConversationRow(summary, Status().to_json())))
    database.close()


@when("I switch to another window")
def hide(tab):
    tab.page.evaluate(_SET_HIDDEN, True)


@when("I come back to the tab")
def reveal(tab):
    tab.page.evaluate(_SET_HIDDEN, False)


@then(words('the tab\'s title is "{title}" and its icon shows {standing}'))
def title_and_icon(tab, title, standing):
    expect(tab.page).to_have_title(re.compile("^" + "[^·]*".join(map(re.escape, title.split("…"))) + "$"))
    icon = tab.page.locator("link[rel=icon]")
    name = "tripod" if standing == "nothing" else f"tripod-{standing}"
    expect(icon).to_have_attribute("href", re.compile(rf"/{name}\.svg$"))
    assert tab.page.request.get(icon.evaluate("link => link.href")).ok


@then(words('the menu button says "{text}"'))
def menu_says(tab, text):
    expect(tab.button("Show conversations")).to_have_accessible_description(text)
    expect(tab.button("Show conversations").locator(".dot")).to_be_visible()


@then("the menu button has no mark")
def menu_is_plain(tab):
    tab.page.wait_for_load_state()
    expect(tab.button("Show conversations").locator(".dot")).to_be_hidden()


@step(words("I open this page in {count} more tabs"))
def more_tabs(tab, count):
    address = tab.page.url
    for _ in range(int(count)):
        tab.open_page()
        tab.page.goto(address)


@when(words("I turn to tab {number}"))
def turn_to(tab, number):
    tab.page = tab.context.pages[int(number) - 1]
    tab.page.bring_to_front()


@then(words('every tab shows the same {state} conversation, with "{text}"'))
def tabs_agree(tab, state, text):
    mine, seen = tab.page, set()
    for page in tab.context.pages:
        tab.page = page
        tab.expect_state(state)
        expect(tab.log).to_contain_text(text)
        expect(tab.sidebar.get_by_role("link")).to_have_attribute("data-state", state)
        seen.add(tuple(entry for entry in tab.transcript() if entry[0] != "tool"))
    tab.page = mine
    assert len(seen) == 1, seen


@given("I turn desktop notifications on")
def notifications_on(tab):
    tab.context.add_init_script(_RECORD_NOTIFICATIONS)
    tab.page.reload()
    expect(tab.button("Desktop notifications")).to_have_attribute("aria-pressed", "false")
    tab.button("Desktop notifications").click()
    expect(tab.button("Desktop notifications")).to_have_attribute("aria-pressed", "true")


@given("the browser refuses notifications")
def notifications_refused(tab):
    tab.page.evaluate("() => { Notification.requestPermission = async () => 'denied' }")


@then(words('the only notification is "{body}" about "{title}"'))
def only_notification(tab, body, title):
    for page in tab.context.pages:
        expect(page).to_have_title(re.compile(r"^\(1\)"))
    read = "notified.map(({ title, body }) => [title.split(' ')[0], body])"
    eventually_equal(
        lambda: [one for page in tab.context.pages for one in page.evaluate(read)], [[title, body]]
    )


@when("I click the notification")
def click_notification(tab):
    tab.page = next(page for page in tab.context.pages if page.evaluate("notified.length"))
    tab.page.evaluate("notified[0].dispatchEvent(new Event('click'))")


def _row(tab, title):
    return tab.sidebar.get_by_role("link").filter(has_text=title).filter(visible=True)


@then(words('the row of "{title}" says "{text}"'))
def row_says(tab, title, text):
    expect(_row(tab, title).locator(".about")).to_contain_text(text)


@then(words('there is no row of "{title}"'))
def no_row(tab, title):
    expect(_row(tab, title)).to_have_count(0)


@given(words('"{title}" has been archived'))
def archived(world, tab, title):
    Remote(world, address=_row(tab, title).get_attribute("href")).act("filing", action="archive")
