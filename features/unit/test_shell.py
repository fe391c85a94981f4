import asyncio
import json
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from features.support.core import Core
from tripod.app.cli.main import main
from tripod.app.cli.output import harmless, spelled_out
from tripod.app.conversation.model.status import Status
from tripod.app.store.rows import Changes, ConversationRow, Summary
from tripod.app.store.store import Store
from tripod.app.web import lifetime
from tripod.app.web.ask_progress import AskProgress

SUMMARY = Summary("", "/project", "pi", "pi", "pi", "", "asleep", False, True, 1000)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIPOD_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TRIPOD_AGENT_PATH", "")
    return tmp_path / "home"


@pytest.fixture
def store(home):
    home.mkdir()
    with closing(Store(home / "store.db")) as store:
        yield store


def row(id, status=None, **fields):
    return Changes(ConversationRow(replace(SUMMARY, id=id, **fields), (status or Status()).to_json()))


@pytest.fixture
def conversations(store):
    for changes in (
        row("aa11", title="Fix \x1b]0;owned\x07the\x9b build"),
        row("aa22", title="Fix the docs", imported=True, active=2000),
        row("bb33", title="Gone", deleted=1.0),
        row("cc44", used=False),
    ):
        asyncio.run(store.commit(changes.conversation.summary.id, changes))
    store.close()


def test_reading_creates_nothing(home, capsys):
    assert [main(words) for words in (["list", "--json"], ["search", "x", "--json"], ["export", "x"])] == [
        0,
        0,
        1,
    ]
    assert capsys.readouterr().out == "[]\n[]\n"
    assert not home.exists()


def test_the_list_marks_stored_sessions_and_leaves_out_the_deleted(home, conversations, capsys):
    before = (home / "store.db").read_bytes()
    assert main(["list"]) == 0
    first, second = capsys.readouterr().out.splitlines()
    assert first.endswith("Fix the docs [stored by pi]")
    assert second.endswith("Fix the build")
    assert main(["search", "--json", "--agent", "PI", "build"]) == 0
    printed = capsys.readouterr().out
    assert [hit["conversation"]["id"] for hit in json.loads(printed)] == ["aa11"]
    assert harmless(printed) == printed
    assert (home / "store.db").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["export", "aa2"], 0, "empty until you open it"),
        (["export", "aa"], 1, "matches 2 conversations"),
        (["export", "bb33"], 1, "No conversation has"),
        (["ask", "--resume", "fix", "hi"], 1, "matches 2 conversations"),
        (["ask", "--resume", "Gone", "hi"], 1, "No conversation has"),
        (["ask", "--continue", "hi"], 1, "no conversation to continue"),
        (["ask"], 1, "nothing to ask"),
        (["list", "--agent", "nobody"], 1, "The agents are: claude, pi, opencode"),
    ],
)
def test_what_was_meant_is_found_or_the_reason_given(conversations, capsys, monkeypatch, words, status, said):
    monkeypatch.setattr(sys, "stdin", None)
    assert main(words) == status
    assert said in capsys.readouterr().err


def test_a_damaged_store_is_named(home, capsys):
    home.mkdir()
    (home / "store.db").write_text("not a database" * 20)
    assert main(["list"]) == 1
    assert f"The store {home}/store.db is damaged" in capsys.readouterr().err


def test_no_escape_survives_being_split_and_none_hides_a_command():
    text = "a\x1b[2J\x1b]52;c;QQ==\x07\x9b1m\rb\n"
    assert all((harmless(text[:cut]) + harmless(text[cut:-1])).isprintable() for cut in range(len(text)))
    assert spelled_out("rm x\r\x1b[Kls\u202e") == "rm x\\r\\x1b[Kls\\u202e"


@pytest.mark.parametrize("look_every", [1, 7, 1000])
def test_a_long_answer_is_streamed_exactly_once(store, look_every):
    core, answer, events = Core("plain").open(), AskProgress("c", "message-0", 0), []
    chunks = [f"word{number} " * 9 + "\n" * (number % 3) for number in range(60)]

    async def save(look):
        await store.commit("c", core.machine.drain_changes())
        events.extend(await store.read(answer.catch_up) if look else [])

    async def turn():
        request = core.send("go")
        for number, chunk in enumerate(chunks):
            core.say(chunk)
            await save(number % look_every == 0)
        core.answer(request, stopReason="max_tokens")
        await save(True)

    asyncio.run(turn())
    assert "".join(event["text"] for event in events if event["type"] == "text") == "".join(chunks)
    assert [event["outcome"] for event in events if event["type"] == "end"] == ["max_tokens"]


@pytest.mark.parametrize("reason", ["nothing", "page", "question", "command", "user"])
def test_a_background_server_ends_only_when_nothing_needs_it(store, monkeypatch, reason):
    looks, ended = [], []
    # Each look at the store takes a minute.
    monkeypatch.setattr(lifetime, "time", SimpleNamespace(monotonic=lambda: 60 * len(looks)))
    monkeypatch.setattr(lifetime, "_LOOK_SECONDS", 0)

    async def live():
        async def read(query):
            await store.read(query)
            looks.append(query)
            server.stays |= len(looks) == 3

        state = "waiting" if reason == "question" else "idle"
        await store.commit("c", row("c", Status(shell_running=reason == "command"), state=state))
        server = lifetime.Lifetime(lambda *_: asyncio.Event().wait(), SimpleNamespace(read=read), True)
        server.stays = reason == "user"
        page = asyncio.create_task(server({}, None, None) if reason == "page" else asyncio.sleep(0))
        await server.end_when_idle(600, lambda: False, lambda: ended.append(True))
        page.cancel()

    asyncio.run(live())
    assert bool(ended) == (reason == "nothing")
