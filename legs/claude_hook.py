"""Claude Code's end of the gate, run as a hook with the door's file as its argument."""

import json
import socket
import sys


def _refusal(door_file: str) -> str:
    with open(door_file, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
        door = json.load(file)
    event = json.load(sys.stdin.buffer)
    request = {
        "secret": door["secret"],
        "hello": event["hook_event_name"] != "PreToolUse",
        "id": event.get("tool_use_id"),
        "name": event.get("tool_name"),
        "input": event.get("tool_input"),
        "folder": event.get("cwd"),
    }
    with socket.create_connection(("127.0.0.1", door["port"])) as connection:
        connection.sendall(json.dumps(request).encode() + b"\n")
        return str(json.load(connection.makefile("rb"))["refusal"])


if __name__ == "__main__":
    try:
        refusal = _refusal(sys.argv[1])
    except (OSError, ValueError, KeyError):
        refusal = "Tripod did not answer, so the call was not made."
    if refusal:
        decision = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": refusal,
        }
        print(json.dumps({"hookSpecificOutput": decision}))
