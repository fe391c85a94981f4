"""Reads the attached and the mentioned files that a prompt names, just before it is sent."""

import asyncio
import base64
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tripod.app.agent.jsonrpc import Outgoing, Request
from tripod.app.workspace.attachments import TEXT
from tripod.legs.history import text_block
from tripod.legs.wire import Json, objects_at


async def with_files(frame: Outgoing) -> Outgoing:
    """The core does no I/O, so these blocks hold a path until they are about to be sent."""
    blocks = objects_at(frame.params, "prompt") if isinstance(frame, Request) else []
    if not isinstance(frame, Request) or not any("path" in block for block in blocks):
        return frame
    filled = await asyncio.to_thread(lambda: list(filter(None, map(_filled, blocks))))
    return replace(frame, params=frame.params | {"prompt": filled})


def _link_to(project: Path, mention: str) -> Json | None:
    """None for what is not in the project, such as a person's handle."""
    for name in (mention, mention.rstrip(".,;:!?)")):
        with suppress(OSError, ValueError, RuntimeError):
            path = (project / name).resolve(strict=True)
            if name and path.is_relative_to(project.resolve()) and (path.is_dir() or path.is_file()):
                kind = "application/x-directory" if path.is_dir() else TEXT
                return {"type": "resource_link", "uri": path.as_uri(), "name": name, "mimeType": kind}
    return None


def _filled(block: Json) -> Json | None:
    if "path" not in block:
        return block
    if block["type"] == "mention":
        return _link_to(Path(block["project"]), block["path"])
    try:
        data = Path(block["path"]).read_bytes()
    except OSError as error:
        kind = "image" if block["type"] == "image" else "file"
        return text_block(f"\n\n[An attached {kind} could not be read: {error}]")
    if block["type"] == "resource":
        resource = {"uri": block["uri"], "mimeType": TEXT, "text": data.decode(errors="replace")}
        return {"type": "resource", "resource": resource}
    return {"type": "image", "mimeType": block["mimeType"], "data": base64.b64encode(data).decode()}
