"""An agent that does only what the ACP specification says. With FAKE_NO_LOAD set it cannot load a session."""

import json
import os

from features.support.fakes.connection import Refusal
from features.support.fakes.sessions import until
from features.support.fakes.tool import diff_content, permission_options, text_content
from features.support.fakes.turns import FakeAgent, ModelError, text_of

KINDS = {"run": "execute", "read": "read", "write": "edit", "edit": "edit"}
LOGIN = {"id": "login", "name": "Log in", "description": "Run `plain-agent login` in a terminal"}
OPTIONS = permission_options(("allow", "Allow", "allow_once"), ("reject", "Reject", "reject_once"))


class Plain(FakeAgent):
    marks_messages = False

    def __init__(self):
        super().__init__()
        for method in ("resume", "list", "set_config_option"):
            del self.handlers[f"session/{method}"]
        if os.environ.get("FAKE_NO_LOAD"):
            del self.handlers["session/load"]

    async def initialize(self, request_id, params):
        capabilities = {"loadSession": "session/load" in self.handlers}
        self.answer(
            request_id, {"protocolVersion": 1, "agentCapabilities": capabilities, "authMethods": [LOGIN]}
        )

    def require_login_to_open(self):
        if self.folder.has("no-login"):
            raise Refusal(-32000, "Authentication required")

    def unknown_session(self, session_id):
        return Refusal(-32002, "Resource not found")

    def opened(self, request_id, is_new):
        self.answer(request_id, {"sessionId": self.session["id"]} if is_new else {})

    async def prompt(self, request_id, params):
        self.require_open(params)
        if self.running:
            raise Refusal(-32600, "A turn is already running")
        self.begin_turn()
        self.hear(text_of(params))
        try:
            await self.take_steps()
        except ModelError as error:
            raise Refusal(-32603, f"Internal error: {error.status} scripted failure") from None
        finally:
            self.running = False
        self.answer(request_id, {"stopReason": self.stop_reason})

    async def _follow(self, step, name, rest):
        if name == "update":
            update = json.loads(rest)
            self.update(update.pop("sessionUpdate"), **update)
        elif name == "elicit":
            form = {"mode": "form", "message": "Tell me.", "requestedSchema": json.loads(rest)}
            asked = self.connection.request("elicitation/create", {"sessionId": self.session["id"], **form})
            await until(lambda: asked in self.connection.answers)
            step.write("agent_message", json.dumps(self.connection.answers[asked]["result"]))
        else:
            await super()._follow(step, name, rest)

    def announce_tool(self, tool):
        self.update("tool_call", **_call(tool), status="pending")

    def permission_request(self, tool):
        return {"toolCall": {"toolCallId": tool.id}, "options": OPTIONS}

    def tool_started(self, tool):
        self.update("tool_call_update", toolCallId=tool.id, status="in_progress")

    def end_tool(self, tool):
        text = f"The call was {tool.failure}." if tool.failure else tool.output
        status = "failed" if tool.failure or tool.exit_code else "completed"
        shown = {"content": text_content(text)} if text else {}
        self.update("tool_call_update", toolCallId=tool.id, status=status, **shown)
        return text

    def replay_tool(self, tool):
        self.announce_tool(tool)
        self.end_tool(tool)


def _call(tool):
    call = {"toolCallId": tool.id, "kind": KINDS[tool.action]}
    if tool.action == "run":
        return call | {"title": tool.command, "rawInput": {"command": tool.command}}
    call |= {"title": f"{tool.action.title()} {tool.path}", "locations": [{"path": tool.full_path}]}
    return (
        call
        if tool.action == "read"
        else call | {"content": diff_content(tool.full_path, tool.before, tool.after)}
    )


main = Plain.main
