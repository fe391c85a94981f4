"""Claude Code behind claude-agent-acp, as it is with `terminal_output` on."""

from datetime import UTC, datetime
from uuid import uuid4

from features.support.fakes.claude_tools import ClaudeTools
from features.support.fakes.connection import Refusal
from features.support.fakes.recording import Recording
from features.support.fakes.script import title_of
from features.support.fakes.sessions import until
from features.support.fakes.turns import FakeAgent, ModelError, text_of

MODEL_IDS = {"fable": "claude-fable-5-2", "sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5"}
LOGGED_IN = {"kind": "api_key", "label": "Anthropic API key", "detail": "ANTHROPIC_API_KEY"}
LOGGED_OUT = {"kind": "none", "label": "Not logged in"}


class Claude(ClaudeTools, FakeAgent):
    recording = Recording("claude")

    def __init__(self):
        super().__init__()
        self.handlers["_session/steering"] = self.steer
        self.was_prompted = False
        # A steer cuts the step short; one that came during a question waits for the whole answer.
        self.urgent_steers, self.later_steers = [], []

    def stored_session(self, session_id):
        session = self.folder.session(session_id)
        if not session or not session["history"]:
            self._report_login()
            raise self.unknown_session(session_id)
        session["chosen"]["effort"] = self.recording.defaults["effort"]
        return session

    def unknown_session(self, session_id):
        return Refusal(-32002, "Resource not found", {"sessionId": session_id})

    def opened(self, request_id, is_new):
        self._report_login()
        modes = self.recording.opening["modes"] | {"currentModeId": self.chosen["mode"]}
        self.answer(
            request_id, {"sessionId": self.session["id"], "modes": modes, "configOptions": self.options}
        )
        self.list_commands()

    def bad_option(self, option_id, value):
        return Refusal(-32602, f"Invalid params: Invalid value for config option {option_id}: {value}")

    def option_changed(self, option_id):
        if option_id == "mode":
            self.update("current_mode_update", currentModeId=self.chosen["mode"])

    async def prompt(self, request_id, params):
        self.require_open(params)
        await until(lambda: not self.running)
        await self._turn(text_of(params))
        usage = {"inputTokens": self.tokens_used, "outputTokens": 20, "totalTokens": self.tokens_used + 20}
        self.answer(request_id, {"stopReason": self.stop_reason, "usage": usage})

    async def steer(self, request_id, params):
        self.require_open(params)
        if self.running:
            (self.urgent_steers if self.open_question is None else self.later_steers).append(text_of(params))
            self.answer(request_id, {"outcome": "injected"})
        elif params.get("_meta", {}).get("steering", {}).get("idleBehavior") == "promptRequired":
            self.answer(request_id, {"outcome": "promptRequired", "reason": "noRunningTurn"})
        else:
            self.answer(request_id, {"outcome": "startedNewTurn"})
            await self._turn(text_of(params))

    def is_cut_short(self):
        return self.cancelled or bool(self.urgent_steers)

    def goes_on_after(self, tool):
        return not self.urgent_steers

    def drop_waiting_messages(self):
        self.urgent_steers, self.later_steers = [], []

    def step_started(self):
        self._report_usage({})

    async def permit(self, tool):
        await super().permit(tool)
        if self.open_question is not None:
            self.connection.send(method="$/cancel_request", params={"requestId": self.open_question})
            self.open_question = None

    async def _turn(self, text):
        self.begin_turn()
        try:
            self.hear(text)
            self._introduce()
            if self.folder.has("no-login"):
                raise Refusal(-32000, "Authentication required")
            await self._answer_with_steers()
        except ModelError as error:
            raise self._report_error(error.status) from None
        finally:
            self.running = False
            self.drop_waiting_messages()

    async def _answer_with_steers(self):
        while True:
            await self.take_steps()
            self._report_usage({"_claude/origin": {"kind": "human"}}, cost=self.cost)
            steers = self.urgent_steers or self.later_steers
            if self.cancelled or not steers:
                return
            while steers:
                self.hear(steers.pop(0))

    def _introduce(self):
        if not self.was_prompted:
            self.was_prompted = True
            self.list_commands()
            title = title_of(self.session["history"][0]["text"])
            self.update("session_info_update", title=title, updatedAt=datetime.now(UTC).isoformat())

    def _report_login(self):
        status = LOGGED_OUT if self.folder.has("no-login") else LOGGED_IN
        self.connection.send(method="_auth/status_update", params={"authStatus": status})

    def _report_usage(self, meta, **cost):
        model = {"_claude/model": MODEL_IDS.get(self.chosen["model"], "claude-opus-5-6")}
        self.update("usage_update", used=self.tokens_used, size=1_000_000, **cost, _meta=meta | model)

    def _report_error(self, status):
        text = f"API Error: {status} scripted failure"
        if status == 401:
            self.chunk("agent_message", f"Failed to authenticate. {text}", str(uuid4()))
            return Refusal(-32000, "Authentication required")
        self.chunk("agent_message", text, str(uuid4()))
        return Refusal(-32603, f"Internal error: {text}", {"errorKind": "unknown"})


main = Claude.main
