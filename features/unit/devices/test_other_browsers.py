"""The main scenario in Firefox and WebKit: ask, watch, answer, read the changes, commit and push."""

import pytest
from selenium.common import WebDriverException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from features.support.other_browsers import firefox, webkit
from features.support.repositories import git
from features.support.tasks import Project, give_identity
from features.support.waiting import PATIENCE_SECONDS

_RECORD_FAULTS = """window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.violatedDirective));"""
_START_WORKER = "return navigator.serviceWorker.register('/worker.js').then(({ scope }) => scope)"


class Window:
    def __init__(self, driver):
        self.driver = driver
        self._wait = WebDriverWait(driver, PATIENCE_SECONDS, 0.05, [WebDriverException])

    def until(self, check, what=""):
        return self._wait.until(lambda _: check(), what)

    def find(self, selector, by=By.CSS_SELECTOR):
        def shown():
            return next((one for one in self.driver.find_elements(by, selector) if one.is_displayed()), None)

        return self.until(shown, selector)

    def press(self, name):
        button = f"//button[normalize-space()='{name}' or @aria-label='{name}']"
        self.until(lambda: self.find(button, By.XPATH).click() or True, name)

    def shows(self, selector, text):
        self.until(lambda: text in self.find(selector).get_property("textContent"), text)


@pytest.mark.slow
# Selenium's WebKit driver calls Selenium in this way.
@pytest.mark.filterwarnings("ignore:setting remote_server_addr:DeprecationWarning")
@pytest.mark.parametrize("launch", [firefox, webkit])
def test_a_task_goes_from_a_prompt_to_a_pushed_branch(world, launch):
    world.add_fake("opencode")
    give_identity(world)
    project = Project(world, world.root / "shop")
    world.start(project.folder)
    with launch(world.root / "browser") as driver:
        window = Window(driver)
        driver.set_window_size(1280, 900)
        driver.get(world.server.address)
        box = window.find("#message")
        driver.execute_script(_RECORD_FAULTS)
        one_row = box.size["height"]
        window.find("//label[normalize-space()='New branch']", By.XPATH).click()
        for line in ("Add a cart", "@@say It is **bold** @@hold pause", "@@ask-edit b.txt b cart"):
            box.send_keys(line, Keys.SHIFT, Keys.ENTER, Keys.NULL)
        window.until(lambda: box.size["height"] > one_row + 40, "the box grows")
        box.send_keys("@@say All done", Keys.ENTER)

        window.shows("[data-kind=agent] strong", "bold")
        window.until(lambda: window.find("#message").size["height"] == one_row, "the box shrinks")
        world.release("pause")
        window.press("Allow once")
        window.shows("#log", "All done")
        window.find("[data-conversation-state=idle]")

        window.press("Changes")
        window.shows("#changes .rows", "cart")
        window.find("#commit-summary").send_keys("Add a cart")
        window.press("Commit")
        window.shows("#task", "1 to push")
        window.press("Push")
        window.shows("#task", "Pushed")
        branch = window.find("#task .branch-name b").get_property("textContent")
        assert git(project.bare, "show", f"{branch}:b.txt").strip() == "cart"
        assert driver.execute_script("return faults") == []

        driver.refresh()
        window.shows("[data-kind=agent] strong", "bold")
        window.press("Phone and push notifications")
        window.until(lambda: window.find("#push-status").text, "the dialog says whether push is on")
        assert driver.execute_script(_START_WORKER) == f"{world.server.origin}/"
