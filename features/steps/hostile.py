"""Text that tries to become markup."""

import json
import subprocess

from playwright.sync_api import expect
from pytest_bdd import given, then, when

# With no slash, so that it can be a file's name; and with no space, so that it can be a branch's.
NAME = "\"'><img data-hostile src=hostile.png hx-get=hostile hx-trigger=load>"
BRANCH = "\"'><marquee>hostile"
TEXT = (
    f"{NAME} </textarea></title></pre></template><hx-partial hx-target=body><script>hostile = 1</script> "
    "[link](javascript:hostile) ![picture](http://remote.invalid/hostile.png) <javascript:hostile>"
)
MARKUP = "[data-hostile], marquee, [src*=hostile], [hx-get=hostile], [href^=javascript], script:not([src])"


def content(text):
    return {"type": "text", "text": text}


VALUES = [{"value": TEXT + end, "name": TEXT, "description": TEXT} for end in "ab"]
CALL = {"sessionUpdate": "tool_call", "title": TEXT, "status": "completed"}
UPDATES = [
    {"sessionUpdate": "session_info_update", "title": f"Title {NAME}"},
    {"sessionUpdate": "agent_thought_chunk", "content": content(TEXT)},
    {"sessionUpdate": "agent_message_chunk", "content": content(f"{TEXT}\n```{NAME}\n{TEXT}\n```\n")},
    {
        "sessionUpdate": "agent_message_chunk",
        "content": {"type": "image", "mimeType": "image/svg+xml", "data": "AA=="},
    },
    {
        "sessionUpdate": "agent_message_chunk",
        "content": {"type": "resource_link", "uri": "javascript:hostile"},
    },
    {"sessionUpdate": "plan", "entries": [{"content": TEXT, "status": "in_progress"}]},
    {"sessionUpdate": "notice", "severity": TEXT, "title": TEXT, "description": TEXT},
    {
        "sessionUpdate": "available_commands_update",
        "availableCommands": [{"name": NAME, "description": TEXT}],
    },
    {"sessionUpdate": "usage_update", "used": 1, "size": 9, "cost": {"amount": 1, "currency": TEXT}},
    {
        "sessionUpdate": "config_option_update",
        "configOptions": [
            {
                "type": "select",
                "id": TEXT,
                "name": TEXT,
                "category": category,
                "currentValue": TEXT,
                "options": VALUES,
            }
            for category in ("model", TEXT)
        ],
    },
    CALL | {"toolCallId": TEXT, "kind": TEXT, "rawInput": {TEXT: TEXT}},
    CALL | {"toolCallId": "read", "kind": "read", "locations": [{"path": NAME}]},
    CALL
    | {"toolCallId": "edit", "content": [{"type": "diff", "path": NAME, "oldText": TEXT, "newText": NAME}]},
    CALL
    | {
        "toolCallId": "run",
        "rawInput": {"command": TEXT},
        "content": [{"type": "content", "content": content(f"\x1b]8;;javascript:hostile\x07\x1b[31m{TEXT}")}],
    },
    {"sessionUpdate": TEXT},
]
FORM = {"properties": {TEXT: {"title": TEXT, "description": TEXT, "enum": [TEXT]}, "b": {"default": TEXT}}}


def check(tab, shown_in):
    expect(shown_in).to_contain_text("data-hostile")
    assert tab.page.locator(MARKUP).count() == 0
    assert tab.page.evaluate("window.hostile") is None
    assert not [
        request.url for request in tab.page.requests() if request.url.endswith(("/hostile", "/hostile.png"))
    ]


@given("the project has a file and a branch with hostile names")
def hostile_project(world, tab):
    (world.project / NAME).write_text(TEXT)
    subprocess.run(["git", "init", "-q", "-b", BRANCH, world.project], check=True)
    tab.context.route("http://remote.invalid/**", lambda route: route.abort())


@when("the agent says hostile things in every field that it has")
def hostile_agent(tab):
    script = "".join(f" @@update {json.dumps(update)}" for update in UPDATES)
    tab.send(f"{TEXT}{script} @@elicit {json.dumps(FORM)}")
    tab.expect_state("waiting")
    tab.box.fill(TEXT)
    tab.box.press("Alt+Enter")
    tab.page.get_by_role("button", name="Edit", exact=True).click()


@then("the page shows the hostile text, and nothing has run or been fetched")
def page_is_inert(tab):
    for kind in ("user", "thought", "agent", "plan", "notice", "tool", "question"):
        check(tab, tab.entries(kind).first)
    for place in ("#header h1", "#controls", "#pending", "#recent"):
        check(tab, tab.page.locator(place))


@then("so do the completions, the file, the search, the earlier prompts and the palette")
def the_rest_is_inert(tab):
    page = tab.page
    expect(page.get_by_role("banner")).to_contain_text(BRANCH)
    for typed in ("/", "@img"):
        tab.box.fill("")
        tab.box.press_sequentially(typed)
        check(tab, page.get_by_role("listbox"))
    tab.box.fill("")
    tab.entries("tool").locator("a.file-link").first.click()
    check(tab, page.locator("#viewer"))
    page.get_by_role("searchbox", name="Search conversations").fill("<img data-hostile")
    check(tab, tab.sidebar.get_by_role("link").filter(has=page.locator("mark")).first)
    tab.box.press("Control+r")
    check(tab, page.get_by_role("dialog"))
    page.keyboard.press("Control+k")
    page.keyboard.type("Title")
    expect(page.get_by_role("dialog")).to_be_visible()
    check(tab, page.locator("body"))


@then("so do the pages for handing over and forking")
def other_pages_are_inert(tab):
    here = tab.page.url
    for address in (f"{here}/handover", f"{here}/entries/1/fork"):
        tab.page.goto(address)
        check(tab, tab.page.locator("main textarea"))
    tab.page.goto(here)


@then("the exports and an uploaded web page are only downloaded")
def only_downloaded(tab):
    page = b"<svg xmlns='http://www.w3.org/2000/svg'><script>hostile = 1</script></svg>"
    files = [{"name": name, "mimeType": "text/html", "buffer": page} for name in ("a.html", "b.png", "c.svg")]
    tab.page.locator("#picker").set_input_files(files)
    expect(tab.page.locator("#tray .refused")).to_contain_text("SVG")
    here = tab.page.url
    for path in ("export.md", "export.json", "attachments/a.html", "attachments/b.png"):
        with tab.page.expect_download():
            tab.page.evaluate("address => location.assign(address)", f"{here}/{path}")
    check(tab, tab.log)
