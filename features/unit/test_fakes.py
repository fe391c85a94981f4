import asyncio
import json
import re
import subprocess
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import takewhile

import pytest

from features.support.fakes import fake_program, install_fake
from features.support.fakes.folder import FakeFolder
from features.support.record_client import WireClient
from features.support.traces import TRACES, read_trace
from tripod.app.roster.roster import Roster
from tripod.legs import BUILT_IN
from tripod.legs.tools import ToolCall

pytestmark = pytest.mark.integration

LEGS = {leg.id: leg for leg in BUILT_IN[:3]}
RECORDED_PROJECT = "/home/user/project"
NOT_FAKED = ("todo", "background", "subagent", "question", "leave-plan-mode", "auto-mode-refusal", "off-path")
NOT_FAKED += ("retried", "usage-limit", "cost")
FAKED = [
    (path.parent.name, path.stem)
    for path in sorted(TRACES.glob("*/*.jsonl"))
    if path.stem not in NOT_FAKED and path.parent.name in LEGS
]


class Bench:
    def __init__(self, leg_id, folder, stack):
        self.environment = install_fake(leg_id, folder)
        self.program = fake_program(leg_id, folder)
        self.folder = FakeFolder(folder / leg_id)
        self.project = folder / "project"
        self.project.mkdir()
        (self.project / "notes.txt").write_text("one\ntwo\nthree\n")
        self.session_id = None
        self.clients = []
        self._stack = stack

    def switch(self, name):
        (self.folder.path / name).touch()

    def start(self, *arguments):
        self.client = WireClient([self.program, *arguments], self.environment, self.project, deadline=10)
        self.clients.append(self._stack.enter_context(closing(self.client)))

    def send_open(self, method="session/new"):
        self.start()
        self.client.ask("initialize", {"protocolVersion": 1})
        return self.client.send(method, {"cwd": str(self.project), "sessionId": self.session_id})

    def open(self):
        request = self.send_open()
        self.session_id = self.client.answer_to(request)["result"]["sessionId"]

    def prompt(self, text):
        params = {"sessionId": self.session_id, "prompt": [{"type": "text", "text": text}]}
        return self.client.send("session/prompt", params)

    def turn(self, text):
        return self.client.answer_to(self.prompt(text))

    def cancel(self):
        self.client.notify("session/cancel", {"sessionId": self.session_id})

    def catch_up(self):
        sent = sum(line["from"] == "client" for client in self.clients for line in client.trace)
        wait_for(lambda: len(self.folder.logged("frames")) == sent)

    def said(self):
        updates = map(update_of, self.client.heard())
        return [
            each["content"]["text"] for each in updates if each.get("sessionUpdate") == "agent_message_chunk"
        ]


@pytest.fixture
def bench(tmp_path):
    with ExitStack() as stack:
        yield lambda leg_id: Bench(leg_id, tmp_path, stack)


def wait_for(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def update_of(frame):
    return frame.get("params", {}).get("update", {})


def kind_of(frame):
    """None for the frames whose place in a real stream is a race: a title, and a repeated `in_progress`."""
    update = update_of(frame)
    kind = update.get("sessionUpdate", "")
    if kind.endswith("_chunk"):
        return kind, update["content"]["text"], "messageId" in update
    if kind == "session_info_update":
        return None if "title" in update else (kind, update["_meta"])
    if kind.startswith("tool_call"):
        return None if update.get("status") == "in_progress" else (kind, update.get("status"))
    if kind:
        return kind, "cost" in update
    if "method" in frame:
        return frame["method"], frame["params"].get("options")
    if "error" in frame:
        return frame["id"], frame["error"]["code"], frame["error"]["message"]
    result = frame["result"]
    # What a session opens with depends on the settings that it was recorded under.
    options = None if "sessionId" in result else result.get("configOptions")
    return frame["id"], result.get("stopReason"), result.get("outcome"), options


def kinds(lines):
    return [kind for line in lines if line["from"] == "agent" and (kind := kind_of(line["frame"]))]


def tool_calls(leg, lines):
    """As the leg reads them, in the first process: a later one only replays them."""
    calls = {}
    for line in takewhile(lambda line: line["frame"].get("method") != "initialize", lines[1:]):
        update = update_of(line["frame"]) or line["frame"].get("params", {}).get("toolCall", {})
        if call_id := update.get("toolCallId"):
            calls[call_id] = leg.read_tool(calls.get(call_id, ToolCall()), update)
    return [replace(call, arguments=json.loads(call.arguments or "{}")) for call in calls.values()]


def replay(fake, name, trace):
    """Sends each client frame once the fake has said as much as the real agent had by then."""

    def spoken():
        return [line for client in fake.clients for line in list(client.trace)]

    def catch_up_with(lines):
        wait_for(lambda: len(kinds(spoken())) >= len(kinds(lines)))

    opened = next(
        (line["frame"]["result"] for line in trace if "sessionId" in line["frame"].get("result", {})), {}
    )
    for place, line in enumerate(trace):
        if line["from"] == "agent":
            continue
        catch_up_with(trace[:place])
        text = json.dumps(line["frame"]).replace(RECORDED_PROJECT, str(fake.project))
        if line["frame"].get("method") == "initialize":
            fake.start()
        elif opened and opened["sessionId"] in text:
            answers = (frame.get("result", {}) for frame in fake.clients[0].heard())
            text = text.replace(
                opened["sessionId"], next(a["sessionId"] for a in answers if "sessionId" in a)
            )
        if "permission" in name:
            text = re.sub("@@edit", "@@ask-edit", re.sub("@@run", "@@ask", text))
        fake.client.write(json.loads(text))
    fake.catch_up()
    fake.switch("release-go")
    (fake.project / "go").touch()
    catch_up_with(trace)
    fake.client.close()
    return json.loads(json.dumps(spoken()).replace(str(fake.project), RECORDED_PROJECT))


def test_every_leg_has_traces_to_compare_with():
    assert {leg_id for leg_id, _ in FAKED} == set(LEGS)


@pytest.mark.parametrize(("leg_id", "name"), FAKED)
def test_a_fake_answers_as_its_agent_was_recorded_answering(bench, leg_id, name):
    fake, recorded = bench(leg_id), read_trace(leg_id, name)
    if name == "no-login":
        fake.switch("no-login")
    faked = replay(fake, name, recorded)
    assert kinds(faked) == kinds(recorded)
    assert tool_calls(LEGS[leg_id], faked) == tool_calls(LEGS[leg_id], recorded)


def test_the_roster_finds_fakes_that_share_a_folder(tmp_path):
    environment = {}
    for leg_id in LEGS:
        environment |= install_fake(leg_id, tmp_path)

    async def find():
        roster = Roster(BUILT_IN, tmp_path / "cache", environment, lambda: None)
        return {leg_id: (await roster.settled(leg_id)).programs for leg_id in LEGS}

    for leg_id, programs in asyncio.run(find()).items():
        command = [*(programs.adapter or programs.agent_command), "acp"]
        subprocess.run(command, env=environment | {"MARK": "seen"}, cwd=tmp_path, input=b"", check=True)
        [launch] = FakeFolder(tmp_path / leg_id).logged("launches")
        assert (launch["argv"], launch["environment"]["MARK"], launch["cwd"]) == (
            command,
            "seen",
            str(tmp_path),
        )
