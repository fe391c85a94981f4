"""What Tripod itself would copy and run for a folder, as items that wait for trust. Blocks."""

import os
from pathlib import Path

from tripod.app.settings.project import COMMANDS, INCLUDE_FILE, NAME, ProjectSettings
from tripod.app.workspace.git import ask_git
from tripod.legs.trust import Item, setting_item


def worktree_items(
    settings: ProjectSettings, file: Path, project: Path, root: Path, *, foreign: bool
) -> dict[str, Item]:
    """`root` is that of the project's repository."""
    commands = {key: getattr(settings, key) for key in COMMANDS}
    items = {
        key: setting_item(f"{key} command", "", file.parent, NAME, command)
        for key, command in commands.items()
        if command
    }
    if settings.patterns:
        items["copy"] = Item("ignored files to copy", "", file.parent, NAME, "\n".join(settings.patterns))
    if not foreign:
        return items
    files = dict.fromkeys((project / INCLUDE_FILE, root / INCLUDE_FILE, root / ".gitmodules"))
    if present := [path for path in files if path.is_file()]:
        text = "\n".join(path.read_text(errors="replace") for path in present)
        kind = "ignored files to copy, and submodules to fetch"
        items["checkout"] = Item(kind, "", present[0].parent, present[0].name, text)
    if hooks := _hooks(root):
        items["hooks"] = Item("git hooks, which may run its code", "", root, ".git", "\n".join(hooks))
    return items


def _hooks(root: Path) -> list[str]:
    """A configured folder counts even when it is empty, since the pull request can fill it."""
    configured = (ask_git(root, "config", "--get-all", "core.hooksPath") or "").splitlines()
    shared = root / (ask_git(root, "rev-parse", "--git-common-dir") or ".git").removesuffix("\n")
    folders = [name for name in configured if name != os.devnull][-1:]
    places = [root / name for name in folders] or [shared / "hooks"]
    files = sorted(path for place in places for path in place.glob("*") if path.suffix != ".sample")
    return [*folders, *(os.path.relpath(path, root if folders else shared) for path in files)]
