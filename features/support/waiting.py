import os
import time

PATIENCE_SECONDS = float(os.environ.get("TRIPOD_TEST_PATIENCE", 30))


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
