"""Limits on the processor time that rendering may take. Past one, text is shown plain."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

# For one text. Once a response has used up its own time, each further text gets the short allowance.
FULL_SECONDS, SHORT_SECONDS = 1.0, 0.02
_RESPONSE_SECONDS = 2.0


class OverBudget(Exception):
    pass


class Budget:
    """Counts only the time of the thread that made it, so other work on the machine changes no result."""

    def __init__(self, seconds: float) -> None:
        self._earliest = time.monotonic() + seconds
        self._deadline = time.thread_time() + seconds

    @property
    def is_spent(self) -> bool:
        # The wall clock is much cheaper to read.
        return time.monotonic() > self._earliest and time.thread_time() > self._deadline

    def check(self) -> None:
        if self.is_spent:
            raise OverBudget


_response: ContextVar[Budget | None] = ContextVar("response", default=None)


@contextmanager
def one_response() -> Iterator[None]:
    """All that is rendered within it shares one budget. It must not span an `await`."""
    token = _response.set(_response.get() or Budget(_RESPONSE_SECONDS))
    try:
        yield
    finally:
        _response.reset(token)


def allowance() -> float:
    """The seconds that the next text may take."""
    response = _response.get()
    return SHORT_SECONDS if response and response.is_spent else FULL_SECONDS


def budget_plugin(parser: MarkdownIt) -> None:
    """Parsing then needs a `budget` in its environment, and raises OverBudget when that is spent."""

    def check(state: StateBlock | StateInline, *_: object) -> bool:
        state.env["budget"].check()
        return False

    # As an `alt` it also runs for each further line of these blocks.
    parser.block.ruler.before("table", "budget", check, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.inline.ruler.before("text", "budget", check)
