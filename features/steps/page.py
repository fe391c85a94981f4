"""The page around the transcript."""

import re

from playwright.sync_api import expect
from pytest_bdd import step, then, when

from features.steps.wording import words


@step(words('I press "{name}"'))
def press(tab, name):
    tab.button(name).last.click()


@when(words('I double-click "{name}"'))
def double_click(tab, name):
    # In one task, so that no redraw can take the button away between the two.
    tab.button(name).evaluate("button => { button.click(); button.click() }")


@when(words('I press the key "{key}"'))
def press_key(tab, key):
    tab.page.keyboard.press(key)


@step(words('I follow "{name}"'))
def follow(tab, name):
    with tab.page.expect_navigation():
        tab.page.get_by_role("link", name=name).click()


@when(words('I choose "{value}" for "{option}"'))
def choose(tab, value, option):
    with tab.page.expect_response(re.compile("/(options|default)$")):
        tab.page.get_by_role("combobox", name=option, exact=True).select_option(label=value)


@when("I reload the page")
def reload(tab):
    tab.page.reload()


@when("I close the tab")
def close(tab):
    tab.page.close()
    tab.open_page()


@when(words('I search for "{text}"'))
def search(tab, text):
    tab.page.get_by_role("searchbox", name="Search conversations").fill(text)


@step(words('the page says "{text}"'))
def page_says(tab, text):
    expect(tab.page.get_by_text(text).filter(visible=True).first).to_be_visible()


@then(words('the page does not say "{text}"'))
def page_does_not_say(tab, text):
    expect(tab.page.get_by_text(text).filter(visible=True)).to_have_count(0)


@then("the page names the folder that it looked in")
def names_folder(world, tab):
    tab.page.get_by_text("Where Tripod looks").click()
    page_says(tab, world.environment["TRIPOD_AGENT_PATH"])


@then(words('the header says "{text}"'))
def header_says(tab, text):
    expect(tab.page.get_by_role("banner")).to_contain_text(text, use_inner_text=True)


@then(words('there is no "{name}" button'))
def no_button(tab, name):
    expect(tab.button(name)).to_have_count(0)


@then("there is no message box")
def no_box(tab):
    expect(tab.box).to_have_count(0)


@then(words('I can choose from "{names}"'))
def chooser_offers(tab, names):
    buttons, names = tab.chooser.get_by_role("button"), names.split(", ")
    expect(buttons).to_have_count(len(names))
    for button, name in zip(buttons.all(), names, strict=True):
        expect(button).to_have_accessible_name(name)
        expect(button.locator("img")).not_to_have_js_property("naturalWidth", 0)
    assert len({button.locator("img").get_attribute("src") for button in buttons.all()}) == len(names)


@then("the sidebar lists:")
def sidebar_lists(tab, datatable):
    links = tab.sidebar.get_by_role("link")
    expect(links).to_have_count(len(datatable))
    for link, row in zip(links.all(), datatable, strict=True):
        expect(link).to_have_accessible_name(re.compile(".*".join(map(re.escape, row))))


@then("the address holds no secret")
def address_is_clean(tab):
    expect(tab.page).to_have_url(re.compile(r"^http://127\.0\.0\.1:\d+/c/\w+$"))
