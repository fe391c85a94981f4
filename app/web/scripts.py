"""Joins a page's ES modules into one as it is served: forty requests take longer than all else on the page.

It knows only the plain forms of `import` and `export` that static/js uses.
"""

import re
from collections.abc import Mapping

_IMPORT = re.compile(r'^import (?:(\{[^}]*\}) from )?"\./(\w+)\.js";$', re.MULTILINE)
_VENDORED = re.compile(r'^import \w+ from "\.\./vendor/.*";$', re.MULTILINE)
_EXPORT = re.compile(
    r"^export (?=(?:async )?(?:function|const|class) (\w+))|^export \{ (\w+) \};$", re.MULTILINE
)


def joined(entry: str, sources: Mapping[str, str]) -> str:
    modules: dict[str, str] = {}

    def add(name: str) -> None:
        if name in modules:
            return
        for _, needed in _IMPORT.findall(source := sources[name]):
            add(needed)
        exports = ", ".join(declared or listed for declared, listed in _EXPORT.findall(source))
        body = _IMPORT.sub(lambda found: f"const {found[1]} = ${found[2]};" if found[1] else "", source)
        modules[name] = f"const ${name} = (() => {{\n{_EXPORT.sub('', body)}return {{ {exports} }};\n}})();\n"

    add(entry)
    whole = "".join(modules.values())
    return "\n".join((*_VENDORED.findall(whole), _VENDORED.sub("", whole)))
