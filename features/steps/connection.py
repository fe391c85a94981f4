"""A server that goes away, changes or fails."""

import signal
import sqlite3
from contextlib import closing

from playwright.sync_api import expect
from pytest_bdd import given, then, when

from features.steps.wording import words
from features.support.upgrades import ANOTHER_BUILD, Installation
from features.support.waiting import eventually


@then(words('"{names}" are frozen'))
def frozen(tab, names):
    for name in names.split(", "):
        expect(tab.button(name)).to_be_disabled()


@then("nothing has been posted since the question")
def nothing_posted(tab):
    assert tab.posted("messages", "stop", "answer", "conversations") == ["messages"]


@then("the page was never reloaded")
def never_reloaded(tab):
    assert tab.loads == 1


@given("the browser's clock can be wound on")
def windable_clock(tab):
    tab.context.clock.install()


@when(words('Tripod is suspended until the page says "{text}"'))
def suspend(world, tab, text):
    def wind_on():
        tab.context.clock.fast_forward(10_000)
        assert tab.page.get_by_text(text).first.is_visible()

    world.server.process.send_signal(signal.SIGSTOP)
    try:
        eventually(wind_on)
    finally:
        world.server.process.send_signal(signal.SIGCONT)


@when("Tripod comes back as another version")
def upgrade(world):
    world.server.stop()
    Installation(world).change(ANOTHER_BUILD)
    world.start()


@then("the page is of the new version")
def is_upgraded(tab):
    expect(tab.page.locator("body[data-build=newer]")).to_have_attribute("data-connection", "live")


@when(words('Tripod restarts with the answer "{text}" damaged'))
def damage_entry(world, text):
    _restart_with(world, "entries SET body = '{'", f"kind = 'agent' AND body LIKE '%{text}%'")


@when("Tripod restarts with the conversation's details damaged")
def damage_conversation(world):
    _restart_with(world, "conversations SET details = '{'", "true")


def _restart_with(world, damage, where):
    world.server.stop()
    with closing(sqlite3.connect(world.home / "store.db")) as database:
        database.executescript(
            "UPDATE clock SET revision = revision + 1;"
            f"UPDATE {damage}, revision = (SELECT revision FROM clock) WHERE {where};"
        )
    world.start()


@then("the log tells of the fault")
def fault_logged(world):
    world.server.stop()
    assert "Cannot bring a page up to date" in world.log.read_text()
    # Any other scenario fails on a traceback.
    world.log.write_text("")
