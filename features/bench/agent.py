"""An ACP agent that costs next to nothing, so that what is measured is Tripod. A prompt is its order."""

import json
import os
import sys
import time

_CHUNK, _CHUNKS_A_SECOND = 200, 1000
_SENTENCE = "Sentence {0} has **bold** words, some `code`, and enough plain ones to pass for prose. "
SHAPES = {
    "prose": ("", _SENTENCE * 4 + "\n\n"),
    "paragraph": ("", _SENTENCE),
    "fence": ("```python\n", "total_{0} = compute(values[{0}], 'name')  # line {0}\n"),
    "table": (
        "| Row | Name | Note |\n|---|---|---|\n",
        "| {0} | `name_{0}` | a few **plain** words about it |\n",
    ),
}


def send(**frame):
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", **frame}) + "\n")
    sys.stdout.flush()


def update(**fields):
    send(method="session/update", params={"sessionId": "s", "update": fields})


_WORDS = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "TEXT"}}
_CHUNK_FRAME = json.dumps(
    {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": _WORDS}}
)


def stream(chunks, each_second):
    began, (head, tail) = time.monotonic(), _CHUNK_FRAME.split('"TEXT"')
    for number, text in enumerate(chunks, 1):
        os.write(1, f"{head}{json.dumps(text)}{tail}\n".encode())
        time.sleep(max(began + number / each_second - time.monotonic(), 0))


def answer(shape, size):
    head, unit = SHAPES[shape]
    first = time.time_ns() % 10**5 + 10**5
    text = (head + "".join(unit.format(first + number) for number in range(size // len(unit) + 1)))[:size]
    stream((text[start : start + _CHUNK] for start in range(0, size, _CHUNK)), _CHUNKS_A_SECOND)


def tick(seconds):
    stream((f"{time.time() * 1000:.1f} " for _ in range(seconds * 100)), 100)


def print_output(size):
    content = [{"type": "content", "content": {"type": "text", "text": "a line of output\n" * (size // 17)}}]
    update(
        sessionUpdate="tool_call",
        toolCallId="t",
        title="cat",
        kind="execute",
        status="completed",
        content=content,
    )
    stream(["Done."], 1000)


if __name__ == "__main__":
    results = {
        "initialize": {"agentCapabilities": {"sessionCapabilities": {"resume": {}}}},
        "session/new": {"sessionId": "s"},
    }
    for request in map(json.loads, sys.stdin):
        if request["method"] == "session/prompt":
            order, *arguments = json.loads(request["params"]["prompt"][-1]["text"])
            {"answer": answer, "tick": tick, "output": print_output}[order](*arguments)
        if "id" in request:
            send(id=request["id"], result=results.get(request["method"], {"stopReason": "end_turn"}))
