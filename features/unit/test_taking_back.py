"""Taking back a command's output, a held message and a note."""

import pytest

from features.support.remote import Remote
from features.support.waiting import eventually_equal


@pytest.fixture
def chat(world):
    world.add_fake("pi")
    world.start()
    return Remote(world, "pi")


def page_has(chat, text):
    return text in chat.request("GET", chat.address).text


def test_a_commands_output_can_be_left_out_of_the_next_message(chat):
    chat.send("!echo private")
    eventually_equal(lambda: page_has(chat, "shell-output/drop"), True)
    chat.act("shell-output/drop")
    chat.turn("@@say Hello")
    assert chat.entries("user")[-1]["context"] == []


def test_the_offer_to_restore_a_removed_held_message_can_be_dismissed(chat):
    chat.send("@@hold never")
    chat.until("working")
    chat.act("messages", id="later", text="Unwanted", hold="1")
    chat.act("held", change="remove", held="later")
    assert page_has(chat, "Unwanted")
    chat.act("held", change="dismiss")
    assert not page_has(chat, "Unwanted")


def test_a_note_can_be_removed(chat):
    for text in ("Use tabs", "Ship on Friday"):
        chat.act("notes", kind="lesson", text=text)
    chat.act("notes/1", remove="1")
    notes = chat.request("GET", f"{chat.address}/notes").text
    assert ("Use tabs" in notes, "Ship on Friday" in notes) == (False, True)
