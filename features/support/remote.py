"""Drives a running Tripod over HTTP, where a browser would add only time."""

import json
from uuid import uuid4

import httpx

from features.support.waiting import PATIENCE_SECONDS, eventually_equal


class Remote:
    def __init__(self, world, agent):
        self._world = world
        self.address = self.post("/conversations", agent=agent).headers["HX-Redirect"]

    def request(self, method, path, **options):
        server = self._world.server
        headers = {"Authorization": f"Bearer {server.token}"}
        with httpx.Client(headers=headers, timeout=PATIENCE_SECONDS, trust_env=False, verify=False) as client:
            response = client.request(method, server.origin + path, **options)
        assert response.is_success, response.text
        return response

    def post(self, path, **form):
        return self.request("POST", path, data=form)

    def act(self, action, **form):
        return self.post(f"{self.address}/{action}", **form)

    def send(self, text, id=None):
        self.act("messages", id=id or uuid4().hex, text=text)

    def export(self):
        return json.loads(self.request("GET", f"{self.address}/export.json").text)

    def entries(self, kind):
        return [entry for entry in self.export()["entries"] if entry["kind"] == kind]

    def until(self, state):
        eventually_equal(lambda: self.export()["conversation"]["state"], state)
