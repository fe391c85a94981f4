"""pi behind pi-acp."""

import json
import os
from pathlib import Path

from features.support.fakes.connection import Refusal
from features.support.fakes.pi_tools import PiTools
from features.support.fakes.recording import Recording
from features.support.fakes.turns import FakeAgent, ModelError, text_of

NO_LOGIN = "Authentication required: Configure an API key or log in with an OAuth provider."


class Pi(PiTools, FakeAgent):
    recording = Recording("pi")
    marks_messages = False
    banner = recording.opening["_meta"]["piAcp"]["startupInfo"]

    def __init__(self):
        super().__init__()
        del self.handlers["session/resume"]
        self.queue = []
        self.owes_banner = False
        self.is_extended = _load_extension()

    def require_login_to_open(self):
        if self.folder.has("no-login"):
            raise Refusal(-32000, NO_LOGIN, {"authMethods": self.recording.greeting["authMethods"]})

    def unknown_session(self, session_id):
        return Refusal(-32602, "Invalid params", f"Unknown sessionId: {session_id}")

    def opened(self, request_id, is_new):
        is_early = is_new and self.folder.has("early-prologue")
        self.owes_banner = is_new and not is_early
        if is_early:
            self._tell(self.banner)
        state = {
            "configOptions": self.options,
            "models": self.recording.opening["models"] | {"currentModelId": self.chosen["model"]},
            "modes": self.recording.opening["modes"] | {"currentModeId": self._thought_level},
            "_meta": {"piAcp": {"startupInfo": self.banner if is_new else None}},
        }
        self.answer(request_id, {"sessionId": self.session["id"], **state} if is_new else state)
        if not (self.owes_banner and self.folder.has("late-prologue")):
            self._introduce()

    def replay_message(self, kind, text, message_id):
        if kind != "agent_thought":
            self.chunk(kind, text)

    def bad_option(self, option_id, value):
        return Refusal(
            -32603, "Internal error", {"details": f"pi set_model failed: Model not found: {value}"}
        )

    def option_changed(self, option_id):
        self.folder.save(self.session)
        self.update("current_mode_update", currentModeId=self._thought_level)
        self.update("config_option_update", configOptions=self.options)
        if option_id == "model":
            self._report_usage()

    async def prompt(self, request_id, params):
        self.require_open(params)
        if self.owes_banner:
            self._introduce()
        text = text_of(params)
        self.queue.append((request_id, text[1:] if self.is_extended and text.startswith(" /") else text))
        if self.running:
            self._tell(f"Queued message (position {len(self.queue)}).")
            self._report_queue()
            return
        while self.queue:
            await self._turn(*self.queue.pop(0))

    def drop_waiting_messages(self):
        if self.queue:
            self._tell("Cleared queued prompts.")
            while self.queue:
                self.answer(self.queue.pop(0)[0], {"stopReason": "cancelled"})
            self._report_queue()

    def retry(self):
        for attempt in (1, 2, 3):
            self._tell(f"Retrying (attempt {attempt}/3, waiting {2**attempt}s)...")
        self._tell("Retry finished, resuming.")

    async def permit(self, tool):
        """pi never asks."""

    async def _turn(self, request_id, text):
        self.begin_turn()
        self._report_queue()
        self.hear(text)
        try:
            await self.take_steps()
        except ModelError as error:
            if error.status == 429 or error.status >= 500:
                self.retry()
            # The adapter drops the error itself.
            if self.is_extended:
                body = {"type": "error", "error": {"type": "api_error", "message": "scripted failure"}}
                words = {"type": "text", "text": f"tripod:model-error {error.status} {json.dumps(body)}"}
                self.update(
                    "agent_message_chunk", content=words, _meta={"piAcp": {"notify": {"level": "error"}}}
                )
        self._report_usage()
        if self.queue:
            self._tell(f"Starting queued message. ({len(self.queue) - 1} remaining)")
        else:
            self.running = False
            self._report_queue()
        self.answer(request_id, {"stopReason": self.stop_reason})

    @property
    def _thought_level(self):
        return next(option["currentValue"] for option in self.options if option["id"] == "thought_level")

    def _introduce(self):
        if self.owes_banner:
            self.owes_banner = False
            self._tell(self.banner)
        self._report_usage()
        self.list_commands()

    def _tell(self, text):
        self.chunk("agent_message", text)

    def _report_queue(self):
        self.update(
            "session_info_update", _meta={"piAcp": {"queueDepth": len(self.queue), "running": self.running}}
        )

    def _report_usage(self):
        self.update("usage_update", used=self.tokens_used if self.session["history"] else 0, size=200_000)


def _load_extension():
    """Writes what the real one does once it has loaded. No server is attached, so none is confirmed."""
    loader = Path(os.environ.get("PI_ACP_PI_COMMAND", "pi")).with_name("tripod.mjs")
    if loader.exists():
        loader.with_name("extension.jsonl").write_text('{"loaded": true}\n')
    return loader.exists()


main = Pi.main
