"""JSON-RPC on stdio, from the agent's side."""

import asyncio
import itertools
import json
import os
import sys
import traceback


class Refusal(Exception):
    """Answers the request that is being handled with an error."""

    def __init__(self, code, message, data=None):
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})


def die(last_output, exit_code):
    print(last_output, file=sys.stderr, flush=True)
    os._exit(exit_code)


class Connection:
    def __init__(self, folder):
        self._folder = folder
        self._ids = itertools.count()
        self.answers = {}

    def send(self, **frame):
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", **frame}) + "\n")
        sys.stdout.flush()

    def request(self, method, params):
        """Gives the id under which the client's answer will be in `answers`."""
        request_id = next(self._ids)
        self.send(id=request_id, method=method, params=params)
        return request_id

    async def serve(self, handlers):
        """Runs until stdin closes. A handler takes the request's id and params, and sends its own answer."""
        lines = asyncio.StreamReader(limit=2**30)
        await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(lines), sys.stdin
        )
        tasks = []
        async for line in lines:
            tasks.append(asyncio.create_task(self._take(json.loads(line), handlers)))

    async def _take(self, frame, handlers):
        # Logged here, so that a test that sees the line knows that the frame has had its first effect.
        self._folder.log("frames", pid=os.getpid(), frame=frame)
        method = frame.get("method")
        try:
            if method is None:
                self.answers[frame["id"]] = frame
            elif method in handlers:
                await handlers[method](frame.get("id"), frame.get("params") or {})
            else:
                raise Refusal(-32601, f'"Method not found": {method}', {"method": method})
        except Refusal as refusal:
            if "id" in frame:
                self.send(id=frame["id"], error=refusal.error)
        except Exception:
            die(traceback.format_exc(), 70)
