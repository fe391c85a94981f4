"""An agent that breaks the protocol on request. Unlike the fakes, it copies no real agent.

A prompt names one of the tricks below. The file in its first argument can name a stage and what to do there.
"""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

BIG = 20 * 2**20


def raw(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def frame(**fields):
    return json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n"


def update(kind, /, **fields):
    return frame(
        method="session/update", params={"sessionId": "s", "update": {"sessionUpdate": kind, **fields}}
    )


def say(text):
    return update("agent_message_chunk", content={"type": "text", "text": text})


def die(with_grandchild=False):
    if with_grandchild:
        subprocess.Popen(["sleep", "300"], start_new_session=True)
    print("last words", file=sys.stderr, flush=True)
    os._exit(7)


def deaf():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raw(say("deaf"))
    signal.pause()


def spill_environment():
    print(dict(os.environ), Path(os.environ["TRIPOD_HOME"], "token").read_text(), file=sys.stderr, flush=True)


NOT_PROTOCOL = [
    b"Loading...\n\n[1, 2]\n42\nnull\n{broken\n\xff\xfe\x00\n",
    b'{"level": "info", "id": 1}\n{"method": 5}\n{"id": {}, "result": 1}\n',
    b'{"method": "deep", "params": ' + b"[" * 600 + b"]" * 600 + b"}\n",
    b"\x1b[2Kno line break ",
]
UNKNOWN = [
    update("hologram"),
    update("tool_call_update", toolCallId="never announced", status="levitating", content=7, locations=[1]),
    update("plan", entries="none"),
    update("usage_update", used="many", size=None),
    update("config_option_update", configOptions=[{"type": "select", "options": 3}]),
    frame(method="session/update", params=[]),
    frame(method="_extra/news"),
    frame(id="q", method="_extra/question"),
    frame(id=999, result={}),
]
TRICKS = {
    "noise": lambda: raw(b"".join(NOT_PROTOCOL) + say("heard")),
    "unknown": lambda: raw(b"".join(UNKNOWN) + say("heard")),
    "odd text": lambda: raw(say("a\ud800\0\u2028b") + say("BYTE").replace(b"BYTE", b"\xff")),
    "big text": lambda: raw(say("word " * (BIG // 5))),
    "big output": lambda: raw(
        update(
            "tool_call",
            toolCallId="t",
            content=[{"type": "content", "content": {"type": "text", "text": "x" * BIG}}],
        )
    ),
    "flood": lambda: (sys.stderr.write("noise\n" * 2**20), raw(b"noise\n" * 100_000 + say("w ") * 10_000)),
    "endless line": lambda: [raw(b"x" * 2**20) for _ in range(1000)],
    "deaf": deaf,
    "spill": spill_environment,
}
AT_STAGE = {"die": die, "die, leaving a child": lambda: die(with_grandchild=True), "hang": signal.pause}
RESULTS = {
    "initialize": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}},
    "session/new": {"sessionId": "s"},
    "session/load": {},
}

if __name__ == "__main__":
    raw(b"Welcome to the rogue agent!\n")
    for line in sys.stdin:
        request, orders = json.loads(line), Path(sys.argv[1])
        method = request.get("method")
        if orders.exists() and (action := json.loads(orders.read_text()).get(method)):
            AT_STAGE[action]()
        if method == "session/prompt":
            text = request["params"]["prompt"][-1]["text"]
            TRICKS.get(text, lambda: raw(say("fine")))()
            raw(
                frame(id=request["id"], result={"stopReason": "teatime" if text == "unknown" else "end_turn"})
            )
        elif method in RESULTS:
            raw(frame(id=request["id"], result=RESULTS[method]))
