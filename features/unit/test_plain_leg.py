"""What the plain leg makes of the things that an agent advertises."""

import asyncio
import time
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from features.support.core import LEGS, STEERS, Core
from features.support.shelf import Shelf
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.status import Carried, Status
from tripod.app.conversation.runtime.prompt_files import with_files
from tripod.app.history import session_deletion
from tripod.app.history.session_import import StoredSessions
from tripod.app.history.session_reader import SessionReadError
from tripod.app.store.purging import GRACE_HOURS, purge
from tripod.app.store.rows import Changes, SessionRow
from tripod.app.store.store import Store
from tripod.app.web.render.templates import render
from tripod.app.workspace.attachments import TEXT, Attachment
from tripod.legs.plain import plain_leg
from tripod.legs.tools import ToolCall

EMBEDS = {"agentCapabilities": {"promptCapabilities": {"embeddedContext": True}}}


def test_it_steers_only_an_agent_that_offers_that():
    for core, method in (
        (Core("plain").open(handshake=STEERS), "_session/steering"),
        (Core("plain").open(handshake={}), None),
    ):
        core.send("First")
        assert getattr(core.send("Second"), "method", None) == method


@pytest.mark.parametrize(
    ("outcome", "stops", "delivery"),
    [("injected", False, "delivered"), ("injected", True, "uncertain"), ("failed", False, "uncertain")],
)
def test_steering_counts_as_delivered_only_on_evidence(outcome, stops, delivery):
    core = Core("plain").open(handshake=STEERS)
    prompt = core.send("First")
    core.update("tool_call", toolCallId="t", status="in_progress")
    core.answer(core.send("Second"), outcome=outcome)
    if stops:
        core.machine.stop()
    core.answer(prompt, stopReason="cancelled" if stops else "end_turn")
    assert core.deliveries()[1].value == delivery


def read(*updates):
    call = ToolCall(kind="execute")
    for update in updates:
        call = LEGS["plain"].read_tool(call, update)
    return call


def content(text):
    return {"content": [{"type": "content", "content": {"type": "text", "text": text}}]}


@pytest.mark.parametrize("key", ["terminal_output", "terminal_output_delta"])
def test_output_comes_in_pieces_under_meta(key):
    one, two = ({"_meta": {key: {"data": text}}} for text in ("one\n", "two\n"))
    call = read(one, two, {"_meta": {"terminal_exit": {"exit_code": 3}}}, {"status": "failed"})
    assert (call.output, call.exit_code) == ("one\ntwo\n", 3)
    assert read(one, two | content("one\ntwo\n")).output == "one\ntwo\n"


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ({"exit_code": 0}, 0),
        ({"exitCode": 3}, 3),
        ({"contents": [{"type": "shell_exit", "exitCode": 3}]}, 3),
        ({"exitCode": "3", "contents": 7}, None),
        ("3", None),
    ],
)
def test_an_exit_code_can_be_in_the_raw_output(result, code):
    assert read({"rawOutput": result}).exit_code == code


@pytest.mark.parametrize(("old", "line"), [("two", None), ("one\ntwo\n", 1)])
def test_a_diff_of_only_the_replaced_string_has_no_line_numbers(old, line):
    diff = {"type": "diff", "path": "/a.txt", "oldText": old, "newText": "2"}
    (change,) = read({"rawInput": {"old_str": "two"}}, {"content": [diff]}).changes
    assert change.old_line == line


def test_a_compaction_is_a_row_with_its_summary():
    core = Core("plain").open()
    core.update("available_commands_update", availableCommands=[{"name": "compress", "description": ""}])
    assert core.machine.status.compact_command == "/compress"
    core.send("Go")
    core.update("compaction_update", compactionId="c", status="in_progress")
    core.update("compaction_summary_chunk", compactionId="c", content={"type": "text", "text": "So far"})
    core.update("compaction_update", compactionId="c", status="completed")
    assert [body.summary for body in core.bodies("compaction")] == ["So far"]


@pytest.mark.parametrize(
    ("folder", "handshake", "size", "sent", "warns"),
    [
        (
            "/srv",
            EMBEDS,
            9,
            "'uri': 'attachment:///a%20b.txt', 'mimeType': 'text/plain', 'text': 'pear\ufffd'",
            False,
        ),
        ("/srv", EMBEDS, 10**6, "cannot be read from here", True),
        ("/srv", {}, 9, "cannot be read from here", True),
        (None, EMBEDS, 9, "'resource': {'uri': 'file:///", False),
        (None, EMBEDS, 10**6, "Attached file: /", False),
        (None, {}, 9, "resource_link", False),
    ],
)
def test_text_is_embedded_where_the_agent_takes_it(tmp_path, folder, handshake, size, sent, warns):
    (file := tmp_path / "a b.txt").write_bytes(b"pear\xff")
    core = Core("plain")
    core.machine.use_leg(plain_leg("far", "Far", ["far"], {}, folder))
    core.open(handshake=handshake).machine.accept(
        "m", Message("Read", attachments=(Attachment(str(file), size, TEXT),))
    )
    assert sent in str(asyncio.run(with_files(core.sent[-1])).params["prompt"])
    assert core.texts("notice") == ["Far works on another machine, and was not given a b.txt."] * warns


class Agent:
    """Takes the place of a `SessionReader`."""

    def __init__(self, times):
        self.handshake = {"agentCapabilities": {"sessionCapabilities": {"delete": {}, "list": {}}}}
        self.times = times

    async def ask(self, method, params, seconds):
        assert method == "session/delete"
        if params["sessionId"] == "refused":
            raise SessionReadError("No.")
        del self.times[params["sessionId"]]

    async def pages(self, project):
        yield [
            {"sessionId": id, "updatedAt": datetime.fromtimestamp(when, UTC).isoformat()}
            for id, when in self.times.items()
        ]


def set_status(shelf, summary, status):
    with shelf.database:
        shelf.database.execute(
            "UPDATE conversations SET details = ? WHERE id = ?", (status.to_json(), summary.id)
        )


def test_a_session_is_deleted_only_if_asked_and_once_nothing_needs_it(tmp_path, monkeypatch):
    long_ago = time.time() - (GRACE_HOURS + 1) * 3600
    names = ("wanted", "unasked", "restorable", "forked", "continued", "refused")
    agent = Agent(dict.fromkeys(names, long_ago) | {"continued": time.time()})

    @asynccontextmanager
    async def running_reader(*_):
        yield agent

    monkeypatch.setattr(session_deletion, "running_reader", running_reader)
    conversations = SimpleNamespace(leg_for=lambda summary: LEGS["plain"])
    with closing(Shelf(tmp_path / "store.db")) as shelf, closing(Store(tmp_path / "store.db")) as store:
        for id in names:
            summary = shelf.add(f"c-{id}", deleted=long_ago + 7200 * (id == "restorable"))
            shelf.save(summary, Changes(sessions={id: SessionRow("plain", id, summary.id)}))
            set_status(shelf, summary, Status(session_id=id, deletes_session=id != "unasked"))
        set_status(shelf, shelf.add("fork"), Status(carried=Carried("", fork_of="forked")))
        stored = StoredSessions(store, SimpleNamespace(home=tmp_path), conversations)
        asyncio.run(purge(store, tmp_path, stored.delete_own_copies))
        shown = render(
            "regions/stored.html", reports=[], progress=None, failed_deletions=stored.failed_deletions
        )
        assert (shown.count("was not deleted."), "was not deleted. No." in shown) == (2, True)
        assert set(names) - set(agent.times) == {"wanted"}
        assert [id for id in names if not shelf.db.session("plain", id)] == ["continued", "refused"]
