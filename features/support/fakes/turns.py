"""The half of every fake that plays a turn: model steps, with a tool between each and the next."""

import asyncio
import time
from dataclasses import asdict
from uuid import uuid4

from features.support.fakes.connection import die
from features.support.fakes.script import TOOL_DIRECTIVES, Script, words_of
from features.support.fakes.sessions import SessionKeeper, until
from features.support.fakes.step import Step
from features.support.fakes.tool import plan_tool

LONGEST_DEAF_SECONDS = 0.05


class ModelError(Exception):
    def __init__(self, status):
        self.status = status


def text_of(params):
    return "".join(block.get("text", "") for block in params["prompt"])


def new_id(prefix):
    return f"{prefix}_{uuid4().hex[:24]}"


class FakeAgent(SessionKeeper):
    def __init__(self):
        super().__init__()
        self.handlers |= {"session/prompt": self.prompt, "session/cancel": self.cancel}
        self.running = self.cancelled = self.ignores_cancel = False
        self.script = Script()
        self.steps = 0
        self.open_question = None

    async def cancel(self, request_id, params):
        if self.running and not self.ignores_cancel:
            self.cancelled = True
            self.drop_waiting_messages()

    def begin_turn(self):
        self.running = True
        self.cancelled = self.ignores_cancel = False
        self.script = Script()

    def hear(self, text):
        self.script.hear(text)
        self.remember(kind="user_message", text=text, message_id=new_id("msg"))

    @property
    def stop_reason(self):
        return "cancelled" if self.cancelled else "end_turn"

    @property
    def tokens_used(self):
        return 1000 + 50 * len(self.session["history"])

    @property
    def cost(self):
        return {"amount": round(0.005 * self.steps, 3), "currency": "USD"}

    async def take_steps(self):
        while tool := await self._stream(self.script.next_reply()):
            await self._use(tool)
            if self.cancelled or not self.goes_on_after(tool):
                return

    # Where the agents differ. Each also says how it opens, prompts and reports a tool.

    def is_cut_short(self):
        return self.cancelled

    def goes_on_after(self, tool):
        return True

    def drop_waiting_messages(self):
        pass

    def step_started(self):
        pass

    def retry(self):
        pass

    def id_for_block(self, kind, step_id):
        return step_id

    def block_ended(self, kind, message_id):
        pass

    def tool_started(self, tool):
        pass

    async def permit(self, tool):
        """Asks, and sets the tool's failure unless it is allowed."""
        request = self.permission_request(tool)
        asked = self.connection.request(
            "session/request_permission", {"sessionId": self.session["id"], **request}
        )
        self.open_question = asked
        await until(lambda: self.cancelled or asked in self.connection.answers)
        if asked not in self.connection.answers:
            tool.failure = "unanswered"
            return
        self.open_question = None
        chosen = self.connection.answers[asked].get("result", {}).get("outcome", {}).get("optionId")
        kind = next((option["kind"] for option in request["options"] if option["optionId"] == chosen), "")
        if self.cancelled or not kind:
            tool.failure = "withdrawn"
        elif kind.startswith("reject"):
            tool.failure = "rejected"

    async def _use(self, tool):
        self.announce_tool(tool)
        if tool.asks and not tool.failure:
            await self.permit(tool)
        if not tool.failure:
            self.tool_started(tool)
            await until(lambda: self.cancelled or not tool.is_running())
            if self.cancelled:
                tool.failure = "aborted"
            else:
                tool.perform()
        self.script.tool_result = self.end_tool(tool)
        self.remember(tool=asdict(tool))

    async def _stream(self, reply):
        """Plays one model step, and gives the tool that it ends in, if it does."""
        step = Step(self, new_id("msg"))
        self.steps += 1
        if reply[0][0] != "error":
            self.step_started()
        try:
            for name, rest in reply:
                if self.is_cut_short():
                    return None
                if name in TOOL_DIRECTIVES:
                    return plan_tool(name, rest, self.session["cwd"])
                await self._follow(step, name, rest)
        finally:
            step.end_block()
        return None

    async def _follow(self, step, name, rest):
        match name:
            case "say" | "think":
                await self._speak(step, "agent_message" if name == "say" else "agent_thought", words_of(rest))
            case "words":
                count, _, delay = rest.strip().partition(" ")
                await self._speak(
                    step, "agent_message", [f"w{n} " for n in range(int(count))], float(delay or 0)
                )
            case "hold":
                await until(lambda: self.is_cut_short() or self.folder.has(f"release-{rest.strip()}"))
            case "error":
                raise ModelError(int(rest))
            case "crash":
                die("fake agent: crashed as directed", 3)
            case "ignore-cancel":
                self.ignores_cancel = True
            case "retry":
                self.retry()

    async def _speak(self, step, kind, words, delay=0):
        for word in words:
            if self.is_cut_short():
                return
            step.write(kind, word)
            await self._pause(delay)

    async def _pause(self, seconds):
        end = time.monotonic() + seconds
        await asyncio.sleep(min(seconds, LONGEST_DEAF_SECONDS))
        await until(lambda: self.is_cut_short() or time.monotonic() >= end)
