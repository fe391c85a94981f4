"""Installs three agents that have no leg of their own."""

import asyncio
import os
import subprocess
import sys

from features.support.world import REAL_INSTALLS
from tripod.app.roster.installs import install_node

GPTME = REAL_INSTALLS / "gptme-0.35.1"
# Each has its programs in node_modules/.bin.
QWEN, COPILOT = REAL_INSTALLS / "qwen-code-0.24.4", REAL_INSTALLS / "copilot-1.0.102"


def install(folder, *commands, environment=None):
    if not (done := folder / "installed").exists():
        for command in commands:
            subprocess.run(command, env=environment, check=True)
        done.touch()


if __name__ == "__main__":
    node = asyncio.run(install_node(REAL_INSTALLS, os.environ, print))
    with_node = os.environ | {"PATH": f"{node.program.parent}{os.pathsep}{os.environ['PATH']}"}
    npm = ("npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix")
    install(QWEN, (*npm, QWEN, "--omit=optional", "@qwen-code/qwen-code@0.24.4"), environment=with_node)
    install(COPILOT, (*npm, COPILOT, "@github/copilot@1.0.102"), environment=with_node)
    pip = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--python", GPTME)
    install(
        GPTME,
        (sys.executable, "-m", "venv", "--without-pip", GPTME),
        (*pip, "install", "--no-compile", "gptme[acp]==0.35.1", "agent-client-protocol<1"),
    )
