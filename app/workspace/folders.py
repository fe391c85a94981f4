"""The folders that a half-typed path could go on to. Blocks."""

import os
from dataclasses import dataclass
from pathlib import Path

_MOST_SHOWN = 200


@dataclass(frozen=True)
class Folders:
    inside: Path | None = None
    names: tuple[str, ...] = ()
    left_out: int = 0
    problem: str = ""


def folders_at(typed: str) -> Folders:
    head, slash, begun = ("~/" if typed == "~" else typed).rpartition("/")
    try:
        parent = Path(head + slash).expanduser()
        if not parent.is_absolute():
            return Folders(problem="Start the path with / or ~.")
        parent = parent.resolve()
        with os.scandir(parent) as entries:
            wanted = (entry for entry in entries if _is_offered(entry.name, begun))
            names = [entry.name for entry in wanted if os.path.isdir(entry)]  # noqa: PTH112 (never raises)
    except PermissionError:
        return Folders(problem=f"You may not look inside {head}.")
    except (OSError, RuntimeError, ValueError):
        return Folders(problem=f"There is no folder at {head}.")
    names.sort(key=lambda name: (not name.lower().startswith(begun.lower()), name.lower()))
    return Folders(parent, tuple(names[:_MOST_SHOWN]), len(names[_MOST_SHOWN:]))


def _is_offered(name: str, begun: str) -> bool:
    hidden = name.startswith(".") and not begun.startswith(".")
    return begun.lower() in name.lower() and name.isprintable() and not hidden
