"""A blocking ACP client that keeps every frame, for the recorder and for testing the fakes."""

import json
import subprocess
import threading

DEADLINE_SECONDS = 180


def is_call(method):
    return lambda frame: frame.get("method") == method


def mentions(text):
    return lambda frame: text in json.dumps(frame)


class WireClient:
    def __init__(self, command, environment, cwd, deadline=DEADLINE_SECONDS, stderr=None):
        self.trace = []
        self._deadline = deadline
        self._changed = threading.Condition()
        self._last_id = 0
        self._ended = False
        self.process = subprocess.Popen(
            command, env=environment, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def write(self, frame):
        with self._changed:
            self.trace.append({"from": "client", "frame": frame})
        self.process.stdin.write(json.dumps(frame).encode() + b"\n")
        self.process.stdin.flush()

    def send(self, method, params):
        self._last_id += 1
        self.write({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params})
        return self._last_id

    def notify(self, method, params):
        self.write({"jsonrpc": "2.0", "method": method, "params": params})

    def reply(self, request, result):
        self.write({"jsonrpc": "2.0", "id": request["id"], "result": result})

    def ask(self, method, params):
        return self.answer_to(self.send(method, params))

    def answer_to(self, request_id):
        return self.until(lambda frame: "method" not in frame and frame["id"] == request_id)

    def heard(self, since=0):
        return [line["frame"] for line in self.trace[since:] if line["from"] == "agent"]

    def until(self, matches, since=0):
        """The agent's first frame that matches, from line `since` of the trace on."""

        def find():
            return next(filter(matches, self.heard(since)), None)

        with self._changed:
            self._changed.wait_for(lambda: find() or self._ended, self._deadline)
            frame = find()
        assert frame, f"the frame never came; the last were {self.trace[-3:]}"
        return frame

    def until_quiet(self, seconds):
        with self._changed:
            while self._changed.wait(seconds):
                pass

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._reader.join(10)

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                with self._changed:
                    self.trace.append({"from": "agent", "frame": json.loads(line)})
                    self._changed.notify_all()
        with self._changed:
            self._ended = True
            self._changed.notify_all()
