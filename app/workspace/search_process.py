"""Searches files for `searching.py`: a request on stdin, and a line of JSON for each find."""

import json
import os
import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from tripod.app.workspace.reading import Missing, NotText, Unreadable, read_text

_BEFORE, _LONGEST = 24, 200


def _hits(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[int, int, str, str, str]]:
    """The first match of each line: its line and column, and the text before, in and after it."""
    number, counted, position = 1, 0, 0
    while position < len(text) and (found := pattern.search(text, position)):
        at = found.start()
        if at == len(text) and text.endswith("\n"):
            return
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
        end = len(text) if end < 0 else end
        number, counted, position = number + text.count("\n", counted, start), start, end + 1
        before, stop = text[start:at].lstrip(), min(found.end(), end, at + _LONGEST)
        before = before if len(before) <= _BEFORE else f"…{before[-_BEFORE:]}"
        yield number, at - start + 1, before, text[at:stop], text[stop : min(end, stop + _LONGEST)]


def _may_hold(text: str, lowered: str) -> bool:
    """Many times quicker than a pattern that ignores case."""
    return not lowered or lowered in text.lower()


def main() -> None:
    request = json.loads(sys.stdin.buffer.readline())
    # In case Tripod is killed before it can end this.
    signal.alarm(int(request["seconds"]) + 2)
    project, pattern = Path(request["project"]), re.compile(request["pattern"], request["flags"])
    for line in sys.stdin.buffer:
        path = line.decode().removesuffix("\n")
        try:
            text = read_text(project, project / path)
        except (Missing, NotText):
            continue
        except Unreadable:
            # What a link leads to is searched under its own name, if it is in the project.
            if os.path.realpath(project / path) == str(project / path):
                print(json.dumps([path]), flush=True)
            continue
        for hit in _hits(text, pattern) if _may_hold(text, request["lowered"]) else ():
            print(json.dumps([path, *hit]), flush=True)


if __name__ == "__main__":
    main()
