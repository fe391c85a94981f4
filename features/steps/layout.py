"""What fits in a small window."""

from playwright.sync_api import expect
from pytest_bdd import given, then, when

from features.steps.wording import words
from features.support.tasks import Project, commit, give_identity

# Whether each element's last `text` is on one line, and inside every box around it that clips.
_SHOWS = """(elements, text) => elements.map((element) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
  for (let node; (node = walker.nextNode()); ) {
    const start = node.data.lastIndexOf(text);
    if (start < 0) continue;
    range.setStart(node, start);
    range.setEnd(node, start + text.length);
  }
  if (range.collapsed) return false;
  const { left, right, height } = range.getBoundingClientRect();
  for (let box = range.startContainer.parentElement; box; box = box.parentElement) {
    const edges = box.getBoundingClientRect();
    const clips = getComputedStyle(box).overflowX !== "visible";
    if (clips && (left < edges.left - 1 || right > edges.right + 1)) return false;
  }
  return height < 1.5 * range.getClientRects()[0].height;
})"""


def _expect_whole(locator, text):
    expect(locator.first).to_be_visible()
    assert all(locator.evaluate_all(_SHOWS, text))


@given("I am in a project with long names, beside a task on a branch", target_fixture="task")
def long_names(world, tab):
    world.add_fake("opencode")
    give_identity(world)
    project = Project(world, world.root / "acme-storefront-checkout-service")
    project.agent = "opencode"
    commit(project.folder, {"packages/checkout/src/components/summary/totals.py": "old = 1  # one\n"})
    tab.page.goto(world.start(project.folder).address)
    task = project.start("Round once", branch="fix/order-total-rounds-twice-with-vouchers-and-tiered-vat")
    commit(task.folder, {"c.txt": "c"})
    tab.page.goto(world.server.origin + project.chat().address)
    return task


@when("I open a new chat in another project")
def new_chat_elsewhere(world, tab):
    tab.page.goto(f"{world.server.origin}/new?project={world.project}")
    expect(tab.page.get_by_role("list", name="Recent projects")).to_be_visible()


@then(words('the sidebar shows all of "{text}"'))
def sidebar_shows(tab, text):
    _expect_whole(tab.sidebar.get_by_role("link").filter(has_text=text), text)


@then(words('each row that names "{name}" shows that name'))
def rows_show_name(tab, name):
    _expect_whole(tab.log.locator(".tool > .file, .diff .path").filter(has_text=name), name)


@then(words('the list of changes does not break "{folder}" or "{name}"'))
def paths_wrap_at_slashes(tab, folder, name):
    for text in (folder, name):
        _expect_whole(tab.log.locator("[data-changes] li code"), text)


@then(words("the title has {share}% of the window's width"))
def title_share(tab, share):
    width = tab.page.locator("#header .names").bounding_box()["width"]
    assert 100 * width / tab.page.viewport_size["width"] >= int(share)


@then("the note under the message box fits on one line")
def note_fits(tab):
    fits = "note => note.scrollWidth <= note.clientWidth && note.clientHeight < 20"
    assert tab.page.locator("#mid-turn").evaluate(fits)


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
