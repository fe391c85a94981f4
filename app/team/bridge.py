"""A script that offers the tools at a URL on stdio, for an agent that takes no HTTP servers."""

import json
import os
import sys
import threading
from http.client import HTTPException
from urllib.request import ProxyHandler, Request, build_opener

_WRITING = threading.Lock()


def _write(frame: bytes) -> None:
    with _WRITING:
        sys.stdout.buffer.write(frame.strip() + b"\n")
        sys.stdout.buffer.flush()


def _relay(line: bytes) -> None:
    headers = {
        "Authorization": f"Bearer {os.environ['TRIPOD_TOOLS_KEY']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    try:
        with build_opener(ProxyHandler({})).open(Request(sys.argv[1], line, headers)) as response:
            for row in response:
                if row.startswith((b"data: {", b"{")):
                    _write(row.removeprefix(b"data: "))
    except (OSError, HTTPException) as error:
        if (id := json.loads(line).get("id")) is not None:
            _write(
                json.dumps(
                    {"jsonrpc": "2.0", "id": id, "error": {"code": -32603, "message": str(error)}}
                ).encode()
            )


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        threading.Thread(target=_relay, args=(line,), daemon=True).start()
