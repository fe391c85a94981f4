"""A small machine in a temporary folder, with stand-ins for Node, npm and conda-forge."""

import asyncio
import hashlib
import io
import json
import shutil
import tarfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest

from tripod.app.roster import folders, installs, pins
from tripod.app.roster.roster import Candidate, Roster
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg

_TOOLS = ("cat", "chmod", "cp", "mkdir", "sleep")
_PLACEHOLDER = "/opt/placeholder" + "_" * 200

# A test steers it with files in $CONTROL: `before.sh` runs first, and it waits while `hold` exists.
_NPM = """#!/bin/sh
echo "$(command -v node) $*" >> "$CONTROL/npm.log"
[ ! -e "$CONTROL/before.sh" ] || . "$CONTROL/before.sh"
if [ -e "$CONTROL/hold" ]; then
  sleep 600 &
  echo "$$ $!" > "$CONTROL/pids"
  while [ -e "$CONTROL/hold" ]; do sleep 0.02; done
  kill $!
fi
case "$1" in
  ci)
    [ -e package-lock.json ] || exit 1
    for package in @agentclientprotocol/claude-agent-acp @agentclientprotocol/codex-acp pi-acp; do
      mkdir -p node_modules/$package/dist && : > node_modules/$package/dist/index.js
    done ;;
  install)
    mkdir -p "node_modules/${2%@*}" node_modules/.bin
    echo "${2##*@}" > "node_modules/${2%@*}/version" ;;
  run)
    for name in claude pi opencode; do
      program="${PWD%/node_modules/*}/node_modules/.bin/$name"
      printf '#!/bin/sh\\n: > "$HOME/.settings"\\necho "%s (Agent)"\\n' "$(cat version)" > "$program"
      chmod +x "$program"
    done ;;
esac
"""


def write_program(path: Path, text: str = "#!/bin/sh\n") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def _node_script(version: str) -> str:
    return f'#!/bin/sh\necho "$0" >> "$CONTROL/node.log"\n[ "$1" = --version ] && echo v{version}\n'


class Machine:
    def __init__(self, root: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.root = root
        self.bin, self.home, self.control = root / "bin", root / "home", root / "control"
        self.cache, self.channel = root / "the cache", root / "channel"
        for folder in (self.bin, self.home, self.control):
            folder.mkdir()
        for tool in _TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool) or tool)
        self.environment = {"HOME": str(self.home), "PATH": str(self.bin), "CONTROL": str(self.control)}
        self.changes: list[tuple[Candidate, ...]] = []
        monkeypatch.setattr(folders, "SYSTEM_PLACES", ())
        monkeypatch.setattr(installs, "CHANNEL", self.channel.as_uri())
        self._write_index({})

    @property
    def own_node(self) -> Path:
        return pins.node_folder(self.cache) / "bin" / "node"

    @property
    def leftovers(self) -> list[Path]:
        return list(self.cache.glob(".unfinished/*/*"))

    def add_node(self, version: str, folder: Path | None = None, npm: bool = True) -> Path:
        if npm:
            write_program((folder or self.bin) / "npm", _NPM)
        return write_program((folder or self.bin) / "node", _node_script(version))

    def add_adapters(self) -> None:
        for script in pins.adapter_scripts(pins.adapters_folder(self.cache)):
            write_program(script)

    def publish_node(self, script: str = "") -> None:
        """Put a real, tiny conda package on the channel, with its prefix written into the file `prefix`."""
        version = f"{pins.NODE_SERIES}.1"
        index = {"name": "nodejs", "version": version, "build": "0", "build_number": 0, "subdir": "noarch"}
        contents = {"bin/node": script or _node_script(version), "bin/npm": _NPM, "prefix": _PLACEHOLDER}
        paths = [{"_path": name, "path_type": "hardlink"} for name in contents]
        paths[-1] |= {"prefix_placeholder": _PLACEHOLDER, "file_mode": "text"}
        contents["info/index.json"] = json.dumps(index)
        contents["info/paths.json"] = json.dumps({"paths_version": 1, "paths": paths})
        package = self.channel / "noarch" / f"nodejs-{version}-0.tar.bz2"
        with tarfile.open(package, "w:bz2") as archive:
            for name, text in contents.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(text), 0o755
                archive.addfile(member, io.BytesIO(text.encode()))
        self._write_index(
            {package.name: index | {"sha256": hashlib.sha256(package.read_bytes()).hexdigest()}}
        )

    def _write_index(self, packages: dict[str, object]) -> None:
        (self.channel / "noarch").mkdir(parents=True, exist_ok=True)
        (self.channel / "noarch" / "repodata.json").write_text(json.dumps({"packages": packages}))

    def before_npm(self, script: str) -> None:
        (self.control / "before.sh").write_text(script)

    def hold_npm(self) -> None:
        (self.control / "hold").touch()

    def release_npm(self) -> None:
        (self.control / "hold").unlink()

    async def held_processes(self) -> list[psutil.Process]:
        """Wait until npm is held, and give it and its child."""
        await until(lambda: self.log("pids"))
        return [psutil.Process(int(pid)) for pid in self.log("pids")[0].split()]

    def log(self, name: str) -> list[str]:
        path = self.control / name
        return path.read_text().splitlines() if path.exists() else []

    @asynccontextmanager
    async def roster(self, legs: Sequence[Leg] = BUILT_IN) -> AsyncIterator[Roster]:
        roster: Roster = Roster(
            legs, self.cache, self.environment, lambda: self.changes.append(roster.candidates)
        )
        try:
            async with asyncio.timeout(60):
                yield roster
        finally:
            await roster.close()

    def settle(self, leg: Leg) -> Candidate:
        async def settle() -> Candidate:
            async with self.roster([leg]) as roster:
                return await roster.settled(leg.id)

        return asyncio.run(settle())


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110 (the conditions are about other processes)
            await asyncio.sleep(0.01)


def have_ended(processes: Sequence[psutil.Process]) -> bool:
    def has_ended(process: psutil.Process) -> bool:
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))
