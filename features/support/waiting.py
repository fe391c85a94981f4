import os
import time

# On loaded cores, opencode has taken 79 s to start.
PATIENCE_SECONDS = float(os.environ.get("TRIPOD_TEST_PATIENCE", 180))


def eventually(check):
    """Calls `check` until it stops failing its assertions, and gives its result."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return check()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.03)


def eventually_equal(read, expected):
    def check():
        found = read()
        assert found == expected, f"{found!r} never became {expected!r}"

    eventually(check)
