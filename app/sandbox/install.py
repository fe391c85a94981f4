"""Finds and installs the runtime, and the programs that it needs."""

import asyncio
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.app.roster import pins
from tripod.app.roster.atomic import Progress, Site, install_folder
from tripod.app.roster.files import first_executable, is_executable, is_file
from tripod.app.roster.folders import path_folders
from tripod.app.roster.installs import InstallError, fetch_from_conda, lasting_node
from tripod.app.roster.nodes import Nodes
from tripod.app.roster.npm import run_npm

IS_LINUX = sys.platform == "linux"
# Each program's package on conda-forge.
_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat", "rg": "ripgrep"} if IS_LINUX else {}
_MODULE = Path("node_modules", pins.SANDBOX_PACKAGE, "dist", "index.js")


@dataclass(frozen=True)
class Runtime:
    node: Path
    module: Path
    programs: Mapping[str, Path]


def find_runtime(cache: Path, environment: Mapping[str, str]) -> Runtime | None:
    """None unless every part is there. Blocks."""
    module, nodes = pins.sandbox_folder(cache) / _MODULE, Nodes(cache, environment)
    programs = {name: found for name in _PACKAGES if (found := _find_program(name, cache, environment))}
    if not is_file(module) or len(programs) < len(_PACKAGES):
        return None
    node = nodes.at(pins.node_folder(cache) / "bin" / "node") or next(nodes.suitable(), None)
    return Runtime(node.program, module, programs) if node else None


async def install_runtime(cache: Path, environment: Mapping[str, str], progress: Progress) -> Runtime:
    if sys.platform not in ("linux", "darwin"):
        raise InstallError("The sandbox works only on Linux and macOS.")
    if runtime := await asyncio.to_thread(find_runtime, cache, environment):
        return runtime
    node = await lasting_node(cache, environment, progress)

    async def build(site: Site) -> None:
        for pin in pins.SANDBOX_PINS:
            shutil.copyfile(pin, site.result / pin.name)
        await run_npm(node, ("ci", "--omit=optional", "--ignore-scripts"), site.result, site, environment)

    folder = pins.sandbox_folder(cache)
    await install_folder("the sandbox", folder, build, lambda made: is_file(made / _MODULE), progress)
    for name in _PACKAGES:
        if not await asyncio.to_thread(_find_program, name, cache, environment):
            await _install_program(name, cache, environment, progress)
    if runtime := await asyncio.to_thread(find_runtime, cache, environment):
        return runtime
    raise InstallError(f"The sandbox was installed in {folder}, but a part of it is missing.")


def _package_folder(name: str, cache: Path) -> Path:
    return cache.absolute() / _PACKAGES[name]


def _find_program(name: str, cache: Path, environment: Mapping[str, str]) -> Path | None:
    """The system's own come first, since its security policy may allow only those."""
    folders = (Path("/usr/bin"), *path_folders(environment), _package_folder(name, cache) / "bin")
    return first_executable(folder / name for folder in folders)


async def _install_program(
    name: str, cache: Path, environment: Mapping[str, str], progress: Progress
) -> None:
    package = _PACKAGES[name]
    target = _package_folder(name, cache)

    async def build(site: Site) -> None:
        await fetch_from_conda(package, target, site, environment)

    await install_folder(package, target, build, lambda made: is_executable(made / "bin" / name), progress)
