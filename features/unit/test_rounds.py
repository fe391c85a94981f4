"""`/rounds`, driven through the core."""

import asyncio

import pytest

from features.support.core import MESSAGES, Core
from tripod.app.agent.jsonrpc import Answer
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.team.rounds import Rounds


class Chat(Core):
    def __init__(self):
        super().__init__("plain")
        self.restart()
        self.open().send("Do these")
        self.tick_off(0)

    def restart(self):
        self._rounds = Rounds(self.conversation)
        self.conversation._hooks.observers[:] = [self._rounds]

    def arm(self, text):
        asyncio.run(self._rounds.arm(str(text)))

    def tick_off(self, count):
        self.say("Working")
        self.update(
            "plan",
            entries=[
                {"content": name, "status": "completed" if index < count else "pending"}
                for index, name in enumerate("ABC")
            ],
        )

    @property
    def prompts(self):
        self.rows()
        return [frame for frame in self.sent if getattr(frame, "method", "") in MESSAGES]

    def finish(self, done=None, **result):
        prompt = self.prompts[-1]
        self.say("Done") if done is None else self.tick_off(done)
        self.answer(prompt, **result)

    @property
    def rounds(self):
        return [message.round[0] for message in self.bodies("user") if message.round]


@pytest.mark.parametrize(
    ("count", "progress", "why"),
    [
        (5, [1, 3], "the checklist is done"),
        (5, [1, 1], "the last one changed nothing on the checklist"),
        (2, [1, 2], "they have run out"),
        (2, [1, 3], "the checklist is done"),
    ],
)
def test_the_transcript_says_why_the_rounds_stopped(count, progress, why):
    chat = Chat()
    chat.arm(count)
    assert chat.rounds == []
    chat.finish()
    for done in progress:
        chat.finish(done)
    assert (chat.rounds, chat.texts("notice"), chat.machine.state) == (
        [1, 2],
        [f"The rounds have stopped: {why}."],
        "idle",
    )
    assert "- [x] A\n- [ ] B" in chat.texts("user")[-1]


def test_a_failed_turn_stops_them():
    chat = Chat()
    chat.finish()
    chat.arm(3)
    chat.prompts[-1].on_answer(Answer(error={"code": -32603, "message": "Overloaded"}))
    assert (chat.texts("notice")[-1], chat.machine.status.held) == (
        "The rounds have stopped: a turn failed.",
        (),
    )


def test_stop_pauses_and_resume_starts_a_round_at_once():
    chat = Chat()
    chat.finish()
    chat.arm(3)
    assert chat.rounds == [1]
    chat.machine.stop()
    chat.finish(stopReason="cancelled")
    assert chat.rounds == [1]
    chat.machine.held.resume()
    assert chat.rounds == [1, 2]


@pytest.mark.parametrize("hold", [False, True])
def test_a_message_pauses_and_resume_waits_for_its_turn(hold):
    chat = Chat()
    chat.arm(3)
    chat.machine.accept("mine", Message("Wait"), hold=hold)
    chat.finish()
    chat.finish()
    assert (chat.texts("user"), chat.machine.state) == (["Do these", "Wait"], "idle")
    chat.send("More")
    chat.machine.held.resume()
    assert chat.rounds == []
    chat.finish()
    assert chat.rounds == [1]


def test_a_restart_disarms_them():
    chat = Chat()
    chat.arm(3)
    chat.restart()
    chat.finish()
    assert (chat.rounds, chat.texts("notice")) == ([], ["The rounds have stopped: Tripod was restarted."])


@pytest.mark.parametrize("text", ["", "0", "11", "two", "-1", "1 2"])
def test_only_one_to_ten_is_taken(text):
    with pytest.raises(Refusal, match="from 1 to 10"):
        Chat().arm(text)


def test_a_round_that_the_user_turns_aside_or_stops_only_pauses_them():
    chat = Chat()
    chat.finish()
    chat.arm(2)
    assert chat.rounds == [1]
    chat.send("Wait")
    chat.finish()
    chat.finish()
    chat.machine.held.resume()
    assert chat.rounds == [1, 2]
    chat.machine.stop()
    chat.finish(stopReason="cancelled")
    chat.machine.held.resume()
    assert chat.rounds == [1, 2, 2]
