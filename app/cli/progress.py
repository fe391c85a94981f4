"""A turn as the shell shows it: the answer on standard output, and the rest on standard error."""

import sys
import time
from datetime import datetime

from tripod.app.cli.output import one_line, tell, write
from tripod.legs.wire import Json

# A call is announced before its arguments have arrived.
_SETTLE_SECONDS = 0.5
_LONGEST_CALL = 200


class Progress:
    def __init__(self, prints_answer: bool) -> None:
        self.notices: list[str] = []
        self._prints_answer = prints_answer
        self._shares_terminal = all(stream and stream.isatty() for stream in (sys.stdout, sys.stderr))
        self._pieces: list[str] = []
        self._speaking = 0
        self._mid_line = False
        self._told: set[tuple[int, str]] = set()
        self._announced: set[int] = set()
        self._unsettled: dict[int, tuple[float, Json]] = {}

    @property
    def answer(self) -> str:
        return "".join(self._pieces)

    def say(self, entry: int, text: str) -> None:
        if self._speaking not in (0, entry):
            self._pieces.append("\n" if self._pieces[-1].endswith("\n") else "\n\n")
            self._print("\n\n" if self._mid_line else "\n")
        self._speaking = entry
        self._pieces.append(text)
        self._print(text)

    def handle(self, entry: Json) -> None:
        match entry["kind"]:
            case "tool":
                self._tool(entry)
            case "plan":
                steps = (
                    f"  [{'x' if s['status'] == 'completed' else ' '}] {s['text']}" for s in entry["steps"]
                )
                self._once(entry, "\n".join(("Plan:", *steps)))
            case "interlude":
                parts = (entry["text"].strip(), entry.get("detail"), _when("Next try", entry.get("next_try")))
                self._once(entry, " ".join(filter(None, parts)))
            case "notice":
                lines = [entry[name] for name in ("text", "program", "output", "command", "hint")]
                text = "\n".join(filter(None, (*lines, _when("It resets", entry.get("resets_at")))))
                if self._once(entry, text.replace("\n", "\n  ")):
                    self.notices.append(text)

    def tick(self) -> None:
        for since, call in list(self._unsettled.values()):
            if time.monotonic() - since > _SETTLE_SECONDS:
                self._announce(call)

    def make_room(self) -> None:
        """For a line on standard error."""
        if self._shares_terminal:
            self.end_line()

    def end_line(self) -> None:
        if self._mid_line:
            self._print("\n")

    def _print(self, text: str) -> None:
        if self._prints_answer:
            self._mid_line = not text.endswith("\n")
            write(text)

    def _tool(self, call: Json) -> None:
        if call["id"] not in self._announced:
            self._unsettled[call["id"]] = (time.monotonic(), call)
        if not call["open"]:
            self._announce(call)
            if call["status"] == "failed":
                self._once(call, f"  Failed: {_label(call)}")

    def _announce(self, call: Json) -> None:
        if self._unsettled.pop(call["id"], None):
            self._announced.add(call["id"])
            self._once(call, f"* {_label(call)}")

    def _once(self, entry: Json, text: str) -> bool:
        if is_new := (entry["id"], text) not in self._told:
            self._told.add((entry["id"], text))
            self.make_room()
            tell(text)
        return is_new


def _when(what: str, moment: str | None) -> str:
    return f"{what} at {datetime.fromisoformat(moment).astimezone():%H:%M:%S on %d %b}." if moment else ""


def _label(call: Json) -> str:
    label = call["command"] or call["title"] or call["action"]
    path = next((place["path"] for place in call["locations"] + call["changes"]), "")
    if not call["command"] and path.rpartition("/")[2] not in label:
        label += f" {path}"
    label = one_line(label)
    return label if len(label) <= _LONGEST_CALL else label[: _LONGEST_CALL - 1] + "…"
