"""What fits in a small window."""

from playwright.sync_api import expect
from pytest_bdd import then

from features.steps.wording import words


@then("the open question's beginning is in view")
def question_in_view(tab):
    expect(tab.entries("question").last.get_by_role("heading")).to_be_in_viewport(ratio=1)


@then("the pickers share one line")
def pickers_in_line(tab):
    tops = [picker.bounding_box()["y"] for picker in tab.page.locator("#controls select").all()]
    assert len(tops) > 2
    assert len(set(tops)) == 1


@then("the held message is not cut short")
def held_is_whole(tab):
    fits = "text => text.scrollWidth <= text.clientWidth && text.scrollHeight <= text.clientHeight"
    assert tab.page.locator("#held li .text").evaluate(fits)


@then(words("the transcript has {share}% of the window's height"))
def transcript_share(tab, share):
    height = tab.page.locator("#scroller").bounding_box()["height"]
    assert 100 * height / tab.page.viewport_size["height"] >= int(share)
