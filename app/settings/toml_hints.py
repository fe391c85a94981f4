"""The likely fix for a line that is not TOML."""

import re

# The first that matches the error and its line wins.
_HINTS = (
    (r"Cannot (overwrite|declare)", "It is set twice. Keep one."),
    ("[\u201c\u201d\u2018\u2019]", "Use straight quotes."),
    ("[\u00a0\u2000-\u200b\u202f\u3000]", "Type its spaces again: one is not an ordinary space."),
    (r"=\s*(True|False|yes|no|on|off)\s*$", "Write true or false."),
    (r'"[^"]*\\', "Put text that has backslashes in 'single quotes'."),
    (r"\n[\w.-]+\s*:", "Write key = value."),
    (r"""[=\[,]\s*[^\s"'\[{]""", 'Put text in "quotes".'),
)


def likely_fix(text: str, error: str) -> str:
    lines, place = text.rstrip().split("\n"), re.search(r"at line (\d+)", error)
    line = lines[min(int(place[1]), len(lines)) - 1 if place else -1].strip(" \t\r")
    hints = (hint for pattern, hint in _HINTS if re.search(pattern, f"{error.partition('(')[0]}\n{line}"))
    return f" {next(hints, 'Look for a quote or bracket that is not closed.')}"
