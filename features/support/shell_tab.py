"""One of Tripod's terminals, as a page sees it through its WebSocket."""

import json
import re
import threading
from contextlib import suppress

import websocket

from features.support.tasks import text_of
from features.support.waiting import eventually

PROMPT = "ready> "
_ESCAPE = re.compile(r"\x1b(\[[0-9;?>=<]*[A-Za-z]|\][^\x07\x1b]*(\x07|\x1b\\))|\r")


def use_bash(world):
    world.environment |= {"SHELL": "/bin/bash", "LANG": "C.UTF-8"}
    (world.user_home / ".bashrc").write_text(f"PS1='{PROMPT}'\nunset HISTFILE PROMPT_COMMAND\n")


class ShellTab:
    def __init__(self, world, chat, action="new", *, id="", draws=True, **form):
        self.chat, self.draws = chat, draws
        self.id = id or chat.act(f"terminal/{action}", **form).text
        self.output, self.signals, self.bar, self.problems, self.close_code = b"", [], "", [], None
        self._socket = websocket.create_connection(
            f"ws://127.0.0.1:{world.server.port}{chat.address}/terminal/{self.id}/socket",
            header={"Authorization": f"Bearer {world.server.token}"},
            http_no_proxy=["127.0.0.1"],
        )
        self._reading = threading.Thread(target=self._read, daemon=True)
        self._reading.start()
        world.cleanup.callback(self.leave)

    @property
    def text(self):
        return _ESCAPE.sub("", self.output.decode(errors="replace"))

    def type(self, text):
        self._socket.send_binary(text.encode())

    def tell(self, **control):
        self._socket.send(json.dumps(control))

    def shows(self, pattern):
        def check():
            found = re.search(pattern, self.text, re.MULTILINE)
            assert found, self.text[-2000:]
            return found

        return eventually(check)

    def bar_shows(self, text):
        def check():
            assert text in text_of(self.bar)

        eventually(check)

    def run(self, command):
        """Gives what it printed."""
        self.shows(rf"{PROMPT}\Z")
        before = len(self.text)
        self.type(f"{command}\r")

        def printed():
            found = re.fullmatch(rf".*?\n(.*){PROMPT}", self.text[before:], re.DOTALL)
            assert found, self.text
            return found[1].strip()

        return eventually(printed)

    def close(self, **form):
        """Gives the question, if it asks one."""
        return self.chat.act(f"terminal/{self.id}/close", **form).text

    def leave(self):
        self._socket.abort()
        self._reading.join()
        self._socket.shutdown()

    def _read(self):
        with suppress(OSError, websocket.WebSocketException):
            while (message := self._socket.recv_data())[0] != websocket.ABNF.OPCODE_CLOSE:
                self._take(*message)
            self.close_code = int.from_bytes(message[1][:2])

    def _take(self, opcode, data):
        if opcode == websocket.ABNF.OPCODE_BINARY:
            self.output += data
            if self.draws:
                self.tell(drawn=len(data))
            return
        control = json.loads(data)
        self.bar = control.get("tabs", self.bar)
        self.problems += filter(None, [control.get("problem")])
        self.signals += filter(None, [control.get("signal")])
        if control.get("signal") == "reset":
            self.output = b""
