"""`make bench`: Tripod beside opencode's own web UI, and how it grows. See docs/performance.md."""

import os
import platform
from argparse import ArgumentParser
from functools import partial

from playwright.sync_api import sync_playwright

from features.bench import (
    branches,
    first_word,
    growth,
    load,
    quick_open,
    rivalry,
    roster,
    sandbox,
    terminal,
    watching,
)
from features.bench.table import Table
from features.support.browser import launch
from tripod.legs import BUILT_IN

PARTS = {
    "peer": rivalry.measure,
    **{f"first-word-{leg.id}": partial(first_word.measure, leg=leg) for leg in BUILT_IN},
    "roster": roster.measure,
    "idle-agents": roster.idle_agents,
    "list": roster.list_command,
    "answers": growth.answers,
    "entries": growth.entries,
    "conversations": growth.conversations,
    "search": growth.search,
    "checkpoint": growth.checkpoint,
    "worktree": branches.worktree,
    "changes": branches.changes,
    "quick-open": quick_open.measure,
    "terminal-echo": terminal.echo,
    "terminal-flood": terminal.flood,
    "idle-branches": branches.idle_branches,
    "sandbox-start": sandbox.start,
    "sandbox-tests": sandbox.tests,
    "long-turn": watching.long_turn,
    "crowd": load.crowd,
    "endurance": load.endurance,
}

parser = ArgumentParser("make bench ARGS=")
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
parser.add_argument(
    "--rounds",
    type=int,
    default=5,
    help="of the parts peer, first-word-*, roster, crowd, quick-open, terminal-* and sandbox-*",
)
given = parser.parse_args()
if unknown := set(given.parts) - PARTS.keys():
    parser.error(f"there is no part called {min(unknown)}")

with sync_playwright() as playwright:
    table = Table(launch(playwright), given.rounds)
    print(f"{os.cpu_count()} cores, Python {platform.python_version()}, Chromium {table.browser.version}\n")
    table.begin()
    for name in given.parts or PARTS:
        PARTS[name](table)
