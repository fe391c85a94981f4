"""Claude Code's end of the gate, run as a hook with the door's file as its argument."""

import json
import socket
import sys

_NO_ANSWER = "Tripod did not answer, so the call was not made."
# These are questions to the user, which an "allow" would skip.
_INTERACTIVE = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode")


def _output(door_file: str) -> dict[str, str]:
    with open(door_file, "rb") as file:  # noqa: PTH123 (pathlib is slow to import)
        door = json.load(file)
    event = json.load(sys.stdin.buffer)
    name = event["hook_event_name"]
    request = {
        "secret": door["secret"],
        "hello": name == "SessionStart",
        "after": name.startswith("PostToolUse"),
        "id": event.get("tool_use_id"),
        "name": event.get("tool_name"),
        "input": event.get("tool_input"),
        "folder": event.get("cwd"),
    }
    with socket.create_connection(("127.0.0.1", door["port"])) as connection:
        connection.sendall(json.dumps(request).encode() + b"\n")
        refusal = str(json.load(connection.makefile("rb"))["refusal"])
    if refusal:
        return {"hookEventName": name, "additionalContext": refusal} if request["after"] else _denial(refusal)
    # Only in the sandbox. The user's own deny and ask rules still come after an "allow".
    is_free = "holding_modes" in door and event.get("permission_mode") not in (None, *door["holding_modes"])
    if is_free and name == "PreToolUse" and request["name"] not in _INTERACTIVE:
        return {"hookEventName": name, "permissionDecision": "allow"}
    return {}


def _denial(reason: str) -> dict[str, str]:
    return {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}


if __name__ == "__main__":
    try:
        output = _output(sys.argv[1])
    except (OSError, ValueError, KeyError):
        output = _denial(_NO_ANSWER)
    if output:
        print(json.dumps({"hookSpecificOutput": output}))
