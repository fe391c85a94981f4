"""The pins in nix/, and where each one is installed in the cache."""

import hashlib
import json
from pathlib import Path
from typing import Any

from tripod.app import PACKAGE_ROOT
from tripod.legs import BUILT_IN
from tripod.legs.fields.program import SHARED_LOCK
from tripod.legs.leg import Adapter, Leg

_NIX = PACKAGE_ROOT / "nix"


def _read(name: str) -> Any:
    return json.loads((_NIX / name).read_bytes())


TESTED_VERSIONS: dict[str, str] = _read("agents.json")
MINIMUM_NODE: str = _read("node.json")["minimum"]
# Not 24: its readline also ends a line at U+2028, which makes pi-acp drop frames.
NODE_SERIES: str = _read("node.json")["series"]


def adapter_pins(lock: str) -> tuple[Path, Path]:
    """The manifest and the lockfile."""
    return _NIX / lock / "package.json", _NIX / lock / "package-lock.json"


ADAPTER_MANIFEST, ADAPTER_LOCK = adapter_pins(SHARED_LOCK)
LOCKS = tuple(dict.fromkeys(leg.adapter.lock for leg in BUILT_IN if leg.adapter))
_LOCKED = {lock: _read(f"{lock}/package-lock.json")["packages"] for lock in LOCKS}
_LOCK_HASHES = {lock: hashlib.sha256(adapter_pins(lock)[1].read_bytes()).hexdigest()[:12] for lock in LOCKS}
_PINNED: dict[str, dict[str, str]] = {lock: _LOCKED[lock][""]["dependencies"] for lock in LOCKS}
ADAPTER_VERSIONS = {package: version for pinned in _PINNED.values() for package, version in pinned.items()}

SANDBOX_PINS = (_NIX / "sandbox" / "package.json", _NIX / "sandbox" / "package-lock.json")
SANDBOX_PACKAGE, SANDBOX_VERSION = next(iter(_read("sandbox/package.json")["dependencies"].items()))


def sandbox_folder(cache: Path) -> Path:
    lock_hash = hashlib.sha256(SANDBOX_PINS[1].read_bytes()).hexdigest()[:12]
    return cache.absolute() / f"{_label(SANDBOX_PACKAGE, SANDBOX_VERSION)}_{lock_hash}"


def node_folder(cache: Path) -> Path:
    return cache.absolute() / f"node-{NODE_SERIES}"


def agent_folder(cache: Path, leg: Leg) -> Path:
    return cache.absolute() / _label(leg.package, TESTED_VERSIONS[leg.package])


def adapters_folder(cache: Path, lock: str = SHARED_LOCK) -> Path:
    labels = (_label(package, version) for package, version in _PINNED[lock].items())
    return cache.absolute() / "_".join((*labels, _LOCK_HASHES[lock]))


def adapter_script(folder: Path, adapter: Adapter) -> Path:
    return _programs(folder, adapter.lock, adapter.package)[adapter.program]


def adapter_scripts(folder: Path, lock: str = SHARED_LOCK) -> list[Path]:
    return [script for package in _PINNED[lock] for script in _programs(folder, lock, package).values()]


def _programs(folder: Path, lock: str, package: str) -> dict[str, Path]:
    place = f"node_modules/{package}"
    return {name: folder / place / script for name, script in _LOCKED[lock][place]["bin"].items()}


def _label(package: str, version: str) -> str:
    return f"{package.rpartition('/')[2]}-{version}"
