"""The message box's keys, and held messages."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect
from pytest_bdd import step, then, when

from features.steps.wording import words
from features.support.waiting import eventually


def held_rows(tab):
    return tab.page.get_by_role("region", name="Held messages").locator("li:not(.removed)")


def held_text(tab):
    return tab.page.get_by_role("textbox", name="Held text")


@step(words('I hold "{text}"'))
def hold(tab, text):
    tab.box.fill(text)
    with tab.page.expect_response("**/messages"):
        tab.box.press("Alt+Enter")


@step(words('the held messages are "{texts}"'))
def held_are(tab, texts):
    expect(held_rows(tab)).to_contain_text(texts.split(", "))
    expect(held_rows(tab)).to_have_count(len(texts.split(", ")))


@then("nothing is held")
def nothing_held(tab):
    expect(held_rows(tab)).to_have_count(0)


@when(words('on the held message "{text}" I press "{name}"'))
def press_on_held(tab, text, name):
    with tab.page.expect_response("**/held"):
        held_rows(tab).filter(has_text=text).get_by_role("button", name=name).click()


@when(words('on the held message "{text}" I tap "{name}" twice, {manner}'))
def tap_twice(tab, text, name, manner):
    box = held_rows(tab).filter(has_text=text).get_by_role("button", name=name).bounding_box()
    point = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    tab.page.mouse.click(*point)
    expect(held_rows(tab).filter(has_text=text)).to_have_count(0)
    tab.page.mouse.down(click_count=(count := {"quickly": 2, "slowly": 1}[manner]))
    tab.page.mouse.up(click_count=count)


@when(words('I rewrite it as "{text}"'))
def rewrite(tab, text):
    held_text(tab).fill(text)


@when(words('I go on typing "{text}" in the held text'))
def type_on(tab, text):
    expect(held_text(tab)).to_be_focused()
    tab.page.keyboard.type(text)


@when(words('I press "{key}" in the held text'))
def press_in_held(tab, key):
    held_text(tab).press(key)
    expect(held_text(tab)).to_have_count(0)


@then(words('the held text is "{text}"'))
def held_text_is(tab, text):
    expect(held_text(tab)).to_have_value(text)


@then("no field in any template hides a property of its form")
def no_shadowing(tab):
    markup = "".join(file.read_text() for file in (Path(__file__).parents[2] / "templates").rglob("*.html"))
    names = re.findall(r'<(?:input|button|select|textarea)\b[^>]*? (?:name|id)="(\w+)"', markup)
    names += re.findall(r' name="(\w+)"', markup)
    hiding = tab.page.evaluate("names => names.filter(name => name in HTMLFormElement.prototype)", names)
    assert not hiding, hiding


@when("I confirm a composed word with Enter")
def compose(tab):
    input_method = tab.context.new_cdp_session(tab.page)
    input_method.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    input_method.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13}
    )
    input_method.send("Input.insertText", {"text": "日本"})


@then(words('the model\'s last request mentions "{text}"'))
def model_got(world, text):
    def check():
        last = [request for request in world.model.requests if request.offers_tools][-1]
        assert text in json.dumps(last.body["messages"])

    eventually(check)


@then(words('the agent\'s last prompt mentions "{text}"'))
def prompt_mentions(world, text):
    assert text in json.dumps(world.frames("session/prompt")[-1])


@then(words('the agent\'s last prompt does not mention "{text}"'))
def prompt_omits(world, text):
    assert text not in json.dumps(world.frames("session/prompt")[-1])
