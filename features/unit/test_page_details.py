"""What the header, a toast and an edit's row say, and where."""

from playwright.sync_api import expect

from features.support.remote import Remote
from features.support.repositories import write


def test_a_failure_a_toast_and_an_edit_each_show_once_and_in_their_place(world, tab):
    write(world.project, {"till.py": "total = 1\n"})
    world.add_fake("opencode")
    world.start()
    chat = Remote(world, "opencode")
    chat.turn("@@error 429")
    tab.page.goto(f"{world.server.address}&conversation={chat.address.removeprefix('/c/')}")
    state = tab.page.locator("#header .state")
    expect(tab.page.locator("#header:not([data-unread])")).to_be_visible()
    expect(state).to_have_text("Turn failed")
    expect(state).to_have_attribute("data-state", "failed")
    chat.turn("@@edit till.py 1 2")
    expect(state).to_have_text("Idle")
    expect(tab.entries("tool").get_by_role("link")).to_have_text(["till.py", "Line 1"])
    world.server.stop()
    expect(banner := tab.page.locator(".banner[data-when=lost]")).to_be_visible()
    tab.button("Files").click()
    expect(toast := tab.page.locator("#toast")).to_be_visible()
    assert toast.bounding_box()["y"] > banner.bounding_box()["y"] + banner.bounding_box()["height"]
