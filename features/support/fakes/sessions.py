"""The half of every fake that starts, opens a session and replays it. One session is open at a time."""

import asyncio
import os
import sys
from datetime import UTC, datetime
from uuid import uuid4

from features.support.fakes.connection import Connection, die
from features.support.fakes.folder import FakeFolder
from features.support.fakes.script import title_of
from features.support.fakes.tool import Tool

POLL_SECONDS = 0.005


async def until(condition):
    while not condition():  # noqa: ASYNC110 (some conditions are files)
        await asyncio.sleep(POLL_SECONDS)


class SessionKeeper:
    recording = None
    marks_messages = True

    def __init__(self):
        self.folder = FakeFolder(os.environ["FAKE_DIR"])
        self.connection = Connection(self.folder)
        self.session = None
        self.handlers = {
            "initialize": self.initialize,
            "session/new": self.new,
            "session/load": self.load,
            "session/resume": self.resume,
            "session/list": self.list_sessions,
            "session/set_config_option": self.set_option,
        }

    @classmethod
    def main(cls):
        fake = cls()
        launch = {"argv": sys.argv[1:], "environment": dict(os.environ), "cwd": os.path.realpath(".")}
        fake.folder.log("launches", **launch, pid=os.getpid())
        if fake.folder.has("crash-at-start"):
            die("fake agent: cannot start", 1)
        asyncio.run(fake.connection.serve(fake.handlers))

    async def initialize(self, request_id, params):
        self.answer(request_id, self.recording.greeting)

    async def new(self, request_id, params):
        await self._start()
        self.require_login_to_open()
        chosen = dict(self.recording.defaults) if self.recording else {}
        self.session = {"id": self.new_session_id(), "cwd": params["cwd"], "chosen": chosen, "history": []}
        self.folder.save(self.session)
        self.opened(request_id, is_new=True)

    async def resume(self, request_id, params):
        await self._start()
        self.session = self.stored_session(params["sessionId"])
        self.opened(request_id, is_new=False)

    async def load(self, request_id, params):
        await self._start()
        self.session = self.stored_session(params["sessionId"])
        for entry in self.session["history"]:
            if "tool" in entry:
                self.replay_tool(Tool(**entry["tool"]))
            else:
                self.replay_message(**entry)
        self.opened(request_id, is_new=False)

    async def list_sessions(self, request_id, params):
        listed = []
        for file in self.folder.path.glob("sessions/*.json"):
            session = self.folder.session(file.stem)
            if session["history"] and params.get("cwd", session["cwd"]) == session["cwd"]:
                changed = datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat()
                title = title_of(session["history"][0]["text"])
                listed.append(
                    {"sessionId": session["id"], "cwd": session["cwd"], "title": title, "updatedAt": changed}
                )
        self.answer(
            request_id, {"sessions": sorted(listed, key=lambda item: item["updatedAt"], reverse=True)}
        )

    async def set_option(self, request_id, params):
        self.require_open(params)
        option_id, value = params["configId"], params["value"]
        if not self.recording.accepts(self.chosen, option_id, value):
            raise self.bad_option(option_id, value)
        self.chosen[option_id] = value
        self.option_changed(option_id)
        self.answer(request_id, {"configOptions": self.options})

    @property
    def chosen(self):
        return self.session["chosen"]

    @property
    def options(self):
        return self.recording.options(self.chosen)

    def new_session_id(self):
        return str(uuid4())

    def stored_session(self, session_id):
        if session := self.folder.session(session_id):
            return session
        raise self.unknown_session(session_id)

    def require_open(self, params):
        if not self.session or self.session["id"] != params["sessionId"]:
            raise self.unopened_session(params["sessionId"])

    def require_login_to_open(self):
        """Most agents open a session without credentials, and refuse its prompts."""

    def unopened_session(self, session_id):
        return self.unknown_session(session_id)

    def remember(self, **entry):
        self.session["history"].append(entry)
        self.folder.save(self.session)

    def replay_message(self, kind, text, message_id):
        self.chunk(kind, text, message_id)

    def answer(self, request_id, result):
        self.connection.send(id=request_id, result=result)

    def update(self, kind, /, **fields):
        params = {"sessionId": self.session["id"], "update": {"sessionUpdate": kind, **fields}}
        self.connection.send(method="session/update", params=params)

    def chunk(self, kind, text, message_id=None):
        mark = {"messageId": message_id} if self.marks_messages else {}
        self.update(f"{kind}_chunk", content={"type": "text", "text": text}, **mark)

    def list_commands(self):
        self.update("available_commands_update", availableCommands=self.recording.commands)

    async def _start(self):
        await until(lambda: not self.folder.has("hold-start"))
