"""What the real agents said, as features.support.record wrote it down.

Each line is {"from": "client" | "agent", "frame": {...}}. A second `initialize` starts a new process.
"""

import json
from pathlib import Path

TRACES = Path(__file__).parent


def read_trace(leg_id, name):
    with (TRACES / leg_id / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
