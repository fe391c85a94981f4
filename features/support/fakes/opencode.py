"""`opencode acp`."""

from features.support.fakes.connection import Refusal
from features.support.fakes.opencode_tools import OpencodeTools
from features.support.fakes.recording import Recording
from features.support.fakes.sessions import until
from features.support.fakes.turns import FakeAgent, ModelError, new_id, text_of

NO_LOGIN = Refusal(
    -32000, "Authentication required: provider authentication required", {"providerId": "scripted"}
)
MODEL_FAILED = Refusal(
    -32603, "Internal error: scripted failure", {"service": "session", "errorName": "APIError"}
)


class Opencode(OpencodeTools, FakeAgent):
    recording = Recording("opencode")

    def __init__(self):
        super().__init__()
        self.open_prompts = []
        self.unheard = []

    def new_session_id(self):
        return new_id("ses")

    def unknown_session(self, session_id):
        return Refusal(-32603, "Internal error: OpenCode service failure", {"service": "session"})

    def unopened_session(self, session_id):
        return Refusal(-32602, f"Invalid params: session not found: {session_id}", {"sessionId": session_id})

    def opened(self, request_id, is_new):
        self.answer(
            request_id,
            ({"sessionId": self.session["id"]} if is_new else {}) | {"configOptions": self.options},
        )
        self.list_commands()

    def bad_option(self, option_id, value):
        return Refusal(-32602, f"Invalid params: {option_id} not found: {value}")

    def option_changed(self, option_id):
        if option_id == "model":
            self.update("config_option_update", configOptions=self.options)

    async def prompt(self, request_id, params):
        self.require_open(params)
        self.open_prompts.append(request_id)
        self.unheard.append(text_of(params))
        if not self.running:
            self.begin_turn()
            refusal = await self._turn()
            self._hear_unheard()
            self.running = False
            while self.open_prompts:
                self._end_prompt(self.open_prompts.pop(0), refusal)

    def goes_on_after(self, tool):
        self._hear_unheard()
        return tool.failure not in ("rejected", "withdrawn")

    def id_for_block(self, kind, step_id):
        return new_id("prt") if kind == "agent_thought" else step_id

    def block_ended(self, kind, message_id):
        if kind == "agent_thought":
            self.chunk(kind, "", message_id)

    async def permit(self, tool):
        # A request that was never answered blocks the later ones, even after cancel.
        earlier = self.open_question
        await until(lambda: earlier is None or earlier in self.connection.answers or self.cancelled)
        if self.cancelled:
            tool.failure = "unanswered"
            return
        await super().permit(tool)
        if tool.action == "edit" and not tool.failure:
            written = {"sessionId": self.session["id"], "path": tool.full_path, "content": tool.after}
            self.connection.request("fs/write_text_file", written)

    async def _turn(self):
        if self.folder.has("no-login"):
            return NO_LOGIN
        try:
            while self.unheard and not self.cancelled:
                self._hear_unheard()
                await self.take_steps()
        except ModelError:
            return MODEL_FAILED
        return None

    def _hear_unheard(self):
        while self.unheard:
            self.hear(self.unheard.pop(0))

    def _end_prompt(self, request_id, refusal):
        used = 0 if refusal or self.cancelled else self.tokens_used
        self.update("usage_update", used=used, size=200_000, cost=self.cost)
        if refusal:
            self.connection.send(id=request_id, error=refusal.error)
        else:
            usage = {"inputTokens": used, "outputTokens": 20, "totalTokens": used + 20}
            self.answer(request_id, {"stopReason": self.stop_reason, "usage": usage, "_meta": {}})


main = Opencode.main
