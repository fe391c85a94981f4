"""What is piped into the command."""

import os
import select
import sys

from tripod.app.cli.output import tell
from tripod.app.cli.problem import Problem

_LARGEST_MEGABYTES = 4
_REMARK_AFTER_SECONDS = 3


def piped_text() -> str:
    if not sys.stdin or sys.stdin.isatty():
        return ""
    data = bytearray()
    try:
        descriptor = sys.stdin.fileno()
        # Giving up would lose the output of a slow command, such as a test run.
        if not select.select([descriptor], [], [], _REMARK_AFTER_SECONDS)[0]:
            tell("tripod: Waiting for piped input. If there is none, add </dev/null.")
        while select.select([descriptor], [], []) and (chunk := os.read(descriptor, 2**16)):
            data += chunk
            if len(data) > _LARGEST_MEGABYTES * 2**20:
                raise Problem(f"The piped input is over {_LARGEST_MEGABYTES} MB. Name its file instead.")
    except OSError as error:
        # nohup leaves an input that cannot be read.
        if data:
            raise Problem(f"Cannot read the piped input: {error.strerror}.") from None
    if b"\0" in data:
        raise Problem("The piped input is not text. Name its file instead.")
    return data.decode("utf-8-sig", "replace")
