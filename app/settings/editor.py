"""The address that opens a file in the user's editor."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

_FIELD = re.compile(r"\{(\w*)\}")
_SCHEME = re.compile(r"(?!javascript:|data:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)


@dataclass(frozen=True)
class Editor:
    name: str
    template: str

    def address(self, file: Path, line: int, column: int) -> str:
        values = {"path": quote(bytes(file)), "line": str(line or 1), "column": str(column or 1)}
        return _FIELD.sub(lambda field: values[field[1]], self.template)


KNOWN_EDITORS = {
    "vscode": Editor("VS Code", "vscode://file{path}:{line}:{column}"),
    "vscodium": Editor("VSCodium", "vscodium://file{path}:{line}:{column}"),
    "cursor": Editor("Cursor", "cursor://file{path}:{line}:{column}"),
    "windsurf": Editor("Windsurf", "windsurf://file{path}:{line}:{column}"),
    "zed": Editor("Zed", "zed://file{path}:{line}:{column}"),
    "idea": Editor("IntelliJ IDEA", "idea://open?file={path}&line={line}&column={column}"),
    "pycharm": Editor("PyCharm", "pycharm://open?file={path}&line={line}&column={column}"),
}


def editor_from(setting: str) -> Editor:
    if known := KNOWN_EDITORS.get(setting.lower()):
        return known
    fields = set(_FIELD.findall(setting))
    if _SCHEME.match(setting) and {"path"} <= fields <= {"path", "line", "column"}:
        return Editor("your editor", setting)
    raise ValueError(
        f"give one of {', '.join(KNOWN_EDITORS)}, or an address with {{path}} and, if you like, {{line}} and "
        '{column}, such as "txmt://open?url=file://{path}&line={line}"'
    )
