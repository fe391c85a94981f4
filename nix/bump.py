"""`make bump PIN=package@version`: moves one pin, installs it, and probes the agent that it belongs to."""

import asyncio
import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from tripod.app.cli.home import Home
from tripod.app.roster import pins
from tripod.app.roster.installs import install_node
from tripod.legs import BUILT_IN

_NIX = Path(__file__).resolve().parent
_TRIPOD = Path(sys.executable).with_name("tripod")


def _archive(path: Path) -> Iterator[bytes]:
    """The words of Nix's archive format, whose hash a fixed-output derivation states."""
    yield from (b"(", b"type")
    if path.is_dir():
        yield b"directory"
        for child in sorted(path.iterdir(), key=lambda child: os.fsencode(child.name)):
            yield from (b"entry", b"(", b"name", os.fsencode(child.name), b"node", *_archive(child), b")")
    else:
        executable = (b"executable", b"") if path.stat().st_mode & 0o100 else ()
        yield from (b"regular", *executable, b"contents", path.read_bytes())
    yield b")"


def _output_hash(folder: Path) -> str:
    digest = hashlib.sha256()
    for word in (b"nix-archive-1", *_archive(folder)):
        digest.update(len(word).to_bytes(8, "little") + word + bytes(-len(word) % 8))
    return f"sha256-{base64.b64encode(digest.digest()).decode()}"


def _bump_adapter(pin: str, lock: str) -> None:
    node = asyncio.run(install_node(Home.from_environment(os.environ).installs, os.environ, print))
    environment = os.environ | {"PATH": f"{node.program.parent}{os.pathsep}{os.environ['PATH']}"}

    def npm(folder: Path, *words: str) -> None:
        subprocess.run(
            ["npm", *words, "--ignore-scripts", "--audit=false", "--fund=false"],
            cwd=folder,
            env=environment,
            check=True,
        )

    npm(
        _NIX / lock,
        "install",
        pin,
        "--save-exact",
        "--package-lock-only",
        "--omit-lockfile-registry-resolved",
    )
    # As acp-agent.nix builds it, so that no Nix is needed here.
    with TemporaryDirectory() as temporary:
        for file in pins.adapter_pins(lock):
            shutil.copy(file, temporary)
        npm(folder := Path(temporary), "ci", "--omit=optional", "--bin-links=false")
        for name in ("package.json", "package-lock.json", "node_modules/.package-lock.json"):
            (folder / name).unlink()
        subprocess.run(["find", folder, "-type", "d", "-empty", "-delete"], check=True)
        (_NIX / lock / "output-hash").write_text(_output_hash(folder) + "\n")


def main(pin: str) -> int:
    package, _, version = pin.rpartition("@")
    owners = {
        name: leg for leg in BUILT_IN for name in (leg.package, leg.adapter and leg.adapter.package) if name
    }
    if package not in owners or not version[:1].isdigit():
        sys.exit(f"Give PIN=PACKAGE@VERSION, with an exact version. The packages are: {', '.join(owners)}.")
    leg = owners[package]
    files = (
        _NIX / "agents.json",
        *(file for lock in pins.LOCKS for file in (_NIX / lock).iterdir() if file.is_file()),
    )
    before = {file: file.read_bytes() for file in files}
    try:
        if package in pins.TESTED_VERSIONS:
            versions = pins.TESTED_VERSIONS | {package: version}
            (_NIX / "agents.json").write_text(json.dumps(versions, indent=2) + "\n")
        elif leg.adapter:
            _bump_adapter(pin, leg.adapter.lock)
        subprocess.run([_TRIPOD, "install", leg.id], check=True)
    except subprocess.CalledProcessError:
        for file, data in before.items():
            file.write_bytes(data)
        sys.exit(f"{pin} could not be installed, so the pin stays where it was.")
    pins.TESTED_VERSIONS.update(json.loads((_NIX / "agents.json").read_text()))
    tested = pins.agent_folder(Home.from_environment(os.environ).installs, leg) / "bin"
    return subprocess.run(
        [_TRIPOD, "probe", leg.id], env=os.environ | {"TRIPOD_AGENT_PATH": str(tested)}
    ).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
