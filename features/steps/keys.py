"""The keyboard, the palette and the help sheet."""

import re

from playwright.sync_api import expect
from pytest_bdd import given, then, when

from features.steps.wording import words


@given("I use a Mac")
def use_mac(tab):
    tab.context.add_init_script("Object.defineProperty(navigator, 'platform', { value: 'MacIntel' })")


@when(words('I press the keys "{keys}"'))
def press_keys(tab, keys):
    tab.page.wait_for_load_state()
    for key in keys.split(", "):
        tab.page.keyboard.press(key)


@when(words('I go elsewhere with the key "{key}"'))
def leave_by_key(tab, key):
    tab.page.wait_for_load_state()
    with tab.page.expect_navigation():
        tab.page.keyboard.press(key)


@when("I hold Escape down to close the palette")
def hold_escape(tab):
    tab.page.keyboard.press("Control+k")
    tab.page.keyboard.down("Escape")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)
    tab.page.keyboard.down("Escape")
    tab.page.keyboard.up("Escape")


@when("I press Escape to end a composition")
def escape_composing(tab):
    tab.box.dispatch_event("keydown", {"key": "Escape", "isComposing": True})


@when(words('I type "{text}" and press AltGr with "{letter}"'))
def type_with_alt_graph(tab, text, letter):
    tab.box.press_sequentially(text)
    # Windows reports AltGr as both of these.
    tab.box.press(f"Control+Alt+{letter}")


@then("the page has not asked to stop or for a new chat")
def nothing_asked(tab):
    assert tab.posted("stop", "conversations") == []


@when(words('I move the focus to "{name}"'))
def move_focus(tab, name):
    tab.button(name).focus()


@then(words('"{name}" has the focus'))
def button_focused(tab, name):
    expect(tab.button(name).and_(tab.page.locator(":focus"))).to_be_visible()


@then(words('the picker "{name}" has the focus'))
def picker_focused(tab, name):
    expect(tab.page.get_by_role("combobox", name=name, exact=True)).to_be_focused()


@then("the search box has the focus")
def search_focused(tab):
    expect(tab.page.get_by_role("searchbox", name="Search conversations")).to_be_focused()


@then(words('there is a "{name}" button'))
def button_offered(tab, name):
    expect(tab.button(name)).to_be_visible()


@when(words('I open the palette and type "{text}"'))
def open_palette(tab, text):
    press_keys(tab, "Control+k")
    tab.page.keyboard.type(text)


@then(words('the palette offers "{text}"'))
def palette_offers(tab, text):
    expect(tab.page.get_by_role("dialog").get_by_role("option", name=text)).to_be_visible()


@then(words('the help sheet gives "{key}" for "{action}"'))
def help_gives(tab, key, action):
    sheet = tab.page.get_by_role("dialog", name="Keyboard shortcuts")
    expect(
        sheet.locator("dl > div").filter(has_text=re.compile(re.escape(action))).locator("kbd")
    ).to_have_text(key)


@then(words('"{names}" each name one thing on the page'))
def named_once(tab, names):
    for name in names.split(", "):
        expect(tab.page.get_by_text(name, exact=True).or_(tab.page.get_by_label(name))).to_have_count(1)
