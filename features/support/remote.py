"""Drives a running Tripod over HTTP, where a browser would add only time."""

import json
import re
from urllib.parse import unquote
from uuid import uuid4

import httpx

from features.support.waiting import PATIENCE_SECONDS, eventually_equal


class Remote:
    def __init__(self, world, agent="", address=""):
        self._world = world
        self.address = address or self.post("/conversations", agent=agent).headers["HX-Redirect"]

    def request(self, method, path, status=None, **options):
        server = self._world.server
        headers = {"Authorization": f"Bearer {server.token}"}
        with httpx.Client(headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, verify=False) as client:
            response = client.request(method, server.origin + path, **options)
        assert response.status_code == status if status else response.is_success, response.text
        return response

    def post(self, path, **form):
        return self.request("POST", path, data=form)

    def act(self, action, /, **form):
        return self.post(f"{self.address}/{action}", **form)

    def send(self, text, id=None):
        self.act("messages", id=id or uuid4().hex, text=text)

    def export(self):
        return json.loads(self.request("GET", f"{self.address}/export.json").text)

    def entries(self, kind):
        return [entry for entry in self.export()["entries"] if entry["kind"] == kind]

    def until(self, state):
        eventually_equal(lambda: self.export()["conversation"]["state"], state)

    def turn(self, text):
        self.send(text)
        self.until("idle")

    def question(self):
        """The one that is open."""
        self.until("waiting")
        (question,) = (
            entry
            for entry in self.export()["entries"]
            for entry in (entry, *entry["children"])
            if entry["kind"] == "question" and entry["open"]
        )
        return question

    def choose(self, kind):
        question = self.question()
        choice = next(choice["id"] for choice in question["choices"] if choice["kind"] == kind)
        self.act(f"entries/{question['id']}/answer", choice=choice)
        return question

    def notices(self):
        # The real pi says this only when the machine is slow.
        texts = (notice["text"] for notice in self.entries("notice"))
        return [text for text in texts if not text.startswith("MCP servers are still connecting")]

    def undo_plan(self, **scope):
        """By file: the field that would choose it, and whether it is chosen already."""
        page = self.request("GET", f"{self.address}/undo", params=scope).text
        boxes = re.findall(r'type="checkbox" name="(file:[^"]*)" value="([^"]*)"( checked)?', page)
        return {unquote(name[5:]): ({name: value}, bool(checked)) for name, value, checked in boxes}

    def undo(self, **scope):
        chosen = [field for field, checked in self.undo_plan(**scope).values() if checked]
        self.act("undo", **scope, **{name: value for field in chosen for name, value in field.items()})
