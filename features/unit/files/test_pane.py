"""The side pane and its Files tab, in a browser."""

import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from features.steps.accessibility import accessible
from features.steps.switching import switch
from features.support.remote import Remote
from features.support.repositories import make_repository, write
from features.support.waiting import eventually_equal
from tripod.app import PACKAGE_ROOT

NUMBERS = "".join(f"number = {line}\n" for line in range(1, 301))
DOT = '<svg xmlns="http://www.w3.org/2000/svg" width="12" height="8"/>'


@pytest.fixture
def chat(world, tab):
    make_repository(
        world.project, {"src/deep/basket.py": NUMBERS, "src/till.py": "total = 1\n", "a b.txt": "a"}
    )
    world.add_fake("opencode")
    world.start()
    chat = Remote(world, "opencode")
    chat.turn("First")
    tab.page.goto(f"{world.server.address}&conversation={chat.address.removeprefix('/c/')}")
    tab.page.wait_for_selector("[data-connection=live]")
    return chat


def row(tab, name):
    return tab.page.get_by_role("treeitem", name=name, exact=True)


def pane_tab(tab, name):
    return tab.page.get_by_role("tab", name=name)


def source(tab):
    return tab.page.locator(".source")


def go_to(tab, typed):
    tab.page.keyboard.press("Control+p")
    tab.page.keyboard.type(typed)
    expect(tab.page.locator("#quick-open [role=option]").first).to_be_visible()
    tab.page.keyboard.press("Enter")


def test_a_tab_loads_on_first_use_and_asks_nothing_while_it_is_unseen(world, tab, chat):
    fetched = []

    def loaded():
        return {name for name in fetched if re.match("explorer|changes|files?$|tree", name)}

    tab.page.on("request", lambda request: fetched.append(urlsplit(request.url).path.rpartition("/")[2]))
    tab.page.clock.install()
    tab.page.reload()
    tab.page.wait_for_selector("[data-connection=live]")
    assert loaded() == set()
    tab.button("Files").click()
    expect(row(tab, "src")).to_be_visible()
    assert loaded() == {"explorer.js", "explorer.css", "files", "tree"}
    assert fetched.count("conversation.js") == 1

    def polls():
        """In ten seconds of the page's time, once what was under way has ended."""
        for _ in range(2):
            fetched.clear()
            tab.page.clock.run_for(10_000)
            tab.page.evaluate("fetch(location).then(() => {})")
        return fetched.count("tree")

    eventually_equal(lambda: polls() > 0, True)
    pane_tab(tab, "Changes").click()
    expect(tab.page.get_by_text("Nothing has changed.")).to_be_visible()
    assert {"changes.js", "changes.css"} < loaded()
    assert polls() == 0
    pane_tab(tab, "Files").click()
    eventually_equal(lambda: polls() > 0, True)
    tab.page.evaluate("Object.defineProperty(document, 'hidden', { value: true, configurable: true })")
    assert polls() == 0
    tab.page.evaluate("delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))")
    eventually_equal(lambda: polls() > 0, True)
    tab.button("Close the pane").click()
    assert polls() == 0


def test_each_conversation_keeps_its_pane_and_a_change_of_tab_loses_nothing(world, tab, chat):
    Remote(world, "opencode").turn("Second")
    write(world.project, {"src/till.py": "total = 2\n"})
    tab.page.set_viewport_size({"width": 1920, "height": 800})
    search = tab.page.get_by_role("searchbox", name="Search in files")
    tab.button("Changes").click()
    tab.page.locator("#changes .line.added").click()
    tab.page.keyboard.type("Why two")
    tab.page.get_by_label("Commit summary").fill("Raise the")
    pane_tab(tab, "Files").click()
    go_to(tab, "bask")
    source(tab).evaluate("box => new Promise((done) => { box.onscroll = () => done(); box.scrollTop = 900 })")
    search.fill("total")
    pane_tab(tab, "Files").press("ArrowLeft")
    expect(tab.page.get_by_role("textbox", name="Comment")).to_have_value("Why two")
    expect(tab.page.get_by_label("Commit summary")).to_have_value("Raise the")

    def is_as_left():
        expect(tab.page.get_by_role("option", name="1: total = 2")).to_be_visible()
        expect(search).to_have_value("total")
        eventually_equal(lambda: source(tab).evaluate("box => box.scrollTop"), 900)

    pane_tab(tab, "Files").click()
    is_as_left()
    switch(tab, "Second")
    expect(tab.page.locator("#viewer")).to_be_hidden()
    tab.button("Changes").click()
    expect(tab.page.get_by_label("Commit summary")).to_have_value("")
    switch(tab, "First")
    is_as_left()
    expect(tab.box).to_be_focused()
    tab.page.reload()
    is_as_left()
    search.press("Escape")
    expect(row(tab, "basket.py")).to_have_attribute("aria-selected", "true")
    pane_tab(tab, "Changes").click()
    expect(tab.page.get_by_role("textbox", name="Comment")).to_have_value("Why two")
    tab.page.keyboard.press("Escape")
    switch(tab, "Second")
    expect(tab.page.get_by_label("Commit summary")).to_be_visible()
    switch(tab, "First")
    expect(tab.page.locator("#viewer")).to_be_hidden()


def test_the_keys_walk_the_tree_and_it_follows_the_disk(world, tab, chat):
    keys = tab.page.keyboard
    tab.page.set_viewport_size({"width": 1920, "height": 800})
    keys.press("Alt+e")
    expect(row(tab, "src")).to_have_class("active")
    keys.press("ArrowRight")
    expect(row(tab, "deep")).to_be_visible()
    keys.type("t\n")
    expect(source(tab)).to_have_text("total = 1")
    write(world.project, {"src/till.py": "total = 2\n", "src/new.py": "", "till.py": "a namesake"})
    expect(source(tab)).to_have_text("total = 2")
    expect(row(tab, "new.py, untracked")).to_be_visible()
    expect(row(tab, "till.py, modified")).to_have_class("active")
    (world.project / "src/till.py").unlink()
    expect(tab.page.get_by_text("There is no such file")).to_be_visible()
    expect(row(tab, "till.py, deleted")).to_be_visible()
    keys.press("ArrowLeft")
    keys.press("ArrowLeft")
    expect(row(tab, "src, holds changes")).to_have_attribute("aria-expanded", "false")
    accessible(tab)


def test_a_file_and_lines_reach_the_agent(world, tab, chat):
    keys = tab.page.keyboard
    held = []
    tab.page.route(re.compile("explorer.js"), lambda route: held.append(route))
    keys.press("Alt+s")
    keys.type("= 150\n")
    # Playwright hands over a route only during a call.
    eventually_equal(lambda: tab.page.title() and len(held), 1)
    held[0].continue_()
    expect(tab.page.get_by_text("1 line in 1 file.")).to_be_visible()
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(source(tab)).to_be_focused()
    for key in ("ArrowDown", "Shift+ArrowDown", "Enter"):
        keys.press(key)
    source(tab).get_by_text("number = 148").click(click_count=3)
    tab.button("Add line 148 to message").click()
    tab.page.set_viewport_size({"width": 390, "height": 740})
    go_to(tab, "a b.t")
    expect(source(tab)).to_have_text("a")
    tab.button("Add to message").click()
    expect(tab.box).to_be_focused()
    keys.press("Enter")
    eventually_equal(lambda: len(world.frames("session/prompt")), 2)
    *_, text, link = world.frames("session/prompt")[-1]["params"]["prompt"]
    assert text["text"].strip().split("\n\n") == [
        "`src/deep/basket.py:150-151`\n```py\nnumber = 150\nnumber = 151\n```",
        "`src/deep/basket.py:148`\n```py\nnumber = 148\n```",
        '@"a b.txt"',
    ]
    assert link["uri"] == (world.project / "a b.txt").as_uri()


def test_previews_and_what_cannot_be_shown(world, tab, chat):
    links = "![dot](dot.svg) [till](../src/till.py#L1)"
    guide = f"---\ntitle: x\n---\n# Guide\none\ntwo <script>1</script>\n\n{links}"
    files = {
        "docs/guide.md": guide,
        "docs/dot.svg": DOT,
        "bad.png": "no",
        "~$a.zip": "\0",
        "huge.png": "x" * 6**9,
    }
    write(world.project, files)
    pane = tab.page.locator("#open-file")
    go_to(tab, "guide")
    expect(pane.locator(".prose h1, .prose h2")).to_have_text(["Guide"])
    expect(pane.get_by_text("one two <script>1</script>")).to_be_visible()
    expect(pane.locator("br")).to_have_count(0)
    expect(pane.get_by_alt_text("dot")).to_have_js_property("naturalWidth", 12)
    tab.button("Source").click()
    expect(source(tab)).to_contain_text("# Guide")
    tab.button("Preview").click()
    pane.get_by_role("link", name="till").click()
    expect(source(tab)).to_have_text("total = 1")
    for typed, said in {
        "basket:40": "basket.py:40",
        "dot.svg": "12 \u00d7 8",
        "bad.png": "the browser cannot draw it",
        "huge.png": "too large to show: 9.6 MB",
        "~$a": "Its name suggests application/zip",
    }.items():
        go_to(tab, typed)
        expect(pane.get_by_text(said)).to_be_visible()
    write(world.project, {"many": "hay\n" * 501})
    tab.page.keyboard.press("Alt+s")
    tab.page.keyboard.type("hay")
    status = tab.page.locator("#file-list-status")
    expect(status).to_contain_text("500 lines in 1 file. The search stopped there, and more lines match.")
    tab.page.keyboard.type("stack")
    expect(status).to_have_text("No match. Too large or unreadable, so not searched: huge.png.")


def test_a_match_or_a_heading_comes_into_view_and_results_keep_up(world, tab, chat):
    filler = "text\n\n" * 99
    guide = f"[down](#whats-next) [over](b.md#far)\n\n{filler}## What's next?\n\n{filler}"
    wide = f"{'word ' * 40}needle{' word' * 9}"
    write(world.project, {"wide.txt": wide, "docs/a.md": guide, "docs/b.md": f"{filler}## Far"})
    tab.page.set_viewport_size({"width": 1920, "height": 800})
    pane, results = tab.page.locator("#open-file"), tab.page.locator("#file-results")
    for link, heading in {"down": "What's next?", "over": "Far"}.items():
        go_to(tab, "a.md")
        pane.get_by_role("link", name=link).click()
        expect(pane.get_by_role("heading", name=heading)).to_be_in_viewport()
    tab.page.keyboard.press("Alt+s")
    tab.page.get_by_role("searchbox", name="Search in files").fill("needle")
    expect(results.locator("mark")).to_be_in_viewport(ratio=0.99)
    results.get_by_role("option").click()
    eventually_equal(lambda: source(tab).evaluate("box => box.scrollLeft > 1000"), True)
    chat.turn("@@write more.txt needle")
    expect(results.get_by_role("option")).to_have_count(2)
    expect(results.locator(".active")).to_contain_text("word needle")
    pane_tab(tab, "Changes").click()
    expect(tab.page.locator("#changes")).to_be_visible()
    (world.project / "more.txt").unlink()
    pane_tab(tab, "Files").click()
    expect(results.get_by_role("option")).to_have_count(1)


def test_a_phone_has_one_column_of_changes_and_the_pane_makes_way_for_the_terminal(world, tab, chat):
    write(world.project, {"src/till.py": "total = 2\n"})
    pairs = tab.page.locator("#changes .pair")
    tab.button("Changes").click()
    tab.button("Side by side").click()
    expect(pairs).to_have_count(1)
    tab.page.set_viewport_size({"width": 390, "height": 740})
    expect(pairs).to_have_count(0)
    expect(tab.page.locator("#changes-layout")).to_be_hidden()
    tab.page.keyboard.press("Control+`")
    expect(tab.page.locator("#terminal")).to_be_visible()
    expect(tab.page.locator("#viewer")).to_be_hidden()


def test_no_module_with_state_is_in_a_tabs_bundle_too():
    shared = {"fragments.js", "listbox.js", "shared/dom.js", "storage.js", "conversation.js"}
    for folder in ("changes", "explorer"):
        texts = [file.read_text() for file in (PACKAGE_ROOT / "static" / "js" / folder).glob("*.js")]
        assert {"conversation.js"} <= set(re.findall(r'from "\.\./(.+)"', "".join(texts))) <= shared


def test_what_the_header_drops_beside_the_pane_is_in_its_menu(tab, chat):
    tab.page.set_viewport_size({"width": 1280, "height": 800})
    tab.button("Files").click()
    expect(tab.page.locator("#open-terminal")).to_be_hidden()
    (opener := tab.button("Conversation menu")).click()
    menu = tab.page.locator("#conversation-menu")
    expect(menu.get_by_role("button", name=re.compile("Terminal$|About this agent"))).to_have_count(2)
    assert menu.bounding_box()["x"] < opener.bounding_box()["x"]


@pytest.mark.parametrize(
    ("name", "field"), [("Changes", "#message"), ("Changes", "#search"), ("Files", "#message")]
)
def test_a_tab_that_arrives_late_leaves_the_focus_with_whoever_is_typing(tab, chat, name, field):
    held, address = [], re.compile(f"{chat.address}/{name.lower()}(\\?|$)")
    tab.page.route(address, lambda route: held.append(route))
    with tab.page.expect_request(address):
        tab.button(name).click()
    (box := tab.page.locator(field)).click()
    held[0].continue_()
    shown = row(tab, "src") if name == "Files" else tab.page.get_by_text("Nothing has changed.")
    expect(shown).to_be_visible()
    expect(box).to_be_focused()
