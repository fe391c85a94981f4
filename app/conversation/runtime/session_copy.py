"""Forks a session for an agent that cannot do so over ACP."""

import asyncio
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from tripod.app.agent.process import AgentProcess
from tripod.app.agent.session_records import SessionRecords
from tripod.app.mcp.status_probe import StatusProbe
from tripod.legs.history import SessionCopy, SessionFile
from tripod.legs.leg import Launch
from tripod.legs.wire import object_in, text_at


async def copy_session(source: SessionRecords, place: str, launch: Launch, process: AgentProcess) -> str:
    """The id of a new session that has all before `place`; empty if none could be made."""
    leg = source.leg
    if leg.fork_page:
        page = leg.fork_page(launch, source.session_id, place)
        answer = await asyncio.to_thread(StatusProbe(page, process.command_pid, process.new_socket).fetch)
        return text_at(object_in(answer), "id")
    if leg.history and leg.history.forking and (make_copy := leg.history.forking.copy):
        with suppress(OSError):
            if copy := await asyncio.to_thread(make_copy, await source.read(), place):
                return await asyncio.to_thread(_write, source, copy)
    return ""


def _write(source: SessionRecords, copy: SessionCopy) -> str:
    if not (original := source.file()):
        return ""
    path = original.with_name(copy.name)
    _replace(path, "".join(f"{json.dumps(record, separators=(',', ':'))}\n" for record in copy.records))
    # In the sandbox the adapter would find the file under a path that lasts only as long as its process.
    if (
        source.leg.history
        and isinstance(kept := source.leg.history.locate(source.environment, copy.id), SessionFile)
        and kept.index
    ):
        file, (table, key, *_) = kept.index
        with suppress(FileNotFoundError):
            index = object_in(file.read_text(encoding="utf-8", errors="replace"))
            if isinstance(index.get(table), dict):
                index[table][key] = copy.index_entry(path)
                _replace(file, json.dumps(index, indent=2))
    return copy.id


def _replace(path: Path, text: str) -> None:
    """The agent never reads half of it, and a link that it left there is not followed."""
    descriptor, name = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
