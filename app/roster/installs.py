"""The three things that Tripod installs: Node, the adapters, and an agent's tested version."""

import asyncio
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from tripod.app.roster import pins
from tripod.app.roster.atomic import Progress, Site, install_folder
from tripod.app.roster.failures import InstallError, StepError
from tripod.app.roster.files import is_executable, is_file
from tripod.app.roster.nodes import Node, Nodes, parse_version
from tripod.app.roster.npm import install_environment, run_npm
from tripod.app.roster.steps import run_step
from tripod.legs.fields.program import SHARED_LOCK
from tripod.legs.leg import Leg

__all__ = [
    "InstallError",
    "fetch_from_conda",
    "install_adapters",
    "install_agent",
    "install_node",
    "lasting_node",
]

CHANNEL = "conda-forge"
VERSION_CHECK_SECONDS = 60.0
_CONDA_FETCH = Path(__file__).with_name("conda_fetch.py")


async def fetch_from_conda(spec: str, target: Path, site: Site, environment: Mapping[str, str]) -> None:
    # The environment that was given need not be the one that makes rattler importable.
    imports = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = (sys.executable, "-P", _CONDA_FETCH, CHANNEL, spec, site.result, target, site.downloads)
    await run_step(f"the download from {CHANNEL}", command, site.scratch, {**environment, **imports})


async def install_node(cache: Path, environment: Mapping[str, str], progress: Progress) -> Node:
    target = pins.node_folder(cache)
    nodes = Nodes(cache, environment)

    async def build(site: Site) -> None:
        await fetch_from_conda(f"nodejs {pins.NODE_SERIES}.*", target, site, environment)

    def is_complete(folder: Path) -> bool:
        node = nodes.at(folder / "bin" / "node")
        return bool(node and node.suitable and node.npm)

    await install_folder(f"Node {pins.NODE_SERIES}", target, build, is_complete, progress)
    return Node(target / "bin" / "node", parse_version(pins.NODE_SERIES))


async def install_adapters(
    node: Node, cache: Path, environment: Mapping[str, str], progress: Progress, lock: str = SHARED_LOCK
) -> None:
    async def build(site: Site) -> None:
        for pin in pins.adapter_pins(lock):
            shutil.copyfile(pin, site.result / pin.name)
        await run_npm(node, ("ci", "--omit=optional", "--ignore-scripts"), site.result, site, environment)

    def is_complete(folder: Path) -> bool:
        return all(map(is_file, pins.adapter_scripts(folder, lock)))

    await install_folder("the adapters", pins.adapters_folder(cache, lock), build, is_complete, progress)


async def install_agent(leg: Leg, cache: Path, environment: Mapping[str, str], progress: Progress) -> Path:
    """Install the tested version with all that it needs to start, and return its binary."""
    if leg.package not in pins.TESTED_VERSIONS:
        raise InstallError(f"Tripod has no tested version of {leg.name} to install.")
    version = pins.TESTED_VERSIONS[leg.package]
    target = pins.agent_folder(cache, leg)
    program = Path("bin", leg.binary)

    def is_complete(folder: Path) -> bool:
        return is_executable(folder / program)

    if leg.adapter:
        node = await lasting_node(cache, environment, progress)
        await install_adapters(node, cache, environment, progress, leg.adapter.lock)
    elif is_complete(target):
        return target / program
    else:
        found = await asyncio.to_thread(Nodes(cache, environment).with_npm)
        node = found or await install_node(cache, environment, progress)

    async def build(site: Site) -> None:
        (site.result / "package.json").write_text('{"private": true}\n')
        request = ("install", f"{leg.package}@{version}", "--include=optional", "--ignore-scripts")
        await run_npm(node, request, site.result, site, environment)
        # Of all the install scripts, only the agent's own is run: it puts the platform's binary in place.
        homeless = _with_home(site.scratch, environment)
        package = site.result / "node_modules" / leg.package
        await run_npm(node, ("run", "postinstall", "--if-present"), package, site, homeless)
        (site.result / program).parent.mkdir()
        (site.result / program).symlink_to(Path("..", "node_modules", ".bin", leg.binary))
        await _check_version(site.result / program, version, install_environment(node, site, homeless))

    await install_folder(f"{leg.name} {version}", target, build, is_complete, progress)
    return target / program


async def lasting_node(cache: Path, environment: Mapping[str, str], progress: Progress) -> Node:
    """Tripod's own, because a later run may not have this PATH; else, as on musl or NixOS, the user's."""
    try:
        return await install_node(cache, environment, progress)
    except InstallError as error:
        found = await asyncio.to_thread(Nodes(cache, environment).with_npm)
        if found is None:
            raise
        progress(f"{str(error).splitlines()[0]} Using {found.program} instead.")
        return found


def _with_home(home: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Agents write their settings and caches on any run, even of `--version`."""
    kept = {name: value for name, value in environment.items() if not name.startswith("XDG_")}
    return {**kept, "HOME": str(home)}


async def _check_version(program: Path, version: str, environment: Mapping[str, str]) -> None:
    name = f"{program.name} --version"
    try:
        async with asyncio.timeout(VERSION_CHECK_SECONDS):
            answer = await run_step(name, (program, "--version"), Path(environment["HOME"]), environment)
    except TimeoutError:
        raise StepError(f"{name} did not answer") from None
    if parse_version(version) not in map(parse_version, answer.split()):
        raise StepError(f"{name} gave another version", answer)
