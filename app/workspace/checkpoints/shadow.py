"""Tripod's own git directory for a project. No setting of the user's, or of the project's, reaches it."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tripod.app.agent_folders import outside_environment
from tripod.app.workspace.checkpoints.versions import CheckpointError

_STEP_SECONDS = 30
_FILES = {
    "HEAD": "ref: refs/heads/none\n",
    "config": "[core]\nlooseCompression = 1\nprotectNTFS = false\nsafecrlf = false\n",
    # Bytes are stored as they are, whatever the project's .gitattributes say.
    "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
}


@dataclass(frozen=True)
class ShadowRepository:
    folder: Path

    def prepare(self) -> None:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("objects", "refs", "info"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        for name, text in _FILES.items():
            # On a full disk, writing it again would empty it.
            if not (file := self.folder / name).exists() or file.read_text() != text:
                file.write_text(text)
        # Left by a git that was killed; only one runs here at a time.
        (self.folder / "index.lock").unlink(missing_ok=True)

    def git(self, tree: Path, *arguments: str, paths: Iterable[str] = (), index: str = "index") -> str:
        environment = {
            "PATH": outside_environment(os.environ)["PATH"],
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_DIR": str(self.folder),
            "GIT_WORK_TREE": str(tree),
            "GIT_INDEX_FILE": str(self.folder / index),
        }
        given = os.fsencode("".join(f"{path}\0" for path in paths))
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=tree,
                env=environment,
                input=given,
                capture_output=True,
                timeout=_STEP_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CheckpointError(f"git took over {_STEP_SECONDS} seconds") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise CheckpointError(f"git failed: {said or f'exit status {done.returncode}'}")
        return os.fsdecode(done.stdout)


def split(listed: str) -> list[str]:
    return listed.split("\0")[:-1]
