"""Runs Biome's linter and TypeScript's strict checker on the JavaScript that unchecked.txt does not list."""

import os
import subprocess
import sys
from pathlib import Path

from features.support.world import REAL_INSTALLS
from tripod.app.roster.nodes import Nodes

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TOOLS = HERE / "node_modules"
BUNDLES = ROOT / "static" / "bundles"
TYPE_OPTIONS = "--noEmit --allowJs --checkJs --strict --target esnext --module preserve --types node"


def checked_files(*folders):
    unchecked = (HERE / "unchecked.txt").read_text().splitlines()
    found = (path for folder in folders for path in (ROOT / folder).rglob("*.*js"))
    names = (path.relative_to(ROOT).as_posix() for path in found if {TOOLS, BUNDLES}.isdisjoint(path.parents))
    return sorted(name for name in names if name not in unchecked)


def install_tools():
    node = Nodes(REAL_INSTALLS, os.environ).with_npm()
    assert node, "Node is missing: run `make agents`"
    os.environ["PATH"] = f"{node.program.parent}{os.pathsep}{os.environ['PATH']}"
    installed = TOOLS / ".package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < (HERE / "package-lock.json").stat().st_mtime:
        subprocess.run([node.npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=HERE, check=True)


def main():
    install_tools()
    source = checked_files("app", "legs", "static")
    lint = [TOOLS / ".bin" / "biome", "lint", "--error-on-warnings", *source, *checked_files("features")]
    subprocess.run(lint, cwd=ROOT, check=True)
    check = [TOOLS / ".bin" / "tsc", *TYPE_OPTIONS.split(), "--typeRoots", TOOLS / "@types", *source]
    result = subprocess.run(check, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    # It also reports on the unchecked files that these import.
    unchecked = tuple((HERE / "unchecked.txt").read_text().splitlines())
    errors = [line for line in result.stdout.splitlines() if not line.startswith((" ", *unchecked))]
    if errors or (result.returncode and not result.stdout):
        sys.exit("\n".join(errors) or "tsc failed")


if __name__ == "__main__":
    main()
