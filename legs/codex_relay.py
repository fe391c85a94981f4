"""Runs between codex-acp and `codex app-server`, and corrects the JSON lines that pass.

The adapter marks every folder as trusted, and drops or blurs some of what Codex reports. This is a script
with no import of Tripod's. Its first argument is the file of settings that codex.py writes.
"""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_OPENING = ("thread/start", "thread/resume", "thread/fork")
_OWN_REQUEST = "tripod"
_NO_HOOK = (
    "Codex did not load Tripod's hook, so Tripod could not check its tool calls. "
    "Switch hooks on in Codex's settings, or choose “Agent's own” approvals."
)
# Tripod's tools can wait for another agent's whole turn.
_OWN_SERVER = {"default_tools_approval_mode": "approve", "tool_timeout_sec": 86400}
_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")


def trust_levels(folder: str, is_trusted: bool) -> Json:
    """Every folder from which Codex could load settings, so that none is left to its own records."""
    levels: Json = {}
    for path in (Path(folder), Path(folder).resolve()):
        above = (path, *path.parents)
        root = next((one for one in above if os.path.exists(one / ".git")), path)  # noqa: PTH110 (never raises)
        for one in above:
            level = "trusted" if is_trusted and one.is_relative_to(root) else "untrusted"
            levels[str(one)] = {"trust_level": level}
    return levels


def as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_toml(key)}={as_toml(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)


class Corrections:
    """Changes a message in place, and gives more: to follow a request, or to precede a notification."""

    def __init__(self, settings: Json) -> None:
        self._settings = settings
        # By id: the running commands, and how much of their output has been streamed.
        self._commands: dict[str, Json] = {}
        self._streamed: dict[str, int] = {}
        self._limits: Json = {}

    def of_request(self, method: str, params: Json) -> list[Json]:
        if method in _OPENING:
            config = params["config"] = params.get("config") or {}
            # The adapter opens a second, ephemeral thread only to have a title written.
            is_trusted = self._settings["trusted"] and not params.get("ephemeral")
            config["projects"] = trust_levels(params.get("cwd") or str(Path.cwd()), is_trusted)
            config["features"] = config.get("features", {}) | self._settings["features"]
            for name in self._settings["own_servers"]:
                config.get("mcp_servers", {}).get(name, {}).update(_OWN_SERVER)
        elif method == "turn/interrupt":
            # Codex would leave the turn's commands running.
            return [
                {
                    "id": f"{_OWN_REQUEST}:{id}",
                    "method": "thread/backgroundTerminals/terminate",
                    "params": {
                        "threadId": started["threadId"],
                        "processId": started["item"].get("processId"),
                    },
                }
                for id, started in list(self._commands.items())
                if started["turnId"] == params.get("turnId")
            ]
        elif self._settings["sandboxed"] and (kind := (params.get("sandboxPolicy") or {}).get("type")):
            # Its own sandbox cannot start inside Tripod's, so Read-only has to ask about everything.
            params["sandboxPolicy"] = {"type": "externalSandbox", "networkAccess": "enabled"}
            if kind == "readOnly":
                params["approvalPolicy"] = "untrusted"
        return []

    def of_notification(self, method: str, params: Json) -> list[Json]:
        match method, params.get("item", {}).get("type"):
            case "error", _ if not params["willRetry"]:
                # The adapter passes it on as if the model had said it.
                error = params["error"]
                error["message"] = self._settings["error_prefix"] + _status_of(error) + error["message"]
            case "account/rateLimits/updated", _:
                self._limits[params["rateLimits"].get("limitId") or "codex"] = params["rateLimits"]
            case "thread/status/changed", _ if self._limits:
                # The adapter drops the limits, and passes a status on whole.
                params["status"]["rateLimits"] = list(self._limits.values())
            case "item/completed", "userMessage":
                # It does not say when steering has been taken up, either.
                status = {"type": "active", "activeFlags": [], "tookMessage": True}
                return [
                    {
                        "method": "thread/status/changed",
                        "params": {"threadId": params["threadId"], "status": status},
                    }
                ]
            case "hook/completed", _ if params["run"]["source"] == "sessionFlags":
                # The page has shown the user's own refusal already.
                if any(entry["text"].startswith("The user") for entry in params["run"]["entries"]):
                    params["run"]["status"] = "completed"
            case "item/started", "commandExecution":
                self._commands[params["item"]["id"]] = params
            case "item/commandExecution/outputDelta", _:
                id = params["itemId"]
                self._streamed[id] = self._streamed.get(id, 0) + len(params["delta"])
            case "item/completed", "commandExecution":
                return self._complete_output(params)
        return []

    def _complete_output(self, params: Json) -> list[Json]:
        item = params["item"]
        self._commands.pop(item["id"], None)
        for action in item["commandActions"]:
            # The adapter gives the output of a listing, but not of a read, even one that failed.
            if action["type"] == "read":
                action["type"] = "listFiles"
        whole = item["aggregatedOutput"] or ""
        if not 0 < self._streamed.pop(item["id"], 0) < len(whole):
            return []
        # Codex does not stream what a command prints in its first moments.
        place = {"threadId": params["threadId"], "turnId": params["turnId"], "itemId": item["id"]}
        delta = self._settings["redraw"] + whole
        return [{"method": "item/commandExecution/outputDelta", "params": place | {"delta": delta}}]


def _status_of(error: Json) -> str:
    info = error.get("codexErrorInfo")
    details = next(iter(info.values()), None) if isinstance(info, dict) else None
    status = details.get("httpStatusCode") if isinstance(details, dict) else None
    status = status or {"badRequest": 400, "internalServerError": 500, "serverOverloaded": 503}.get(str(info))
    return f"{status} " if status else ""


class Relay:
    def __init__(self, settings: Json, codex: "subprocess.Popen[bytes]") -> None:
        assert codex.stdin
        assert codex.stdout
        self._settings = settings
        self._to_codex, self._from_codex = codex.stdin, codex.stdout
        self._corrections = Corrections(settings)
        self._own_answers: queue.Queue[Json] = queue.Queue()
        self._writing = threading.Lock()
        self._side_threads: set[str] = set()

    def pass_requests(self) -> None:
        # Python cannot exit while a thread is reading sys.stdin itself.
        with suppress(BrokenPipeError), self._to_codex, open(0, "rb", closefd=False) as lines:
            for message in map(json.loads, lines):
                method, params = message.get("method", ""), message.get("params") or {}
                later = self._corrections.of_request(method, params)
                if method in _OPENING and self._settings["door"] and not self._has_gate(params):
                    self._tell_adapter({"id": message["id"], "error": {"code": -32600, "message": _NO_HOOK}})
                else:
                    for one in (message, *later):
                        self._tell_codex(one)

    def pass_reports(self) -> None:
        for line in self._from_codex:
            try:
                message = json.loads(line)
            except ValueError:
                continue
            if str(message.get("id")).startswith(_OWN_REQUEST):
                if message["id"] == _OWN_REQUEST:
                    self._own_answers.put(message)
                continue
            # What another version words differently goes on as it is.
            with suppress(LookupError, TypeError, AttributeError):
                self._note_servers(message)
                for added in self._corrections.of_notification(message["method"], message["params"]):
                    self._tell_adapter(added)
            self._tell_adapter(message)

    def _note_servers(self, message: Json) -> None:
        if (thread := message.get("result", {}).get("thread", {})).get("ephemeral"):
            self._side_threads.add(thread["id"])
        elif (
            message["method"] == "mcpServer/startupStatus/updated"
            and message["params"].get("threadId") not in self._side_threads
        ):
            with suppress(OSError), Path(self._settings["journal"]).open("a", encoding="utf-8") as journal:
                journal.write(json.dumps(message["params"]) + "\n")

    def _has_gate(self, params: Json) -> bool:
        """Codex runs no hook until the first turn, and skips one that it does not trust without a word."""
        folders = [params.get("cwd") or str(Path.cwd())]
        self._tell_codex({"id": _OWN_REQUEST, "method": "hooks/list", "params": {"cwds": folders}})
        if not any(
            hook.get("key") == self._settings["gate_key"]
            and hook.get("enabled")
            and hook.get("trustStatus") == "trusted"
            for listed in self._own_answers.get().get("result", {}).get("data", ())
            for hook in listed.get("hooks", ())
        ):
            return False
        door = self._settings["door"]
        with suppress(OSError), socket.create_connection(("127.0.0.1", door["port"])) as connection:
            connection.sendall(json.dumps({"secret": door["secret"], "hello": True}).encode() + b"\n")
            connection.recv(100)
        return True

    def _tell_codex(self, message: Json) -> None:
        self._to_codex.write(json.dumps(message).encode() + b"\n")
        self._to_codex.flush()

    def _tell_adapter(self, message: Json) -> None:
        with self._writing:
            sys.stdout.buffer.write(json.dumps(message).encode() + b"\n")
            sys.stdout.buffer.flush()


def _overrides(settings: Json) -> Json:
    overrides: Json = settings["overrides"] | {"projects": trust_levels(str(Path.cwd()), settings["trusted"])}
    if any(map(os.environ.get, _KEYS)):
        status = subprocess.run(
            [*settings["command"], "login", "status"], stdin=subprocess.DEVNULL, capture_output=True
        )
        if b"Not logged in" in status.stdout + status.stderr:
            # The adapter logs in with the key, which Codex would then keep on disk.
            overrides["cli_auth_credentials_store"] = "ephemeral"
    return overrides


def main(settings_file: str, *arguments: str) -> int:
    settings = json.loads(Path(settings_file).read_bytes())
    # A command that starts another adapter must not find this relay.
    del os.environ["CODEX_PATH"]
    flags = [word for key, one in _overrides(settings).items() for word in ("-c", f"{key}={as_toml(one)}")]
    command = [*settings["command"], *arguments, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as codex:
        relay = Relay(settings, codex)
        threading.Thread(target=relay.pass_requests, daemon=True).start()
        with suppress(BrokenPipeError):
            relay.pass_reports()
    return codex.returncode if codex.returncode >= 0 else 128 - codex.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
