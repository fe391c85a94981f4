"""Drives a ConversationState with no process and no server, and keeps what it would have stored and sent."""

import asyncio
from pathlib import Path

from features.support.traces import read_trace
from tripod.app.agent.jsonrpc import Answer, Request
from tripod.app.agent.launch import Launcher
from tripod.app.agent.login import Login
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.core.transcript import Transcript
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.services import AgentServices
from tripod.app.settings.settings import Settings
from tripod.app.store.rows import Changes, Summary
from tripod.legs import BUILT_IN
from tripod.legs.plain import plain_leg

LEGS = {leg.id: leg for leg in (*BUILT_IN, plain_leg("plain", "Plain", ["plain"], {}))}
STEERS = {"_meta": {"steering": {"supported": True}}}
MESSAGES = ("session/prompt", "_session/steering")


def _spawn(work):
    """The test takes the writer's place."""
    return work.close() if work.__qualname__ == "Writer._run" else asyncio.create_task(work)


class Core:
    def __init__(self, leg_id, project="/home/user/project"):
        self.time = 1000.0
        summary = Summary("c", str(project), leg_id, leg_id, leg_id, "", "asleep", False, False, 0)
        self.machine = ConversationState(LEGS[leg_id], summary, Status(), Transcript(lambda: self.time))
        self.stored = Changes()
        self._sent = []
        launcher = Launcher(Path(project), {"HOME": f"{project}/home"})
        self.conversation = Conversation(
            self.machine, None, AgentServices(None, launcher, Settings(), Path(project)), _spawn
        )

    def dispatch(self):
        self.conversation._writer.soon()

    def open(self, answer=None, handshake=None):
        if handshake is None:
            handshake = {} if self.machine.leg.id == "plain" else STEERS
        self.machine.starting()
        self.machine.opened("session", answer or {})
        self.machine.ready(handshake, Login("agent login"))
        return self

    def send(self, text):
        """Gives the request that carries it, if one left."""
        before = len(self.sent)
        self.machine.accept(f"message-{self.machine.transcript.last_position}", Message(text))
        return next(iter(self.sent[before:]), None)

    def update(self, kind, /, **fields):
        self.machine.notified("session/update", {"update": {"sessionUpdate": kind, **fields}})
        self.dispatch()

    def say(self, *chunks, **fields):
        for text in chunks:
            self.update("agent_message_chunk", content={"type": "text", "text": text}, **fields)

    def answer(self, request, **result):
        request.on_answer(Answer(result or {"stopReason": "end_turn"}))
        self.dispatch()

    def wait(self, seconds):
        self.time += seconds
        self.machine.tick()

    @property
    def sent(self):
        self.dispatch()
        self._sent += self.machine.drain_outgoing()
        return self._sent

    def rows(self, *kinds):
        self.dispatch()
        self.machine.release_held()
        self.dispatch()
        self.stored.absorb(self.machine.drain_changes())
        rows = sorted(self.stored.entries.values(), key=lambda row: row.position)
        return [row for row in rows if not row.removed and (not kinds or row.kind in kinds)]

    def bodies(self, *kinds):
        return list(map(read_body, self.rows(*kinds)))

    def texts(self, *kinds):
        return [body.text for body in self.bodies(*kinds)]

    def deliveries(self):
        return [body.delivery for body in self.bodies("user")]


def replay(leg_id, name, time=None):
    """Does what the recorded client did, and takes what the recorded agent said.

    With a `time`, that is the clock's, and the session keeps its recorded id.
    """
    core = Core(leg_id)
    core.time, session_id = time or core.time, "session"
    machine, asked, requests, handshake = core.machine, {}, {}, {}
    for line in read_trace(leg_id, name):
        frame = line["frame"]
        method, id, params = frame.get("method"), frame.get("id"), frame.get("params")
        if line["from"] == "client":
            if method:
                asked[id] = method
            if method == "initialize":
                machine.ended()
                machine.starting()
            elif method == "session/load":
                machine.updates.loading()
            elif method in MESSAGES:
                requests[id] = core.send(params["prompt"][0]["text"])
                assert isinstance(requests[id], Request)
                assert requests[id].method == method
            elif method == "session/cancel":
                machine.stop()
            elif choice := frame.get("result", {}).get("outcome", {}).get("optionId"):
                machine.answer(core.rows("question")[-1].id, {"choice": choice})
        elif method:
            machine.notified(method, params) if id is None else machine.asked(id, method, params)
        elif asked[id] == "initialize":
            handshake = frame["result"]
        elif asked[id] in MESSAGES:
            requests[id].on_answer(Answer(frame.get("result", {}), frame.get("error")))
        elif asked[id] in ("session/new", "session/load", "session/resume") and "result" in frame:
            session_id = (time and frame["result"].get("sessionId")) or session_id
            machine.opened(session_id, frame["result"])
            machine.ready(handshake, Login("agent login"))
    return core
