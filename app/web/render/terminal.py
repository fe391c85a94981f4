"""A command's output as a terminal would show it: colours kept, other control sequences dropped."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from markupsafe import Markup, escape

from tripod.app.budget import Budget, OverBudget, allowance
from tripod.app.web.render.code import span

_ESCAPE = re.compile(
    r"\x1b(?:\[([0-9;:]{0,64})m|\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\(.|.?)"
)
_LONGEST_COLOURED = 1_000_000
# Other threads get a turn between pieces. Each ends with a line, and so never inside a sequence.
_PIECE = re.compile(r".{1,50000}[^\n]*", re.DOTALL)
_SWITCHES = {1: "bold", 2: "dim", 3: "italic", 4: "underline"}
_SWITCHED_OFF = {22: {"bold", "dim"}, 23: {"italic"}, 24: {"underline"}}


@dataclass(frozen=True)
class _Pen:
    foreground: int | None = None
    background: int | None = None
    switches: frozenset[str] = frozenset()

    @property
    def classes(self) -> str:
        colours = (("fg", self.foreground), ("bg", self.background))
        return " ".join([*(f"{layer}{n}" for layer, n in colours if n is not None), *sorted(self.switches)])

    def after(self, parameters: str) -> "_Pen":
        pen, codes = self, iter([int(number or 0) for number in re.split("[;:]", parameters)])
        for number in codes:
            if number == 0:
                pen = _Pen()
            elif number in _SWITCHES:
                pen = replace(pen, switches=pen.switches | {_SWITCHES[number]})
            elif number in _SWITCHED_OFF:
                pen = replace(pen, switches=pen.switches - _SWITCHED_OFF[number])
            elif number // 10 in (3, 4, 9, 10):
                colour = number % 10 if number % 10 < 8 else None
                if number in (38, 48):
                    wanted = 1 if next(codes, 0) == 5 else 3
                    colour = _nearest([next(codes, 0) for _ in range(wanted)])
                in_front = number // 10 in (3, 9)
                pen = replace(pen, foreground=colour) if in_front else replace(pen, background=colour)
        return pen


def _nearest(colour: list[int]) -> int:
    """The closest of the eight colours, which the theme keeps readable."""
    if len(colour) == 1:
        index = colour[0]
        if index < 16 or index > 231:
            return index % 8 if index < 16 else 0
        colour = [(index - 16) // 36, (index - 16) // 6 % 6, (index - 16) % 6]
    middle = (max(colour) + min(colour)) / 2
    return sum(1 << bit for bit, level in enumerate(colour) if level > middle)


def terminal(output: str) -> Markup:
    # A progress bar redraws its line after a carriage return.
    text = output.strip("\n")
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if "\x1b" in text and len(text) <= _LONGEST_COLOURED:
        with suppress(OverBudget):
            return _coloured(text, Budget(allowance()))
    return Markup("").join(escape(_ESCAPE.sub("", piece[0])) for piece in _PIECE.finditer(text))


def _coloured(output: str, budget: Budget) -> Markup:
    first, *rest = _ESCAPE.split(output)
    pen, spans = _Pen(), [span("", first)]
    for parameters, text in zip(rest[0::2], rest[1::2], strict=True):
        budget.check()
        pen = pen if parameters is None else pen.after(parameters)
        spans.append(span(pen.classes, text) if text else "")
    return Markup("".join(spans))
