"""Moving between conversations in one page."""

from contextlib import contextmanager, suppress

from playwright.sync_api import Error, expect
from pytest_bdd import given, parsers, step, then, when

from features.steps.page import follow
from features.steps.wording import words
from features.support.waiting import eventually, eventually_equal

# Rows that came with the stream have their attributes in another order, and timers tick.
_OUTLINE = """() => {
  const lines = [document.title];
  for (const element of [document.body, ...document.body.querySelectorAll("*")]) {
    const attributes = [...element.attributes].filter(({ name }) => name !== "data-revision");
    const texts = [...element.childNodes].filter((node) => node.data?.trim() && !element.dataset.since);
    const pairs = attributes.map(({ name, value }) => `${name}=${value}`).sort();
    lines.push([element.tagName, element.value, ...pairs, ...texts.map(({ data }) => data)].join(" "));
  }
  return lines;
}"""


@contextmanager
def in_place(tab, title):
    tab.page.wait_for_selector("[data-connection=live]")
    tab.page.evaluate("window.stayed = true")
    yield
    expect(tab.page.get_by_role("heading", level=1)).to_contain_text(title)
    assert tab.page.evaluate("window.stayed")


@step(words('I switch to "{title}"'))
def switch(tab, title):
    link = tab.sidebar.get_by_role("link", name=title)
    with in_place(tab, title), tab.page.expect_response(f"**{link.get_attribute('href')}/seen"):
        link.click()


@when(words('I go {way} to "{title}"'))
def go_through_history(tab, way, title):
    with in_place(tab, title):
        tab.page.evaluate("(way) => history[way]()", way)


@when(parsers.re("I go (?P<way>back|forward)"))
def go_anywhere(tab, way):
    tab.page.wait_for_load_state()
    tab.page.evaluate("(way) => history[way]()", way)


@when("the last step in the history leads to no conversation")
def lose_conversation(tab):
    tab.page.evaluate("history.replaceState(null, '', '/c/purged')")
    tab.page.reload()


@then(words('the sidebar\'s only current row is "{title}"'))
def only_current(tab, title):
    expect(tab.sidebar.locator("[aria-current] .title")).to_have_text([title])


@given("conversations are slow to come", target_fixture="stalled")
def stall_conversations(tab):
    stalled = []
    tab.page.wait_for_selector("[data-connection=live]")
    tab.page.route("**/c/*", lambda route: stalled.append(route), times=2)
    return stalled


@when(words('they come, ending on "{title}"'))
def release_conversations(tab, stalled, title):
    eventually_equal(lambda: tab.page.title() and len(stalled), 2)
    with in_place(tab, title):
        for route in reversed(stalled):
            route.continue_()


@when("I open the first result")
def open_result(tab):
    with in_place(tab, ""), tab.page.expect_navigation():
        tab.page.locator("#found a").first.click()


@then(words('the search box holds "{text}"'))
def search_holds(tab, text):
    expect(tab.page.get_by_role("searchbox")).to_have_value(text)


@then("the page is as a load would leave it")
def same_as_loaded(tab):
    loaded = tab.context.new_page()
    loaded.goto(tab.page.url)

    def check():
        assert tab.page.evaluate(_OUTLINE) == loaded.evaluate(_OUTLINE)

    eventually(check)
    loaded.close()


@when(words('I ask for earlier messages, and follow "{title}" before they come'))
def leave_while_loading(tab, title):
    held = []
    tab.page.route("**/entries?before=*", lambda route: held.append(route), times=1)
    tab.page.reload()
    tab.page.locator("#older").scroll_into_view_if_needed()
    eventually_equal(lambda: tab.page.wait_for_selector("[data-connection=live]") and len(held), 1)
    follow(tab, title)
    # The request has gone with its page, unless the page stayed.
    with suppress(Error):
        held[0].fulfill(response=held[0].fetch())
    expect(tab.page.locator(".htmx-request")).to_have_count(0)
