"""What import-linter cannot check of the boundaries."""

import re
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest

from features.support.core import Core
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Notice

APP = Path(__file__).parents[2] / "app"


def files_with(pattern, outside):
    files = [file for file in APP.rglob("*.py") if not file.is_relative_to(APP / outside)]
    assert files
    return [str(file.relative_to(APP)) for file in files if re.search(pattern, file.read_text())]


def test_all_sql_is_in_the_store():
    assert files_with(r"SELECT |ORDER BY|PRAGMA|\bdb\.(entries|summaries|database)\b", "store") == []


def test_nothing_reaches_into_a_conversation():
    assert files_with(r"conversation\._\w", "conversation") == []


def test_a_status_cannot_be_changed_from_outside():
    with pytest.raises(FrozenInstanceError):
        Core("plain").conversation.status.title = "Mine"


def test_a_word_reaches_no_observer_and_an_observer_sees_a_finished_step():
    core, seen = Core("plain").open(), []

    class Recorder(Observer):
        def __getattribute__(self, name):
            return lambda *_: seen.append((name, core.conversation.state))

    core.conversation.add_hooks([Recorder()])
    prompt = core.send("Go")
    core.say("One", " two")
    core.answer(prompt)
    assert seen == [("message_posted", "working"), ("turn_began", "working"), ("turn_ended", "idle")]


def test_one_observers_fault_does_not_keep_an_event_from_the_next(caplog):
    core = Core("plain").open()

    class Faulty(Observer):
        def turn_began(self, number):
            raise ValueError("broken")

    class Sound(Observer):
        def turn_began(self, number):
            core.conversation.notify(Notice(f"Turn {number}"))

    core.conversation.add_hooks([Faulty(), Sound()])
    assert core.send("Go")
    assert (core.texts("notice"), "Faulty cannot handle TurnBegan" in caplog.text) == (["Turn 1"], True)
