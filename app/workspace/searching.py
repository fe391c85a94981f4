"""Searches the contents of a project's files.

Another process does the work, since a regular expression can run for ever and only a process can be stopped.
"""

import asyncio
import json
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

MOST_HITS = 500
SECONDS = 10
_LONGEST_QUERY = 1000


class BadQuery(Exception):
    """The message says why, to the user."""


@dataclass(frozen=True)
class Query:
    text: str
    matches_case: bool = False
    is_pattern: bool = False


@dataclass(frozen=True)
class Hit:
    line: int
    column: int
    before: str
    match: str
    after: str


@dataclass
class Results:
    hits: dict[str, list[Hit]] = field(default_factory=dict)
    count: int = 0
    # Too large, or not readable.
    skipped: list[str] = field(default_factory=list)
    cut_by: Literal["", "count", "time", "failure"] = ""


async def search(project: Path, files: Sequence[str], query: Query, seconds: float = SECONDS) -> Results:
    request, results = await asyncio.to_thread(_request, project, files, query, seconds), Results()
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "tripod.app.workspace.search_process"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    assert process.stdin
    try:
        process.stdin.write(request)
        process.stdin.close()
        await asyncio.wait_for(_collect(process, results), seconds)
    except TimeoutError:
        results.cut_by = "time"
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
        await process.communicate()
    return results


def _request(project: Path, files: Sequence[str], query: Query, seconds: float) -> bytes:
    if len(query.text) > _LONGEST_QUERY:
        raise BadQuery(f"A search can have {_LONGEST_QUERY:,} characters at most.")
    pattern = query.text if query.is_pattern else re.escape(query.text)
    flags = re.MULTILINE | (re.NOFLAG if query.matches_case else re.IGNORECASE)
    try:
        re.compile(pattern, flags)
    except (re.error, OverflowError, RecursionError) as error:
        raise BadQuery(f"That is not a regular expression: {error}.") from None
    lowered = query.text.lower() if query.text.isascii() and not query.is_pattern else ""
    head = {
        "project": str(project),
        "pattern": pattern,
        "flags": flags,
        "lowered": lowered,
        "seconds": seconds,
    }
    return "\n".join((json.dumps(head), *files)).encode()


async def _collect(process: asyncio.subprocess.Process, results: Results) -> None:
    assert process.stdout
    async for line in process.stdout:
        path, *hit = json.loads(line)
        if not hit:
            results.skipped.append(path)
        elif results.count == MOST_HITS:
            results.cut_by = "count"
            return
        else:
            results.hits.setdefault(path, []).append(Hit(*hit))
            results.count += 1
    if await process.wait():
        results.cut_by = "failure"
