"""A fake's folder, FAKE_DIR.

The fake writes:
  launches.jsonl   {"argv", "environment", "cwd", "pid"} for each start
  frames.jsonl     {"pid", "frame"} for each frame received
  sessions/        one file a session, so that another process can resume it

A test creates:
  release-GATE     opens `@@hold GATE`
  hold-start       keeps session/new, load and resume from answering until it is removed
  no-login         the agent has no credentials
  crash-at-start   a line on stderr, then exit code 1
  early-prologue   pi's banner comes before the answer that announces it
  late-prologue    pi's banner comes only after the first prompt
"""

import json
from pathlib import Path


class FakeFolder:
    def __init__(self, path):
        self.path = Path(path)

    def has(self, switch):
        return (self.path / switch).exists()

    def log(self, name, **record):
        with (self.path / f"{name}.jsonl").open("ab", buffering=0) as lines:
            lines.write(json.dumps(record).encode() + b"\n")

    def logged(self, name):
        path = self.path / f"{name}.jsonl"
        # The last piece is empty, or a line that is still being written.
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def save(self, session):
        path = self._session_path(session["id"])
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(session))
        draft.replace(path)

    def session(self, session_id):
        path = self._session_path(session_id)
        return json.loads(path.read_text()) if path.exists() else None

    def _session_path(self, session_id):
        return self.path / "sessions" / f"{session_id}.json"
