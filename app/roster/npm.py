"""Running the npm that belongs to a Node."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from tripod.app.roster.atomic import Site
from tripod.app.roster.failures import StepError
from tripod.app.roster.folders import path_folders
from tripod.app.roster.nodes import Node
from tripod.app.roster.steps import run_step

# The user's registry, proxy and certificates apply; settings that would change the result do not.
_SETTINGS = (
    "--global=false",
    "--workspaces=false",
    "--bin-links=true",
    "--package-lock=true",
    "--audit=false",
    "--fund=false",
    "--update-notifier=false",
    "--color=false",
    # When downloads fail, `npm ci` may give the cause only at this level.
    "--loglevel=http",
    # By default npm takes over a minute to admit that there is no network.
    "--fetch-retry-mintimeout=500",
    "--fetch-retry-maxtimeout=3000",
)


async def run_npm(
    node: Node, arguments: Sequence[str], folder: Path, site: Site, environment: Mapping[str, str]
) -> None:
    if node.npm is None:
        raise StepError(f"{node.program} has no npm beside it")
    command = (str(node.npm), *arguments, *_SETTINGS, f"--cache={site.downloads}")
    output = await run_step("npm", command, folder, install_environment(node, site, environment))
    # Some versions of npm exit with 0 after this, with packages missing.
    if "Exit handler never called" in output:
        raise StepError("npm gave up, as it does when downloads fail; check the network", output)


def install_environment(node: Node, site: Site, environment: Mapping[str, str]) -> dict[str, str]:
    folders = (node.program.parent, *path_folders(environment), os.defpath)
    return {**environment, "PATH": os.pathsep.join(map(str, folders)), "TMPDIR": str(site.scratch)}
