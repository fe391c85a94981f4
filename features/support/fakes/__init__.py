"""Stand-ins for the agents, which start fast and say what the real ones were recorded saying.

A prompt's text directs them (see script.py), and their folder steers and observes them (see folder.py).
Of the methods that the real ones have, they lack list, close, fork, delete and set_mode.
"""

import shlex
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
# The agent's own binary, the program that speaks ACP, and the variable that names an adapter.
_PROGRAMS = {
    "claude": ("claude", "claude-agent-acp", "TRIPOD_ADAPTER_CLAUDE"),
    "pi": ("pi", "pi-acp", "TRIPOD_ADAPTER_PI"),
    "opencode": (None, "opencode", None),
    "plain": (None, "plain-agent", None),
}


def fake_program(leg_id: str, folder: Path) -> Path:
    return folder / "bin" / _PROGRAMS[leg_id][1]


def install_fake(leg_id: str, folder: Path) -> dict[str, str]:
    """Gives the environment in which Tripod finds the fake. Those of several legs can be merged."""
    binary, _, adapter_variable = _PROGRAMS[leg_id]
    program, state = fake_program(leg_id, folder), folder / leg_id
    state.mkdir(parents=True, exist_ok=True)
    start = f"import sys; sys.path.append({str(ROOT)!r}); from {__name__}.{leg_id} import main; main()"
    python = shlex.join([sys.executable, "-I", "-S", "-c", start])
    # Each program names its own folder, since a merged environment has room for only one.
    _write_script(program, f'export FAKE_DIR={shlex.quote(str(state))}\nexec {python} "$0" "$@"')
    environment = {"TRIPOD_AGENT_PATH": str(program.parent), "FAKE_DIR": str(state)}
    if binary:
        _write_script(program.parent / binary, "exit 0")
        environment[adapter_variable] = str(program)
    return environment


def _write_script(path, body):
    path.parent.mkdir(exist_ok=True)
    # Renamed into place, so that a Tripod that is watching never finds half a program.
    draft = path.with_name(f".{path.name}")
    draft.write_text(f"#!/bin/sh\n{body}\n")
    draft.chmod(0o755)
    draft.replace(path)
