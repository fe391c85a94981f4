"""What axe-core makes of the page, and how it fits a phone."""

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect
from pytest_bdd import step, then, when

from features.steps.wording import words

WIDE, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 740}

_FINDINGS = """async () => {
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""
_TOO_WIDE = """() => [
  ...document.querySelectorAll("html, body, header, main, .scroller, .dock, dialog, [role=option]")]
  .filter((box) => box.scrollWidth > box.clientWidth || box.getBoundingClientRect().right > innerWidth)
  .map((box) => `too wide: ${box.tagName} ${box.id} ${box.className}`)"""


@then("the page is accessible")
def accessible(tab):
    page, size, findings = tab.page, tab.page.viewport_size, []
    page.wait_for_load_state()
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    for viewport in (WIDE, PHONE):
        page.set_viewport_size(viewport)
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme)
            found = page.evaluate(_FINDINGS) + page.evaluate(_TOO_WIDE)
            findings += [f"{theme}, {viewport['width']} px: {finding}" for finding in found]
    page.set_viewport_size(size)
    assert not findings, "\n".join(findings)


@step("I use a phone")
def use_phone(tab):
    tab.page.set_viewport_size(PHONE)


@then("nothing is wider than the screen")
def fits(tab):
    assert tab.page.evaluate(_TOO_WIDE) == []


@when("I tab out of the approvals to a control under them")
def tab_out_of_approvals(tab):
    tab.page.locator("#open-approvals").press("Enter")
    tab.page.locator("#approvals-default").focus()
    # The menu's button is above the sheet, and the transcript is under it.
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Tab")


@then("the approvals have closed")
def approvals_closed(tab):
    expect(tab.page.locator("#approvals")).to_be_hidden()


@when(words('I open the task, and its "{name}" dialog by keyboard'))
def open_task_dialog(world, tab, task, name):
    tab.page.goto(world.server.origin + task.address)
    tab.button(name).press("Enter")
    expect(tab.page.get_by_role("dialog")).to_be_visible()


@when("I tab on from this conversation's row")
def tab_from_row(tab):
    tab.sidebar.locator("a[aria-current]").press("Tab")
