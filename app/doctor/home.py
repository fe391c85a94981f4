"""The home, its store and its logs, and git."""

import os
import shlex
import shutil
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tripod.app.doctor.check import Check, Status
from tripod.app.safety.audit_log import FILE_NAME as AUDIT_FILE
from tripod.app.store import queries
from tripod.app.store.library import sqlite_problem
from tripod.app.store.read_only import read_only
from tripod.app.store.schema import FORMAT, NewerStore, OlderStore, StoreError

_LEAST_FREE_MEGABYTES = 50


def home_checks(home: Path, tripod: str) -> Iterator[Check]:
    yield _folder("Home", home, "error")
    yield from filter(None, (_own_file(home / name) for name in ("store.db", "token", "lock", "port")))
    if audit := _own_file(home / AUDIT_FILE):
        yield replace(audit, status="warning")
    if problem := sqlite_problem():
        yield Check("SQLite", "error", problem, "uv tool install --managed-python PATH-TO-TRIPOD")
    else:
        yield Check("SQLite", "ok", f"{sqlite3.sqlite_version}, with FTS5")
        yield _store(home / "store.db", tripod)
    yield _logs(home / "logs")
    if git := shutil.which("git"):
        yield Check("git", "ok", git)
    else:
        fix = "xcode-select --install" if os.uname().sysname == "Darwin" else "sudo apt install git"
        yield Check("git", "warning", "It is not on PATH, so there are no checkpoints or worktrees.", fix)


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))


def _folder(subject: str, folder: Path, status: Status) -> Check:
    nearest = next(one for one in (folder, *folder.parents) if os.path.lexists(one))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return Check(
            subject,
            status,
            f"{nearest} is not a folder that you can write.",
            _make_usable(nearest, is_right_kind=nearest.is_dir())
            if nearest == folder
            else 'export TRIPOD_HOME="$HOME/tripod"',
        )
    if (free := shutil.disk_usage(nearest).free // 2**20) < _LEAST_FREE_MEGABYTES:
        return Check(
            subject,
            "warning" if free else status,
            f"Its disk has {free} MB free.",
            f"du -sh {_quoted(nearest)}/*",
        )
    return Check(subject, "ok", str(folder))


def _own_file(file: Path) -> Check | None:
    if not os.path.lexists(file) or (os.path.isfile(file) and os.access(file, os.R_OK | os.W_OK)):  # noqa: PTH113 (never raises)
        return None
    fix = _make_usable(file, is_right_kind=os.path.isfile(file))  # noqa: PTH113
    return Check(file.name, "error", f"{file} is not a file that you can write.", fix)


def _make_usable(path: Path, *, is_right_kind: bool) -> str:
    if not is_right_kind:
        return _move_aside(path)
    return f'sudo chown -R "$USER" {_quoted(path)} && chmod u+rwX {_quoted(path)}'


def _store(file: Path, tripod: str) -> Check:
    try:
        with read_only(file) as db:
            if not db:
                return Check("Store", "ok", "Nothing is stored yet")
            verdict, count = queries.integrity(db), queries.count_conversations(db)
    except OlderStore as error:
        return Check("Store", "warning", str(error), tripod)
    except NewerStore as error:
        return Check("Store", "error", str(error), "pip install --upgrade PATH-TO-THE-NEWER-TRIPOD")
    except StoreError as error:
        return Check("Store", "error", str(error), _move_aside(file))
    if verdict != "ok":
        return Check("Store", "error", f"{file} is damaged: {verdict}", _move_aside(file))
    return Check("Store", "ok", f"{file}: format {FORMAT}, {count:,} conversations")


def _move_aside(file: Path) -> str:
    return f'mv {_quoted(file)}* "$(mktemp -d {_quoted(file.parent / "aside-XXXX")})"'


def _logs(folder: Path) -> Check:
    if (usable := _folder("Logs", folder, "warning")).status != "ok":
        return usable
    logs = list(filter(Path.is_file, folder.glob("*")))
    if any(log.stat().st_mode & 0o077 for log in logs):
        return Check("Logs", "warning", "Other users can read some.", f"chmod 600 {_quoted(folder)}/*")
    return Check("Logs", "ok", f"{folder}: {', '.join(sorted(log.name for log in logs)) or 'none yet'}")
