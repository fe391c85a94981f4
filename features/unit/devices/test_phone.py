"""The page on a touch screen 390 px wide, and its service worker."""

import json
import re
import struct

import pytest
from playwright.sync_api import expect

from features.steps.accessibility import accessible
from features.support.remote import Remote
from features.support.tasks import Project, give_identity
from features.support.waiting import eventually_equal

DEVICES = "Phone and push notifications"
# As on Android. The headless shell also denies notifications whatever is granted, and has no push service.
_ANDROID = """subscription => {
  if (!window.ServiceWorkerRegistration) return;
  window.Notification = class {
    static permission = "granted";
    static requestPermission = async () => "granted";
    constructor() { throw new TypeError("Illegal constructor"); }
  };
  window.shown = [];
  ServiceWorkerRegistration.prototype.showNotification = async (title, { body }) => shown.push(body);
  const { endpoint, ...keys } = subscription;
  let current = null;
  PushManager.prototype.getSubscription = async () => current;
  PushManager.prototype.subscribe = async () =>
    (current = { endpoint, toJSON: () => ({ keys }), unsubscribe: async () => (current = null) });
}"""
_RECORD_IN_WORKER = """() => {
  Object.assign(self, { shown: [], opened: [] });
  registration.showNotification = async (title, { body, tag }) => shown.push({ title, body, address: tag });
  clients.openWindow = async (address) => opened.push(address);
  WindowClient.prototype.focus = async () => {};
}"""
_TAP = """tag => {
  const event = Object.assign(new Event("notificationclick"), { notification: { tag, close() {} } });
  return new Promise((waitUntil) => dispatchEvent(Object.assign(event, { waitUntil })));
}"""
_IS_UNCOVERED = """button => {
  const { left, right, top, bottom } = button.getBoundingClientRect();
  const points = [left + 6, (left + right) / 2, right - 6].flatMap((x) => [[x, top + 6], [x, bottom - 6]]);
  return points.every((point) => button.contains(document.elementFromPoint(...point)));
}"""


def open_chat(world, tab, chat):
    tab.page.goto(f"{world.server.address}&conversation={chat.address.removeprefix('/c/')}")


def under_the_thumb(button):
    eventually_equal(lambda: button.evaluate(_IS_UNCOVERED), True)
    box = button.bounding_box()
    assert box["height"] >= 40
    # A phone makes the page larger than its screen if anything sticks out at the side.
    assert button.page.evaluate("innerWidth") == button.page.viewport_size["width"]
    assert box["y"] > button.page.viewport_size["height"] / 2
    return button


def test_a_locked_phone_is_paired_with_the_code_at_the_desk(world, tab, phone):
    world.add_fake("Plain")
    tab.page.goto(world.start().address)
    tab.button(DEVICES).click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("Other devices cannot reach Tripod yet")
    world.server.stop()
    tab.page.goto(world.start(world.project, "--allow-host", "https://tripod.test").address)
    tab.button(DEVICES).click()
    expect(tab.page.get_by_role("img", name="QR code")).to_be_visible()
    accessible(tab)

    phone.page.goto(world.server.origin)
    for code in ("WRONG", tab.page.locator("#pairing-code").text_content()):
        accessible(phone)
        phone.page.get_by_label("Code").fill(code)
        with phone.page.expect_navigation():
            phone.button("Pair this device").tap()
    phone.box.fill("@@say Hello, phone")
    phone.button("Send").tap()
    expect(phone.entries("agent")).to_contain_text("Hello, phone")
    expect(phone.page.locator("#unpaired")).to_be_hidden()
    phone.page.evaluate("localStorage.clear()")
    phone.page.reload()
    expect(phone.page.get_by_role("link", name="Enter a code", exact=True)).to_be_visible()


def test_the_browser_reads_the_manifest_and_its_icons(world, tab):
    tab.page.goto(world.start().address)
    found = tab.context.new_cdp_session(tab.page).send("Page.getAppManifest")
    manifest = json.loads(found["data"])
    assert (found["errors"], manifest["display"]) == ([], "standalone")
    for icon in manifest["icons"]:
        picture = tab.page.request.get(f"{found['url'].rpartition('/')[0]}/{icon['src']}")
        assert picture.headers["content-type"] == "image/png"
        assert "{}x{}".format(*struct.unpack(">II", picture.body()[16:24])) == icon["sizes"]


def test_with_consent_a_push_message_is_shown_and_a_tap_opens_its_conversation(world, service, tab):
    world.add_fake("opencode")
    tab.context.add_init_script(f"({_ANDROID})({json.dumps(service.subscription())})")
    tab.page.goto(world.start().address)
    tab.button(DEVICES).click()
    with tab.context.expect_event("serviceworker") as started:
        tab.button("Turn on").click()
    expect(tab.button("Turn off")).to_be_focused()
    worker = started.value
    worker.evaluate(_RECORD_IN_WORKER)

    chat = Remote(world, "opencode")
    chat.send("@@ask make clean")
    eventually_equal(lambda: tab.page.evaluate("shown"), ["opencode needs your answer."])
    eventually_equal(lambda: len(service.requests), 1)
    (message,) = service.messages()
    tab.button("Turn off").click()
    expect(tab.button("Turn on")).to_be_visible()
    assert chat.post("/push/status", **service.subscription()).json() == {"subscribed": False}

    worker.evaluate(
        "data => dispatchEvent(Object.assign(new PushEvent('push', { data }), { waitUntil() {} }))",
        json.dumps(message),
    )
    eventually_equal(lambda: worker.evaluate("shown"), [message])
    worker.evaluate(_TAP, message["address"])
    expect(tab.entries("question")).to_contain_text("make clean")
    tab.page.goto("about:blank")
    eventually_equal(lambda: worker.evaluate("async () => (await clients.matchAll()).length"), 0)
    worker.evaluate(_TAP, message["address"])
    assert worker.evaluate("opened") == [chat.address]


def test_one_hand_answers_a_tall_question_reads_the_changes_and_pushes(world, phone):
    world.add_fake("opencode")
    give_identity(world)
    world.start()
    project = Project(world, world.root / "shop")
    project.agent = "opencode"
    lines = "\\n".join(f"step {number}" for number in range(80))
    task = project.start(f"Cart @@ask-edit b.txt b '{lines}' @@say Done", wait=False)
    open_chat(world, phone, task)
    expect(phone.button("Jump to the latest")).to_be_visible()
    for button in phone.entries("question").locator(".choices button:visible").all():
        under_the_thumb(button)
    phone.button("Allow once").tap()
    under_the_thumb(phone.button("View diff")).tap()
    pane = phone.page.locator("#viewer")
    expect(pane).to_contain_text("step 79")
    expect(pane.get_by_text("Shift-click")).to_be_hidden()
    under_the_thumb(phone.button("Close the pane"))
    pane.get_by_label("Commit summary").fill("Add the steps")
    under_the_thumb(phone.button("Commit")).tap()
    expect(pane.get_by_label("Commit summary")).to_have_count(0)
    expect(pushed := pane.get_by_text("Pushed", exact=True)).to_have_count(0)
    under_the_thumb(phone.button("Push")).tap()
    expect(pushed).to_be_visible()
    assert task.git("rev-parse", "HEAD") in project.git("ls-remote", "origin")


@pytest.mark.slow
def test_every_answer_to_a_long_plan_is_in_view(world, phone):
    world.add_real("Claude Code")
    phone.page.goto(world.start().address)
    phone.expect_state("idle")
    chat = Remote(world, address=f"/c/{phone.page.evaluate('document.body.dataset.conversation')}")
    chat.turn("@@tool EnterPlanMode {} @@say Planning")
    file = re.search(r"/[\w/-]+/\.claude/plans/[\w-]+\.md", str([one.body for one in world.model.requests]))[
        0
    ]
    steps = "\\n".join(f"{number}. Move the totals into a module, and test them." for number in range(1, 40))
    chat.send(f"@@write {file} {steps} @@tool ExitPlanMode {{}}")
    expect(phone.entries("question")).to_contain_text("Move the totals")
    expect(phone.button("Jump to the latest")).to_be_visible()
    for button in phone.entries("question").locator(".choices button:visible").all():
        assert button.evaluate(_IS_UNCOVERED)
    assert phone.entries("question").locator(".prose").evaluate("box => box.scrollHeight <= box.clientHeight")


def test_five_held_messages_are_counted_and_all_can_be_reached(world, phone):
    world.add_fake("Plain")
    phone.page.goto(world.start().address)
    phone.box.fill("@@hold never")
    phone.button("Send").tap()
    phone.expect_state("working")
    held = phone.page.get_by_role("region", name="Held messages")
    for number in range(5):
        phone.box.fill(f"Message {number}, which is long enough to take more than one line on a phone")
        phone.box.press("Alt+Enter")
        expect(held.get_by_role("listitem")).to_have_count(number + 1)
    expect(held.get_by_text("5 messages")).to_be_in_viewport(ratio=1)
    held.get_by_role("button", name="Remove").last.tap()
    expect(held.get_by_text("4 messages")).to_be_in_viewport(ratio=1)


def test_no_field_is_small_enough_for_a_phone_on_its_side_to_zoom(world, phone):
    world.add_fake("Plain")
    phone.page.set_viewport_size({"width": 844, "height": 390})
    phone.page.goto(world.start().address)
    expect(phone.box).to_have_css("font-size", "16px")
