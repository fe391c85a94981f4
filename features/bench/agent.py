"""An ACP agent that costs next to nothing, so that what is measured is Tripod. A prompt is its order."""

import json
import os
import random
import sys
import time
from functools import cache

_CHUNK, _CHUNKS_A_SECOND = 200, 250
BYTES_A_SECOND = _CHUNK * _CHUNKS_A_SECOND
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


def tick(seconds, since=0):
    """Each chunk is the size of a token, and says when it was sent."""
    stream((f"{round(time.time() * 1000 - since) % 10**5:05} " for _ in range(seconds * 100)), 100)


def flood(size):
    stream(["word " * (size // 5)], 1000)


@cache
def log(size):
    """Lines that differ, as a build's do."""
    choose = random.Random(0).getrandbits
    line = "{0:08} compiled src/module_{1}/file_{2}.c in {3} ms, sum {4:08x}\n"
    lines = (line.format(n, choose(6), choose(12), choose(9), choose(32)) for n in range(size // 60))
    return "".join(lines)[:size]


def print_output(size):
    content = [{"type": "content", "content": {"type": "text", "text": log(size)}}]
    update(
        sessionUpdate="tool_call",
        toolCallId="t",
        title="cat",
        kind="execute",
        status="completed",
        content=content,
    )
    stream(["Done."], 1000)


def make_calls(count, each_second=25):
    began = time.monotonic()
    for number in range(count):
        id, content = (
            f"{began}-{number}",
            [{"type": "content", "content": {"type": "text", "text": log(600)}}],
        )
        update(sessionUpdate="tool_call", toolCallId=id, title=f"make step-{number}", kind="execute")
        update(sessionUpdate="tool_call_update", toolCallId=id, status="completed", content=content)
        time.sleep(max(began + (number + 1) / each_second - time.monotonic(), 0))
    stream(["Done."], 1000)


if __name__ == "__main__":
    results = {
        "initialize": {"agentCapabilities": {"sessionCapabilities": {"resume": {}}}},
        "session/new": {"sessionId": "s"},
    }
    orders = {
        "answer": answer,
        "tick": tick,
        "flood": flood,
        "prepare": log,
        "output": print_output,
        "calls": make_calls,
    }
    for request in map(json.loads, sys.stdin):
        if request["method"] == "session/prompt":
            order, *arguments = json.loads(request["params"]["prompt"][-1]["text"])
            orders[order](*arguments)
        if "id" in request:
            send(id=request["id"], result=results.get(request["method"], {"stopReason": "end_turn"}))
