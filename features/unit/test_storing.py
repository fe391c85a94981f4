"""Between the core and the store: what is on record, when, and what a page is sent of it."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest

from features.support.core import LEGS, Core
from tripod.app.conversation.hooks import Hooks
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.runtime.dispatcher import Dispatcher
from tripod.app.conversation.runtime.recovery import recover
from tripod.app.conversation.runtime.writer import Writer
from tripod.app.store.notifier import Notifier
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store
from tripod.app.web.context import AppContext
from tripod.app.web.stream import View


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:
        yield store


def save(store, core):
    asyncio.run(store.commit("c", core.machine.drain_changes()))


def read(store, query):
    return asyncio.run(store.read(query))


def stored_bodies(store):
    return read(store, lambda db: list(map(read_body, db.newest_entries("c", 99))))


def test_a_message_leaves_only_once_it_is_on_record_but_stop_works_on_a_full_disk():
    events, full = [], True

    async def commit(conversation, changes):
        if full:
            raise StoreError("database or disk is full")
        events.extend(read_body(row).delivery for row in changes.entries.values())

    async def scenario():
        nonlocal full
        machine = Core("plain").open().machine
        link = SimpleNamespace(send=lambda frame: events.append(frame.method))
        dispatcher = Dispatcher(machine, Hooks())
        writer = Writer(
            machine, dispatcher, SimpleNamespace(commit=commit), asyncio.create_task, lambda: link
        )
        machine.accept("id", Message("Go"))
        dispatcher.run()
        machine.stop()
        with pytest.raises(StoreError):
            await writer.now()
        full = False
        await writer.now()

    asyncio.run(scenario())
    assert events == ["session/cancel", "sent", "session/prompt"]


def test_after_a_crash_only_what_surely_never_left_is_offered_again(store):
    core = Core("plain").open()
    core.send("Written to the agent"), core.send("Still in the outbox")
    save(store, core)
    asyncio.run(store.commit("c", read(store, lambda db: recover(db, db.conversation("c"), 0))))
    sent, waiting, _ = stored_bodies(store)
    assert (sent.delivery, waiting.delivery) == ("uncertain", "unsent")
    assert read(store, lambda db: db.unsettled()) == []


def context_around(store):
    return AppContext(
        *(None, SimpleNamespace(path=None, problem=""), "", None, store),
        SimpleNamespace(candidates=[], searched=()),
        SimpleNamespace(leg_for=lambda summary: LEGS["plain"]),
        SimpleNamespace(reports=lambda project: [], latest_import=None, failed_deletions=[]),
        SimpleNamespace(rules=SimpleNamespace(in_force=lambda chat, status: "agent")),
        *[None] * 5,
        SimpleNamespace(tabs_in=lambda folder: ()),
        *[None] * 3,
    )


def test_a_sidebar_that_is_behind_its_conversation_catches_up(store):
    core = Core("plain").open()
    core.send("Question")
    save(store, core)
    view = View(context_around(store), read(store, lambda db: db.revision), "c", "", listed=0)
    update = read(store, view.catch_up)
    assert ('id="chat-c"' in update, "#log" in update, read(store, view.catch_up)) == (True, False, "")


def test_a_page_is_sent_only_the_tail_of_a_growing_message(store):
    core = Core("plain").open()
    core.send("Question")
    core.say("Settled paragraph.\n\n" * 100 + "The tail " * 60)
    save(store, core)
    view = View(context_around(store), 0, "c", "")
    assert "Question" in read(store, view.catch_up)
    core.say("grows")
    save(store, core)
    update = read(store, view.catch_up)
    assert ("The tail grows" in update, "Question" in update, len(update) < 1500) == (True, False, True)


@pytest.mark.parametrize("lines", [1000, 100_000])
def test_a_large_output_is_kept_whole_in_little_room(store, lines):
    core, output = Core("plain").open(), "".join(f"línea {number}\0\r\n" for number in range(lines))
    core.send("Go")
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    core.update("tool_call", toolCallId="t", status="completed", content=content)
    save(store, core)
    assert read(store, lambda db: db.bulk("c", 2)) == output
    (size,) = read(
        store,
        lambda db: db.database.execute("SELECT length(CAST(text AS BLOB)) FROM bulk").fetchone(),
    )
    assert size < 400_000


@pytest.mark.parametrize(
    ("letters_in_each_wait", "milliseconds"), [([30], 40), ([50, 10], 60), ([50, 30, 30, 30], 100)]
)
def test_text_is_gathered_for_longer_only_while_it_is_too_fast_to_read(
    store, letters_in_each_wait, milliseconds
):
    core, waits = Core("plain").open(), []

    async def wait(seconds):
        core.say("x" * letters_in_each_wait[len(waits)])
        waits.append(seconds)
        return False

    core.send("Go")
    writer = Writer(core.machine, None, store, asyncio.create_task, lambda: None)
    writer._is_hurried_within = wait
    asyncio.run(writer._gather_for_page())
    assert round(sum(waits) * 1000) == milliseconds


def test_a_wait_for_a_page_ends_when_that_page_listens():
    async def scenario():
        notifier = Notifier()
        waiting = asyncio.create_task(notifier.wait_for_listener("chat"))
        for topic in ("other", "chat"):
            await asyncio.sleep(0)
            assert not waiting.done()
            with notifier.listening(topic):
                await (asyncio.wait_for(waiting, 10) if topic == "chat" else asyncio.sleep(0))

    asyncio.run(scenario())
