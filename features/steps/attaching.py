"""Attaching files. A file's contents follow from its name."""

import base64
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.pictures import png
from features.support.waiting import eventually

CARRY = """(files) => {
  const transfer = new DataTransfer();
  for (const [name, data, padding] of files)
    transfer.items.add(new File([Uint8Array.fromBase64(data), new Uint8Array(padding)], name));
  return transfer;
}"""


def contents(name):
    return (
        png() if name.endswith(".png") else b"\0\1\2" if name.endswith(".zip") else f"inside {name}".encode()
    )


def carrying(tab, names):
    tab.page.wait_for_load_state()
    files = [
        (name, base64.b64encode(contents(name)).decode(), 50 * 2**20 if name.startswith("huge") else 0)
        for name in names.split(", ")
    ]
    return tab.page.evaluate_handle(CARRY, files)


def tray(tab):
    return tab.page.get_by_role("list", name="Attachments")


@step(words('I pick "{names}"'))
def pick(tab, names):
    with tab.page.expect_file_chooser() as picker:
        tab.button("Attach files").click()
    picker.value.set_files(
        [{"name": name, "mimeType": "", "buffer": contents(name)} for name in names.split(", ")]
    )


@step(words('I paste "{names}"'))
def paste(tab, names):
    event = "(box, clipboardData) => document.dispatchEvent(new ClipboardEvent('paste', {clipboardData}))"
    tab.box.evaluate(event, carrying(tab, names))


@step(words('I drop "{names}" on the sidebar'))
def drop(tab, names):
    tab.sidebar.dispatch_event("drop", {"dataTransfer": carrying(tab, names)})


@when("I drag a file over the sidebar and on to the message box")
def drag_across(tab):
    carried = {"dataTransfer": carrying(tab, "a.txt")}
    tab.sidebar.dispatch_event("dragenter", carried)
    tab.box.dispatch_event("dragenter", carried)
    tab.sidebar.dispatch_event("dragleave", carried)


@when("I abandon the drag")
def abandon(tab):
    tab.box.dispatch_event("dragleave")


@when("I drag some text over the message box")
def drag_text(tab):
    text = (
        "() => { const transfer = new DataTransfer(); transfer.setData('text/plain', 'a'); return transfer }"
    )
    tab.box.dispatch_event("dragenter", {"dataTransfer": tab.page.evaluate_handle(text)})


@step(words('the attachments are "{names}"'))
def attachments_are(tab, names):
    expect(tray(tab).get_by_role("link").locator("b")).to_have_text(names.split(", "))


@then("there are no attachments")
def no_attachments(tab):
    expect(tray(tab).get_by_role("listitem")).to_have_count(0)


@then(words('the agent could read "{name}"'))
def readable(world, name):
    blocks = world.frames("session/prompt")[-1]["params"]["prompt"]
    (link,) = [block for block in blocks if block.get("name") == name]
    assert Path(unquote(urlsplit(link["uri"]).path)).read_bytes() == contents(name)


@then(words('the agent can read "{name}" without asking'))
def reads_attachment(world, tab, name):
    (file,) = world.home.glob(f"attachments/*/{name}")
    tab.send(f"@@read {file}")
    expect(tab.entries("agent").last).to_contain_text(f"inside {name}")


@given("uploads are slow", target_fixture="stalled")
def stall_uploads(tab):
    stalled = []
    tab.page.route("**/attachments?name=*", lambda route: stalled.append(route), times=1)
    return stalled


@when("the uploads go through")
def release_uploads(tab, stalled):
    def has_stalled():
        # Playwright runs a route's handler only during a call of its own.
        tab.page.title()
        assert stalled

    eventually(has_stalled)
    stalled.pop().continue_()


@when("attachments cannot be fetched")
def cut_off(tab):
    tab.page.route("**/attachments?names=*", lambda route: route.abort())


@then(words('the attachment "{name}" is back'))
def is_back(tab, name):
    expect(tray(tab).get_by_role("button", name=f"Remove {name}")).to_be_visible()
