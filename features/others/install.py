"""Installs the two agents that Tripod was not built against. Together they are too large for `make test`."""

import asyncio
import os
import subprocess
import sys

from features.support.world import REAL_INSTALLS
from tripod.app.roster.installs import install_node

GPTME, CODEX = REAL_INSTALLS / "gptme-0.35.1", REAL_INSTALLS / "codex-acp-0.16.0"

if __name__ == "__main__":
    if not (GPTME / "bin" / "gptme-acp").exists():
        subprocess.run([sys.executable, "-m", "venv", GPTME], check=True)
        wanted = ("gptme[acp]==0.35.1", "agent-client-protocol<1")
        subprocess.run([GPTME / "bin" / "pip", "install", "--quiet", *wanted], check=True)
    if not (CODEX / "node_modules" / ".bin" / "codex-acp").exists():
        node = asyncio.run(install_node(REAL_INSTALLS, os.environ, print))
        environment = os.environ | {"PATH": f"{node.program.parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(
            ["npm", "install", "--prefix", CODEX, "--ignore-scripts", "@zed-industries/codex-acp@0.16.0"],
            env=environment,
            check=True,
        )
