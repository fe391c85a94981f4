"""Tunes the garbage collector and the GIL for short response times."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# SQLite gives up the GIL at each statement, and would wait 5 ms for it while another thread renders.
_SWITCH_SECONDS = 0.0003
# With the usual 700, collecting makes a long message's rendering grow faster than its length.
# With 50,000, 11 MB of garbage builds up.
_NEW_OBJECTS_A_COLLECTION = 5_000


@contextmanager
def loading() -> Iterator[None]:
    """What is imported within this is never garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_NEW_OBJECTS_A_COLLECTION, 20, 20)
        gc.enable()
        sys.setswitchinterval(_SWITCH_SECONDS)
