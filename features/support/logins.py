"""Logging in, over HTTP and in the page."""

import json
import re
import sys

from playwright.sync_api import expect

from features.support.fakes import ROOT
from features.support.remote import Remote
from features.support.waiting import eventually_equal


def add_locked(world, id="locked", more=""):
    """Gives the fake's folder."""
    (folder := world.fakes / id).mkdir(parents=True)
    start = (
        f"import sys; sys.path.append({str(ROOT)!r}); from features.support.fakes.locked import main; main()"
    )
    command = json.dumps([sys.executable, "-I", "-S", "-c", start, "acp"])
    world.configure(f'[agents.{id}]\ncommand = {command}\nenv = {{ FAKE_DIR = "{folder}" }}\n{more}')
    return folder


class RemoteLogin:
    def __init__(self, world, **form):
        self._remote = Remote(world, address="/")
        self.address = (
            "/logins/" + re.search('data-attempt="(.*?)"', self._remote.post("/logins", **form).text)[1]
        )

    def answer(self, **form):
        return self._remote.post(self.address, **form).text

    def until(self, stage):
        eventually_equal(lambda: re.search('data-stage="(.*?)"', self.answer())[1], stage)
        return self.answer()

    def end(self):
        self._remote.post(f"{self.address}/end")


class LoginDialog:
    def __init__(self, page):
        self._page = page
        self.element = page.get_by_role("dialog")
        self.screen = page.frame_locator("#login-terminal").locator(".xterm-rows")

    def press(self, name):
        self.element.get_by_role("button", name=name, exact=True).click()

    def says(self, text):
        expect(self.element).to_contain_text(text)

    def enter(self, prompt, text):
        expect(self.screen).to_contain_text(prompt)
        self._page.keyboard.insert_text(text)
        self._page.keyboard.press("Enter")
