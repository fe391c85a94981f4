"""The pins in nix/, and where each one is installed in the cache."""

import hashlib
import json
from pathlib import Path
from typing import Any

from tripod.app import PACKAGE_ROOT
from tripod.legs.leg import Adapter, Leg

_NIX = PACKAGE_ROOT / "nix"


def _read(name: str) -> Any:
    return json.loads((_NIX / name).read_bytes())


TESTED_VERSIONS: dict[str, str] = _read("agents.json")
MINIMUM_NODE: str = _read("node.json")["minimum"]
# Not 24: its readline also ends a line at U+2028, which makes pi-acp drop frames.
NODE_SERIES: str = _read("node.json")["series"]

ADAPTER_LOCK = _NIX / "adapters" / "package-lock.json"
ADAPTER_MANIFEST = _NIX / "adapters" / "package.json"
_LOCKED = _read("adapters/package-lock.json")["packages"]
_LOCK_HASH = hashlib.sha256(ADAPTER_LOCK.read_bytes()).hexdigest()[:12]
ADAPTER_VERSIONS: dict[str, str] = _LOCKED[""]["dependencies"]

SANDBOX_PINS = (_NIX / "sandbox" / "package.json", _NIX / "sandbox" / "package-lock.json")
SANDBOX_PACKAGE, SANDBOX_VERSION = next(iter(_read("sandbox/package.json")["dependencies"].items()))


def sandbox_folder(cache: Path) -> Path:
    lock_hash = hashlib.sha256(SANDBOX_PINS[1].read_bytes()).hexdigest()[:12]
    return cache.absolute() / f"{_label(SANDBOX_PACKAGE, SANDBOX_VERSION)}_{lock_hash}"


def node_folder(cache: Path) -> Path:
    return cache.absolute() / f"node-{NODE_SERIES}"


def agent_folder(cache: Path, leg: Leg) -> Path:
    return cache.absolute() / _label(leg.package, TESTED_VERSIONS[leg.package])


def adapters_folder(cache: Path) -> Path:
    labels = (_label(package, version) for package, version in ADAPTER_VERSIONS.items())
    return cache.absolute() / "_".join((*labels, _LOCK_HASH))


def adapter_script(folder: Path, adapter: Adapter) -> Path:
    return _programs(folder, adapter.package)[adapter.program]


def adapter_scripts(folder: Path) -> list[Path]:
    return [script for package in ADAPTER_VERSIONS for script in _programs(folder, package).values()]


def _programs(folder: Path, package: str) -> dict[str, Path]:
    place = f"node_modules/{package}"
    return {name: folder / place / script for name, script in _LOCKED[place]["bin"].items()}


def _label(package: str, version: str) -> str:
    return f"{package.rpartition('/')[2]}-{version}"
