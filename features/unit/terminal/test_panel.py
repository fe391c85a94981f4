"""The terminal in the browser."""

import re
import sys

from playwright.sync_api import expect

from features.steps.accessibility import accessible
from features.support.repositories import write
from features.support.sandboxes import web_server
from features.support.shell_tab import PROMPT
from features.support.tasks import LINES
from features.support.waiting import eventually_equal

# Asks for the cursor's place as it starts, as vim does.
FULL_SCREEN = """
import curses, os
def main(screen):
    os.write(1, b"\\x1b[6n")
    while screen.getch() != ord("R"):
        pass
    keys = []
    while keys[-1:] != ["q"]:
        screen.addstr(2, 4, f"keys: {' '.join(keys)}.")
        keys += {screen.getkey()} - {"KEY_RESIZE"}
curses.wrapper(main)
"""
_PLACE_OF = """(rows, text) => {
  const walker = document.createTreeWalker(rows, NodeFilter.SHOW_TEXT);
  let node, last;
  while ((node = walker.nextNode())) if (node.data.includes(text)) last = node;
  const range = new Range();
  range.setStart(last, last.data.indexOf(text));
  range.setEnd(last, last.data.indexOf(text) + text.length);
  const [box, frame] = [range, frameElement].map((one) => one.getBoundingClientRect());
  return [frame.x + box.x + box.width / 2, frame.y + box.y + box.height / 2];
}"""


class Panel:
    def __init__(self, world, page, chat):
        self.page, self.frame = page, page.frame_locator("#terminal iframe")
        self.rows = self.frame.locator(".screen:visible .xterm-rows")
        page.goto(f"{world.server.address}&conversation={chat.address.removeprefix('/c/')}")
        expect(page.locator("body")).to_have_attribute("data-connection", "live")

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def shows(self, text):
        expect(self.rows).to_contain_text(text)

    def waits(self):
        self.shows(re.compile(rf"{PROMPT.strip()}\s*$"))

    def enter(self, command):
        self.waits()
        self.page.keyboard.insert_text(command)
        self.page.keyboard.press("Enter")

    def point_at(self, text):
        self.shows(text)
        self.page.mouse.move(*(place := self.rows.evaluate(_PLACE_OF, text)), steps=2)
        return place

    def follow(self, text):
        place = self.point_at(text)
        expect(self.frame.locator(".xterm-cursor-pointer")).to_be_visible()
        self.page.mouse.click(*place)


def test_one_key_opens_a_shell_that_keeps_its_keys_and_its_screen(world, project, tab):
    write(project.folder, {"full.py": FULL_SCREEN, "a.txt": f"new\n{LINES}"})
    page, asked, chat, other = tab.page, [], project.chat(), project.start()
    page.on("request", lambda request: asked.append(request.url))
    panel = Panel(world, page, chat)
    assert [url for url in asked if re.search(r"xterm|terminal($|[./])", url)] == []
    page.keyboard.press("Control+`")
    panel.enter(r"printf '\e[38;2;200;0;100m%s\e[m|\n' 漢字😀; git add -p")
    expect(panel.rows.get_by_text("漢").last).to_have_css("color", "rgb(200, 0, 100)")
    panel.shows("Stage this hunk")
    page.keyboard.type("y\n")
    eventually_equal(lambda: project.git("diff", "--cached", "--name-only"), "a.txt")

    panel.waits()
    page.keyboard.type("echo one two")
    for key in ("Alt+t", "Control+a", "Control+k", "Control+y"):
        page.keyboard.press(key)
    session = tab.context.new_cdp_session(page)
    session.send("Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3})
    session.send("Input.insertText", {"text": "日本"})
    panel.shows("echo two one日本")
    page.keyboard.press("Control+c")

    panel.enter(f"{sys.executable} full.py")
    panel.shows("keys: .")
    page.keyboard.press("ArrowUp")
    panel.shows("keys: KEY_UP.")
    page.reload()
    panel.shows("keys: KEY_UP.")
    expect(panel.frame.get_by_role("textbox")).to_be_focused()
    tab.sidebar.locator(f"a[href='{other.address}']").click()
    expect(page.locator("#terminal")).to_be_hidden()
    page.go_back()
    panel.shows("keys: KEY_UP.")
    page.keyboard.press("Control+`")
    page.keyboard.press("ArrowDown")
    # Had a replay answered the question again, that would be among the keys.
    panel.shows("keys: KEY_UP KEY_DOWN.")
    page.keyboard.press("q")
    panel.shows("echo two one日本^C")
    accessible(tab)

    panel.button("New terminal").click()
    panel.enter("sleep 1000")
    page.once("dialog", lambda dialog: dialog.accept())
    panel.button("Close sleep").click()
    panel.shows("echo two one")
    panel.enter("exit")
    expect(tab.box).to_be_focused()


def test_text_paths_and_links_cross_between_the_terminal_and_the_page(world, project, tab):
    page, chat = tab.page, project.chat()
    chat.turn(r"@@say ```sh\ntouch one\ntouch two\n```")
    panel = Panel(world, page, chat)
    tab.button("Put at the terminal's prompt").click()
    panel.shows("touch two")
    assert not (project.folder / "one").exists()
    page.keyboard.press("Enter")
    eventually_equal((project.folder / "two").exists, True)

    page.evaluate("navigator.clipboard.writeText('echo pasted$((1+1))')")
    panel.enter(r"clear; printf '\e]52;c;c3RvbGVu\a'")
    panel.waits()
    page.keyboard.press("Control+Shift+V")
    page.keyboard.press("Enter")
    page.mouse.dblclick(*panel.point_at("pasted2"))
    page.keyboard.press("Control+Shift+C")
    assert page.evaluate("navigator.clipboard.readText()") == "pasted2"
    panel.button("Add to message").click()
    expect(tab.box).to_have_value("```\npasted2\n```\n\n")

    page.keyboard.press("Control+`")
    with web_server() as server:
        panel.enter(
            f"clear; mkdir sub; cd sub; echo hello > in.py; echo in.py:1 http://{server.host}/page?a=1"
        )
        expect(panel.frame.locator("#tabs")).to_have_attribute("data-folder", re.compile("/sub$"))
        with tab.context.expect_page() as opened:
            panel.follow(f"http://{server.host}")
        expect(opened.value.locator("body")).to_have_text("served")
        assert re.fullmatch(rf"http://[\w-]+\.localhost:{server.server_port}/page\?a=1", opened.value.url)
        assert set(server.cookies) == {None}
        opened.value.close()
    panel.follow("in.py:1")
    expect(page.locator("#viewer")).to_contain_text("hello")
    page.keyboard.press("Control+`")
    panel.enter("clear; echo changed > ../b.txt; git --no-pager diff")
    panel.follow("b/b.txt")
    expect(page.locator("#viewer")).to_contain_text("changed")


def test_a_link_in_an_answer_hands_no_cookie_to_a_server_on_tripods_host(world, project, tab):
    with web_server() as server:
        (chat := project.chat()).turn(f"@@say [The app](http://{server.host}/page)")
        Panel(world, tab.page, chat)
        with tab.context.expect_page() as opened:
            tab.entries("agent").get_by_role("link", name="The app").click()
        expect(opened.value.locator("body")).to_have_text("served")
        assert ("/page" in server.seen, set(server.cookies)) == (True, {None})


def test_a_small_window_keeps_the_message_box_the_transcript_and_the_terminal(world, project, tab):
    page = tab.page
    page.set_viewport_size({"width": 800, "height": 520})
    panel = Panel(world, page, project.start("@@write new.txt new"))
    page.keyboard.press("Control+`")
    for _ in range(10):
        panel.frame.get_by_role("separator").press("ArrowUp")
    for part in (".composer", "#terminal"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator("#scroller").bounding_box()["height"] > 60


def test_it_is_resized_and_outlasts_a_lost_connection(world, project, tab):
    page, sockets = tab.page, []
    page.route_web_socket(
        re.compile("/socket"), lambda socket: sockets.append((socket, socket.connect_to_server()))
    )
    panel = Panel(world, page, project.chat())
    held = []
    page.route("**/bundles/terminal.js", lambda route: held.append(route))
    with page.expect_request("**/bundles/terminal.js"):
        tab.button("Terminal").click()
    expect(page.get_by_role("region", name="Terminal").locator(":focus")).to_have_count(1)
    page.keyboard.type("kept=es")
    # To readline, this pair goes back a word.
    page.keyboard.press("Escape")
    page.keyboard.type("by\n")
    held[0].continue_()
    page.unroute("**/bundles/terminal.js")
    panel.shows("kept=yes")

    heights = [panel.rows.locator("> div").count()]
    panel.frame.get_by_role("separator").press("ArrowUp")
    expect(panel.rows.locator("> div")).not_to_have_count(heights[0])
    panel.button("Fill the page").click()
    expect(tab.box).to_be_hidden()
    eventually_equal(lambda: panel.rows.locator("> div").count() > 2 * heights[0], True)
    for end in sockets[0]:
        end.close()
    expect(panel.frame.get_by_text("The connection is lost")).to_be_visible()
    expect(panel.frame.get_by_text("The connection is lost")).to_be_hidden()
    panel.enter("echo $kept $LINES")
    panel.shows(f"yes {panel.rows.locator('> div').count()}")
    page.reload()
    expect(panel.button("Fill the page")).to_have_attribute("aria-pressed", "true")


def test_a_phone_has_the_keys_that_its_keyboard_lacks(world, project, browser):
    with browser.new_context(
        viewport={"width": 390, "height": 740}, has_touch=True, is_mobile=True
    ) as context:
        panel = Panel(world, page := context.new_page(), project.chat())
        page.get_by_role("button", name="Conversation menu").tap()
        page.get_by_role("button", name="Terminal", exact=True).tap()
        panel.enter("cat -vT")
        expect(panel.button("cat")).to_be_visible()
        for name in ("Esc", "Tab", "Up", "Ctrl"):
            panel.button(name).tap()
        page.keyboard.type("aa\n")
        panel.shows("^[^I^[[A^Aa")
