"""Whatever an agent does, its conversation says so and stays usable, and another is undisturbed."""

import asyncio
import json
import os
import stat
import sys
from contextlib import asynccontextmanager
from uuid import uuid4

import pytest

from features.support import rogue
from features.support.waiting import PATIENCE_SECONDS
from tripod.app.agent import framing, process_tree
from tripod.app.agent.jsonrpc import Notification
from tripod.app.agent.launch import Launcher
from tripod.app.agent.log import ROTATE_AT
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.errors import LONGEST_MESSAGE, Refusal
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.runtime import session_setup, supervisor
from tripod.app.conversation.services import AgentServices
from tripod.app.roster.roster import Roster
from tripod.app.settings.settings import Settings
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.web.render.templates import EntryRenderer
from tripod.legs.plain import plain_leg

pytestmark = pytest.mark.integration

TOKEN, KEY = "tripods-own-token", "sk-users-own-key"


class Chat:
    def __init__(self, home, store, conversation):
        self.home, self.store, self.conversation = home, store, conversation

    async def until(self, *states):
        async with asyncio.timeout(PATIENCE_SECONDS):
            with self.store.notifier.listening("everyone") as notified:
                while self.conversation.state not in states:
                    await notified.wait()
                    notified.clear()
        await self.conversation.save()

    async def ask(self, text):
        await self.conversation.send(uuid4().hex, Message(text))
        await self.until("idle", "failed")

    async def rows(self):
        return await self.store.read(lambda db: db.newest_entries(self.conversation.id, 99))

    async def bodies(self, kind):
        return [read_body(row) for row in await self.rows() if row.kind == kind]

    def order(self, orders):
        (self.home / "orders").write_text(json.dumps(orders))

    async def check_usable(self):
        await self.ask("hello")
        assert (await self.bodies("agent"))[-1].text == "fine"


@asynccontextmanager
async def chatting(home):
    """Gives a chat with the rogue, beside a bystander. Both must work afterwards, and leave no process."""
    legs = [
        plain_leg(id, "Rogue", [sys.executable, "-IS", rogue.__file__, str(home / id)], {})
        for id in ("orders", "calm")
    ]
    (home / "token").write_text(TOKEN)
    mark = uuid4().hex
    environment = {
        "PATH": os.environ["PATH"],
        "TRIPOD_HOME": str(home),
        "API_KEY": KEY,
        process_tree.mark_variable(mark): "1",
    }
    store, roster = Store(home / "store.db"), Roster(legs, home, environment, lambda: None)
    conversations = Conversations(
        store, AgentServices(roster, Launcher(home / "running", environment, TOKEN), Settings(), home)
    )
    chat, bystander = (Chat(home, store, conversations.draft(leg, home)) for leg in legs)
    try:
        await bystander.check_usable()
        yield chat
        chat.order({})
        await chat.check_usable()
        await bystander.check_usable()
        assert not await bystander.bodies("notice")
        assert "could not draw" not in EntryRenderer(chat.conversation.summary).nested(await chat.rows(), [])
    finally:
        await conversations.close()
        store.close()
    assert not process_tree.members(mark)


@pytest.fixture
def play(tmp_path):
    def play(scene):
        async def run():
            async with chatting(tmp_path) as chat:
                await scene(chat)

        asyncio.run(run())

    return play


@pytest.mark.parametrize(
    ("trick", "heard"),
    [
        ("noise", "heard"),
        ("unknown", "heard"),
        ("odd text", "a\ufffd\0\u2028b\ufffd"),
        ("flood", "w " * 10_000),
        ("big text", "word " * (rogue.BIG // 5)),
    ],
    ids=lambda value: value[:8].encode("ascii", "ignore").decode().replace("\0", ""),
)
def test_no_word_is_lost(play, trick, heard):
    async def scene(chat):
        await chat.ask(trick)
        assert [answer.text == heard for answer in await chat.bodies("agent")] == [True]

    play(scene)


def test_what_is_unknown_is_named(play):
    async def scene(chat):
        await chat.ask("unknown")
        said = " ".join(notice.text for notice in await chat.bodies("notice"))
        assert ("hologram" in said, "teatime" in said, len(await chat.bodies("tool"))) == (True, True, 1)

    play(scene)


def test_a_huge_output_is_kept_whole(play):
    async def scene(chat):
        await chat.ask("big output")
        row = (await chat.rows())[-1]
        assert len(await chat.store.read(lambda db: db.bulk(chat.conversation.id, row.id))) == rogue.BIG

    play(scene)


def test_a_line_past_the_limit_ends_the_agent(play, monkeypatch):
    monkeypatch.setattr(framing, "LARGEST_FRAME_MEGABYTES", 4)

    async def scene(chat):
        await chat.ask("endless line")
        assert (await chat.bodies("notice"))[-1].text == "Rogue sent a line of over 4 MB, and was ended."

    play(scene)


@pytest.mark.parametrize("stage", ["initialize", "session/new", "session/load", "session/prompt"])
@pytest.mark.parametrize("action", ["die", "die, leaving a child"])
def test_death_at_any_stage_is_told_with_its_last_words(play, stage, action):
    async def scene(chat):
        if stage == "session/load":
            await chat.ask("hello")
            await chat.conversation.shut_down()
        chat.order({stage: action})
        await chat.ask("hello")
        notice = (await chat.bodies("notice"))[-1]
        assert notice.text == "Rogue exited with status 7."
        assert "last words" in notice.output.splitlines()

    play(scene)


@pytest.mark.parametrize("stage", ["initialize", "session/new", "session/load"])
def test_no_answer_to_a_request_is_told_and_the_message_is_kept(play, monkeypatch, stage):
    async def scene(chat):
        if stage == "session/load":
            await chat.ask("hello")
            await chat.conversation.shut_down()
        chat.order({stage: "hang"})
        with monkeypatch.context() as patch:
            patch.setattr(
                session_setup, "HANDSHAKE_SECONDS" if stage == "initialize" else "OPEN_SECONDS", 0.3
            )
            await chat.ask("kept")
        assert f"did not answer {stage}" in (await chat.bodies("notice"))[-1].text
        assert (await chat.bodies("user"))[-1].delivery == "waiting"

    play(scene)


def test_an_agent_that_stops_reading_and_ignores_every_signal_but_one_is_stopped(play, monkeypatch):
    monkeypatch.setattr(supervisor, "_CANCEL_SECONDS", 0)

    async def scene(chat):
        await chat.conversation.send("id", Message("deaf"))
        await chat.until("working")
        # More than a pipe holds.
        chat.conversation._machine.outgoing.append(Notification("_fill", {"with": "x" * 2**20}))
        await chat.conversation.stop()
        await chat.until("asleep")
        assert "its process was ended" in (await chat.bodies("notice"))[-1].text

    play(scene)


def test_the_log_is_private_marked_bounded_and_holds_no_secret(play, tmp_path):
    async def scene(chat):
        chat.order({})
        await chat.ask("spill")
        chat.order({"session/prompt": "die"})
        await chat.ask("hello")
        shown = (await chat.bodies("notice"))[-1].output
        assert ("$API_KEY" in shown, KEY in shown, TOKEN in shown) == (True, False, False)

    play(scene)
    log = tmp_path / "logs" / "orders.log"
    text = log.read_text()
    assert (text.count("--- started "), stat.S_IMODE(log.stat().st_mode)) == (2, 0o600)
    assert "$API_KEY" in text
    assert not any(value in text for value in (KEY, TOKEN, os.environ["PATH"], str(tmp_path)))

    log.write_text("x" * (ROTATE_AT - 10))
    play(lambda chat: chat.ask("flood"))
    assert [file.stat().st_size <= ROTATE_AT for file in log.parent.glob("orders.*")] == [True, True]


def test_past_a_limit_comes_a_clear_refusal(play, monkeypatch):
    async def scene(chat):
        with pytest.raises(Refusal, match="1,000,000 characters"):
            await chat.ask("x" * (LONGEST_MESSAGE + 1))
        with monkeypatch.context() as patch:
            patch.setattr(supervisor, "MOST_AWAKE", 1)
            await chat.ask("hello")
        assert "which is the limit" in (await chat.bodies("notice"))[-1].output

    play(scene)


def test_a_full_disk_is_named_and_loses_nothing(play):
    async def scene(chat):
        def allow(pages):
            return chat.store.write(
                lambda database: database.execute(f"PRAGMA max_page_count = {pages}").fetchall()
            )

        await chat.ask("hello")
        await allow(1)
        with pytest.raises(StoreError, match="disk is full"):
            await chat.conversation.send("id", Message("long " * 100_000))
        assert "disk is full" in chat.store.problem
        await allow(10**6)
        await chat.conversation.send("id", Message("long " * 100_000))
        await chat.until("idle")
        assert [message.delivery for message in await chat.bodies("user")] == ["delivered"] * 2
        assert not chat.store.problem

    play(scene)
