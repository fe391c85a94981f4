import os
import time

# On loaded cores, opencode has taken 79 s to start.
PATIENCE_SECONDS = float(os.environ.get("TRIPOD_TEST_PATIENCE", 180))


def eventually(check):
    """Calls `check` until it stops failing its assertions, and gives its result."""
    began = time.monotonic()
    while True:
        try:
            return check()
        except AssertionError:
            if (waited := time.monotonic() - began) > PATIENCE_SECONDS:
                raise
            # Asking often would take the cores from what is waited for.
            time.sleep(min(0.02 + waited / 8, 0.3))


def eventually_equal(read, expected):
    def check():
        found = read()
        assert found == expected, f"{found!r} never became {expected!r}"

    eventually(check)
