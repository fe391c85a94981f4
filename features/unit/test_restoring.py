"""Waking an agent with the options that were chosen."""

import asyncio
from pathlib import Path

from features.support.core import Core
from tripod.app.agent.jsonrpc import Answer
from tripod.app.conversation.runtime.session_setup import SessionSetup
from tripod.legs.leg import Launch, Programs


class Agent:
    """Stands in for the link to an agent whose model starts as "usual"."""

    def __init__(self, refusal=None):
        self.refusal, self.model = refusal, "usual"

    async def request(self, method, params, seconds, on_answer=None):
        if method == "session/set_config_option" and not self.refusal:
            self.model = params["value"]
        values = [{"value": value} for value in ("usual", "chosen")]
        option = {"id": "model", "type": "select", "currentValue": self.model, "options": values}
        answer = Answer({"sessionId": "session", "configOptions": [option]})
        if method == "session/set_config_option" and self.refusal:
            answer = Answer(error={"code": -32603, "message": self.refusal})
        if on_answer:
            on_answer(answer)
        return answer


def test_a_failed_restore_is_reported_and_tried_again_at_the_next_start(tmp_path):
    core = Core("plain")
    machine = core.machine
    machine.status.chosen = {"model": "chosen"}
    for agent, model in ((Agent("Overloaded"), "usual"), (Agent(), "chosen")):
        machine.starting()
        launch = Launch(Programs(Path("plain")), tmp_path, "")
        opening = SessionSetup(machine, agent, launch, tmp_path, None)
        machine.ready(*asyncio.run(opening.run(lambda handshake: {})))
        assert machine.status.model == model
        machine.ended()
    (notice,) = core.bodies("notice")
    assert (notice.text, notice.output) == ("model could not be set back to chosen.", "Overloaded")
