import signal
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from features.support.browser import launch
from features.support.tab import Tab
from features.support.waiting import PATIENCE_SECONDS
from features.support.world import World

pytest_plugins = [
    f"features.steps.{file.stem}"
    for file in sorted(Path(__file__).parent.glob("steps/*.py"))
    if file.stem not in ("test_features", "wording")
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
World.may_fork = True
expect.set_options(timeout=PATIENCE_SECONDS * 1000)
# Under nohup, a server that is started here would inherit the order to ignore it.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if not {"world", "browser"}.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.integration)


# For a module and not the session: playwright's event loop would be in the way of tests that run their own.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()


@pytest.fixture
def tab(browser, world):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        tab = Tab(context)
        yield tab
        assert not tab.faults
