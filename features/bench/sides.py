"""The two pages that are compared. Both use the same opencode, home and model."""

import base64
import json
import socket
import subprocess
from contextlib import contextmanager

import httpx

from features.bench.stores import shelve, turn_texts
from features.support.remote import Remote

LONG_TURNS = 500
LIVE = "() => document.body?.dataset.connection === 'live' && document.getElementById('message')"


class Tripod:
    box, answer = "#message", "[data-kind=agent]"
    # The model's name is painted, and the page's script is following the server.
    usable = "() => document.body?.dataset.connection === 'live' && probe.holds('#header', 'Large')"

    def __init__(self, world):
        self._world = world
        shelve(world, [("long", map(turn_texts, range(LONG_TURNS)))], "opencode")
        with self.serving():
            Remote(world, "opencode").turn("Go")

    @contextmanager
    def serving(self):
        """Gives the process and the address to open."""
        server = self._world.start()
        try:
            yield server.process, server.address
        finally:
            server.stop()

    def new_chat(self, page):
        with page.expect_navigation():
            page.get_by_role("button", name="New chat").click()
        page.wait_for_selector("[data-conversation-state=idle]")

    @property
    def long_conversation(self):
        return f"{self._world.server.origin}/c/long"


class Peer:
    box, answer = "[data-component=prompt-input][contenteditable=true]", "[data-component=text-part]"
    usable = f"() => document.querySelector('{box}') && probe.holds('body', 'Large')"

    def __init__(self, world):
        self._world = world
        self.program = f"{world.environment['TRIPOD_AGENT_PATH']}/opencode"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        folder = base64.urlsafe_b64encode(bytes(world.project)).decode().rstrip("=")
        self._address = f"http://127.0.0.1:{self._port}/{folder}/session"
        self.long_conversation = f"{self._address}/{self._import_long_conversation()}"

    @contextmanager
    def serving(self):
        command = [self.program, "serve", "--port", str(self._port)]
        with subprocess.Popen(
            command, cwd=self._world.project, env=self._world.environment, stdout=subprocess.PIPE
        ) as server:
            try:
                next(line for line in server.stdout if b"listening" in line)
                yield server, self._address
            finally:
                server.terminate()

    def new_chat(self, page):
        """Its address opens on one."""

    def _import_long_conversation(self):
        """One real turn, repeated."""
        with (
            self.serving(),
            httpx.Client(base_url=f"http://127.0.0.1:{self._port}", timeout=120, trust_env=False) as http,
        ):
            session = http.post("/session", json={}).json()
            http.post(f"/session/{session['id']}/message", json={"parts": [{"type": "text", "text": "Go"}]})
            turn = http.get(f"/session/{session['id']}/message").json()
        id, messages = session["id"][:-4] + "long", []
        for number in range(LONG_TURNS):
            for index, (message, text) in enumerate(zip(turn, turn_texts(number), strict=True)):
                place = {"sessionID": id, "messageID": f"msg_{number:06}{index}"}
                times = {
                    name: time - 1000 * (LONG_TURNS - number)
                    for name, time in message["info"]["time"].items()
                }
                info = message["info"] | {"id": place["messageID"], "sessionID": id, "time": times}
                info |= {"parentID": f"msg_{number:06}0"} if index else {}
                parts = [
                    part
                    | place
                    | {"id": f"prt_{number:06}{index}{order}"}
                    | ({"text": text} if "text" in part else {})
                    for order, part in enumerate(message["parts"])
                ]
                messages.append({"info": info, "parts": parts})
        (file := self._world.root / "long.json").write_text(
            json.dumps({"info": session | {"id": id}, "messages": messages})
        )
        subprocess.run(
            [self.program, "import", file],
            cwd=self._world.project,
            env=self._world.environment,
            check=True,
            capture_output=True,
        )
        return id
