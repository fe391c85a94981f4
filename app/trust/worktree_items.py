"""What Tripod itself would copy and run for a folder, as items that wait for trust. Blocks."""

from pathlib import Path

from tripod.app.settings.project import COMMANDS, INCLUDE_FILE, NAME, ProjectSettings
from tripod.legs.trust import Item, setting_item

_CHECKOUT_FILES = (INCLUDE_FILE, ".gitmodules")


def worktree_items(settings: ProjectSettings, file: Path, project: Path, *, foreign: bool) -> dict[str, Item]:
    commands = {key: getattr(settings, key) for key in COMMANDS}
    items = {
        key: setting_item(f"{key} command", "", file.parent, NAME, command)
        for key, command in commands.items()
        if command
    }
    if settings.patterns:
        items["copy"] = Item("ignored files to copy", "", file.parent, NAME, "\n".join(settings.patterns))
    if foreign and (present := [project / name for name in _CHECKOUT_FILES if (project / name).is_file()]):
        text = "\n".join(path.read_text(errors="replace") for path in present)
        kind = "ignored files to copy, and submodules to fetch"
        items["checkout"] = Item(kind, "", project, present[0].name, text)
    return items
