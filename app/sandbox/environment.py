"""The variables of a process in the sandbox, and the registries that the user's own settings name."""

import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from tripod.app.masking import has_password_in_url, looks_secret
from tripod.app.sandbox import defaults
from tripod.app.sandbox.install import Runtime
from tripod.app.sandbox.planning import Scope
from tripod.app.trust.reading import FolderReader
from tripod.legs.sandbox import hosts_in, values_of

_ALSO_SECRET = re.compile(
    r"AWS_(?!(DEFAULT_)?REGION).*|OP_SESSION.*|BW_SESSION|.*(_DSN|WEBHOOK.*|CONNECTION_STRING)"
)
# git counts its settings, and fails if one is missing. The user's proxy is for the runtime alone.
_KEPT = ("GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*", "*_proxy", "*_PROXY")
_NPM_LOGIN = re.compile(r"\s*(//|_auth|_password|username|key\b|cert\b|cache\b)")


def without_secrets(environment: Mapping[str, str], wanted: Iterable[str]) -> dict[str, str]:
    """`wanted` has patterns for the names that stay in any case."""
    kept = (*_KEPT, *wanted)
    others = {
        name: value
        for name, value in environment.items()
        if any(fnmatchcase(name, pattern) for pattern in kept)
        or not (looks_secret(name, value) or _ALSO_SECRET.fullmatch(name))
    }
    for name, key in environment.items():
        if (value := name.replace("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_")) != name and _is_secret_setting(
            key, environment.get(value, "")
        ):
            others |= {name: "tripod.hidden", value: ""}
    return others


def _is_secret_setting(key: str, value: str) -> bool:
    return key.lower().endswith("extraheader") or looks_secret("", key) or looks_secret("", value)


def inside_environment(
    given: Mapping[str, str], scope: Scope, runtime: Runtime, npmrc: Path
) -> dict[str, str]:
    """`given` has no secrets. Blocks."""
    added = {name: str(scope.caches / folder) for name, folder in defaults.CACHE_VARIABLES.items()}
    added |= dict.fromkeys(("TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"), str(scope.temporary))
    added["MAVEN_OPTS"] = f"-Dmaven.repo.local={scope.caches / 'maven'} {given.get('MAVEN_OPTS', '')}".strip()
    # git reaches ssh hosts through socat, and opencode would download its own rg.
    programs = (str(path.parent) for name, path in runtime.programs.items() if name != "bwrap")
    added["PATH"] = os.pathsep.join(
        dict.fromkeys((*given.get("PATH", os.defpath).split(os.pathsep), *programs))
    )
    if npmrc.exists():
        added["npm_config_userconfig"] = str(npmrc)
    # npm warns of this setting, and without it pnpm makes a store in the project.
    if (scope.project / "pnpm-lock.yaml").exists():
        added |= dict.fromkeys(("npm_config_store_dir", "pnpm_config_store_dir"), str(scope.caches / "pnpm"))
    own_caches = Path(given.get("XDG_CACHE_HOME") or Path(given.get("HOME", "/"), ".cache"))
    if (browsers := own_caches / "ms-playwright").is_dir():
        added["PLAYWRIGHT_BROWSERS_PATH"] = given.get("PLAYWRIGHT_BROWSERS_PATH", str(browsers))
    replaced = {name.lower() for name in added if name.startswith("npm_")}
    kept = {
        name: value
        for name, value in given.items()
        if name.lower() not in replaced and not name.lower().endswith("_proxy")
    }
    return kept | added | dict(scope.needs.environment)


def npm_settings(reader: FolderReader) -> str:
    """Without its logins. Leaving the file out would send a private package's name to the public registry."""
    lines = (reader.text(npmrc_of(reader)) or "").splitlines()
    return "".join(f"{line}\n" for line in lines if _is_npm_setting(line))


def npmrc_of(reader: FolderReader) -> Path:
    moved = values_of(reader.environment, ("npm_config_userconfig", "NPM_CONFIG_USERCONFIG"))
    return Path(next(iter(moved.values()), reader.home / ".npmrc"))


def _is_npm_setting(line: str) -> bool:
    return bool(re.match(r"\s*[@a-z]", line)) and not (_NPM_LOGIN.match(line) or has_password_in_url(line))


def registries(reader: FolderReader) -> tuple[str, ...]:
    files = [npmrc_of(reader), *(reader.home / name for name in defaults.REGISTRY_SETTINGS)]
    lines = (
        line for file in (*files, Path("/etc/pip.conf")) for line in (reader.text(file) or "").splitlines()
    )
    named = [line for line in lines if re.match(r"\s*[^#;\s]*(registry|url)\s*=", line)]
    return (
        *defaults.REGISTRIES,
        *hosts_in([named, values_of(reader.environment, defaults.REGISTRY_VARIABLES)]),
    )
