"""An agent in memory, which acts only when told to. It treats a mid-turn message as its leg's traces show."""

import asyncio
import json
from itertools import count

from tripod.legs.leg import MidTurn

HANDSHAKE = {
    "agentCapabilities": {"sessionCapabilities": {"resume": {}}},
    "_meta": {"steering": {"supported": True}},
}
OPTIONS = [{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]


class SimulatedAgent:
    """Stands in for an AgentProcess. `heard` gets each message at the moment that it reaches the model."""

    command, pid, protocol_error = ("simulated",), 0, ""
    command_pid, new_socket, inside = 0, None, None

    def __init__(self, leg, heard):
        self.stdout, self.alive = asyncio.StreamReader(), True
        self._leg, self._heard, self._ids = leg, heard, count()
        self._running, self._queued, self._steering, self._asking = [], [], [], set()
        self.inbox = []

    def write(self, data):
        self.inbox.append(json.loads(data))

    def read(self):
        while self.alive and self.inbox:
            frame = self.inbox.pop(0)
            self._take(frame.get("method"), frame.get("id"), frame.get("params", {}))

    def speak(self, text):
        if self._running and not self._asking:
            if self._steering:
                self._heard += self._steering
                self._steering = []
                self._update("usage_update", used=1, size=9, cost={"amount": 1})
            self._say(text)

    def ask(self):
        if self._running:
            self._asking.add(id := f"call-{next(self._ids)}")
            self._update("tool_call", toolCallId=id, title="ls", kind="execute")
            params = {"toolCall": {"toolCallId": id}, "options": OPTIONS}
            self._send(id=id, method="session/request_permission", params=params)

    def finish(self):
        if self._running and not self._asking:
            self.speak("Done.")
            self._answer(self._running, "end_turn")
            if self._queued:
                self._start(*self._queued.pop(0))

    def die(self):
        self.alive = False
        self.stdout.feed_eof()

    def _take(self, method, id, params):
        text = params.get("prompt", [{}])[-1].get("text")
        if method is None:
            self._asking.discard(id)
            self._update("tool_call_update", toolCallId=id, status="completed")
        elif method == "session/cancel":
            self._answer([id for id, _ in self._queued], "cancelled")
            self._answer(self._running, "cancelled")
            self._queued, self._steering, self._asking = [], [], set()
        elif method == "_session/steering":
            self._steering += [text] if self._running else []
            self._send(id=id, result={"outcome": "injected" if self._running else "promptRequired"})
        elif method != "session/prompt":
            self._send(id=id, result=HANDSHAKE if method == "initialize" else {"sessionId": "session"})
        elif self._running and self._leg.mid_turn is MidTurn.QUEUES:
            self._queued.append((id, text))
            self._say(f"Queued message (position {len(self._queued)}).")
        else:
            assert not self._running or self._leg.mid_turn is MidTurn.JOINS
            self._start(id, text)

    def _start(self, id, text):
        self._running.append(id)
        self._heard.append(text)

    def _answer(self, ids, reason):
        while ids:
            self._send(id=ids.pop(0), result={"stopReason": reason})

    def _say(self, text):
        self._update("agent_message_chunk", content={"type": "text", "text": text})

    def _update(self, name, **fields):
        self._send(method="session/update", params={"update": {"sessionUpdate": name, **fields}})

    def _send(self, **frame):
        if self.alive:
            self.stdout.feed_data(json.dumps(frame).encode() + b"\n")

    async def close(self):
        self.die()

    async def background_tasks(self):
        return []

    async def wait_for_exit(self):
        pass

    def ending(self):
        return "died"

    def last_output(self):
        return ""
