"""Work that a user would wait for is not done. These count it, and the benchmark times it."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from features.support.remote import Remote
from features.support.waiting import eventually_equal
from tripod.legs import BUILT_IN
from tripod.legs.leg import Launch, Programs

ADD_A_ROW = """() => {
  document.getElementById("log").append(Object.assign(document.createElement("div"), { className: "row" }));
  return document.body.offsetTop;
}"""


@pytest.mark.parametrize("width", [1280, 390])
def test_a_new_entry_does_not_restyle_the_whole_page(world, tab, browser, width):
    """Chromium restyles everything if any rule with `:has()` ends in a selector that could match anything."""
    world.add_fake("opencode")
    world.start()
    chat = Remote(world, "opencode")
    for number in range(8):
        chat.turn(f"Message {number}")
    tab.page.set_viewport_size({"width": width, "height": 800})
    tab.page.goto(world.server.address)
    tab.page.wait_for_selector("[data-connection=live] #header:not([data-unread])")
    browser.start_tracing(page=tab.page, categories=["devtools.timeline"])
    tab.page.evaluate(ADD_A_ROW)
    events = json.loads(browser.stop_tracing())["traceEvents"]
    restyled = [one["args"]["elementCount"] for one in events if one["name"] == "UpdateLayoutTree"]
    assert 0 < max(restyled) < tab.page.locator("#log *").count() / 2


def test_listing_conversations_loads_no_leg_and_no_large_library(world):
    code = "import sys; from tripod.app.cli.main import main; main(['list']); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code], env=world.environment, capture_output=True, text=True, check=True
    )
    assert {"sqlite3", "tripod.legs", "pydantic", "asyncio"} & set(done.stdout.split()) == {"sqlite3"}


def test_pi_starts_without_compiling_the_extension(world):
    (temporary := world.root / "tmp").mkdir()
    world.add_real("pi")
    world.environment["TMPDIR"] = str(temporary)
    world.start()
    (chat := Remote(world, "pi")).turn("@@say Hello")
    assert (chat.notices(), list(temporary.glob("jiti/*"))) == ([], [])


@pytest.mark.parametrize("leg", [leg for leg in BUILT_IN if leg.adapter], ids=lambda leg: leg.id)
def test_an_adapter_keeps_its_compiled_code_only_outside_the_sandbox(leg, tmp_path):
    def is_cached(adapter, **more):
        plan = leg.launch(Launch(Programs(Path("/agent"), None, adapter), tmp_path, "", **more))
        return any(word.endswith("compile_cache.cjs") for word in plan.command)

    ours = ("/bin/node", "/adapter.js")
    assert [is_cached(ours), is_cached(ours, sandboxed=True), is_cached(("/own",))] == [True, False, False]


def test_opencode_is_asked_for_its_sessions_only_when_its_database_has_changed(world):
    world.add_fake("opencode")
    world.configure("list_sessions = false")
    database = world.user_home / ".local/share/opencode/opencode.db"
    database.parent.mkdir(parents=True)
    database.touch()
    world.start()
    chat = Remote(world, "opencode")

    def listings_after_a_turn(changed):
        chat.turn("First")
        # Until then, a change counts as the agent's own.
        quiet = time.time() + 1.1
        eventually_equal(lambda: time.time() > quiet, True)
        os.utime(database, (changed(), changed()))
        chat.turn("Second")
        return len(world.frames("session/list"))

    assert [listings_after_a_turn(changed) for changed in (lambda: 1, time.time)] == [0, 1]


def test_a_click_takes_the_page_that_was_fetched_while_the_pointer_rested(world, tab):
    world.add_fake("opencode")
    world.start()
    first, second = Remote(world, "opencode"), Remote(world, "opencode")
    first.turn("First")
    second.turn("Second")
    page, fetched = tab.page, []
    page.clock.install()
    page.goto(f"{world.server.address}&conversation={second.address.removeprefix('/c/')}")
    page.wait_for_selector("[data-connection=live]")
    page.clock.pause_at(time.time() + 2)
    page.on("request", lambda request: fetched.append(request.url.removeprefix(world.server.origin)))

    def fetches_for(chat, resting_ms, news=""):
        fetched.clear()
        page.locator("#message").hover()
        (link := tab.sidebar.locator(f"a[href='{chat.address}']")).hover()
        with page.expect_response(f"**{chat.address}"):
            page.clock.run_for(100)
        page.clock.run_for(resting_ms)
        if news:
            chat.turn(news)
            expect(link).to_have_attribute("data-unread", "")
        link.click()
        expect(link).to_have_attribute("aria-current", re.compile(".*"))
        return fetched.count(chat.address)

    assert [fetches_for(first, 100), fetches_for(second, 2000)] == [1, 2]
    assert fetches_for(first, 100, news="More") == 2
