"""An agent that does only what the specification says, and really runs each `@@run` once it is allowed."""

import json
import re
import subprocess
import sys
from itertools import count

_OPTIONS = [
    {"optionId": "yes", "name": "Allow", "kind": "allow_once"},
    {"optionId": "no", "name": "Reject", "kind": "reject_once"},
]
_ids = count(1)


def send(**fields):
    print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}})


def run(command):
    id = f"call-{next(_ids)}"
    update("tool_call", toolCallId=id, kind="execute", title=command, rawInput={"command": command})
    asked = {"sessionId": "s", "toolCall": {"toolCallId": id}, "options": _OPTIONS}
    send(id=id, method="session/request_permission", params=asked)
    answer = next(frame for frame in map(json.loads, sys.stdin) if frame.get("id") == id)
    status, output = 1, "It was not allowed."
    if answer["result"]["outcome"].get("optionId") == "yes":
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        status, output = done.returncode, done.stdout
    content = [{"type": "content", "content": {"type": "text", "text": output}}]
    update("tool_call_update", toolCallId=id, status="failed" if status else "completed", content=content)


def prompt(blocks):
    *context, message = (block.get("text", "") for block in blocks)
    for command in re.findall(r"@@run (.*?)(?= @@|\Z)", message, re.DOTALL):
        run(command)
    update("agent_message_chunk", content={"type": "text", "text": "\n".join(("I was told:", *context))})
    return {"stopReason": "end_turn"}


if __name__ == "__main__":
    results = {"initialize": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}
    results |= {"session/new": {"sessionId": "s"}, "session/load": {}}
    for request in map(json.loads, sys.stdin):
        if request.get("method") == "session/prompt":
            send(id=request["id"], result=prompt(request["params"]["prompt"]))
        elif request.get("method") in results:
            send(id=request["id"], result=results[request["method"]])
