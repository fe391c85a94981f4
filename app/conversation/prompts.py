"""What a message becomes on its way to the agent, and whether it may go at all."""

import asyncio
import base64
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app.agent.calls import Outgoing, Request
from tripod.app.conversation.entries import Message
from tripod.app.conversation.status import Status
from tripod.app.workspace.attachments import BINARY, TEXT, Attachment
from tripod.legs.leg import Leg
from tripod.legs.wire import Json, objects_at, value_at

# Providers refuse larger pictures, and an agent's own read tool can scale one down.
_LARGEST_INLINE_IMAGE = 15 * 2**20


@dataclass(frozen=True)
class Prompts:
    leg: Leg
    handshake: Json
    status: Status
    commands_are_known: Callable[[], bool]

    def must_wait(self, message: Message) -> bool:
        return self._is_risky(message.text) and not self.commands_are_known()

    def objection(self, text: str) -> str:
        if not self._is_risky(text) or not self.commands_are_known() or self.status.is_command(text):
            return self.leg.objection(text)
        return (
            f"{self.leg.name} lists no command {text.split()[0][:60]}, and might swallow the "
            "message or hang. To send it as text, put it in backticks."
        )

    def blocks(self, message: Message) -> list[Json]:
        context = [_text(report + "\n\n") for report in message.context]
        typed = [_text(message.text)] if message.text else []
        return [*context, *typed, *map(self._attached, message.attachments)]

    def _is_risky(self, text: str) -> bool:
        return bool(self.leg.risky_command and self.leg.risky_command.match(text))

    def _attached(self, file: Attachment) -> Json:
        takes_images = value_at(self.handshake, "agentCapabilities", "promptCapabilities", "image")
        if file.is_image and takes_images and file.size <= _LARGEST_INLINE_IMAGE:
            return {"type": "image", "mimeType": file.mime_type, "path": file.path}
        if self.leg.is_remote:
            return _text(
                f"\n\n[The attached {file.name} is on the user's machine, and cannot be read from here.]"
            )
        # An agent may hand a linked file straight to the model, which refuses most kinds.
        if file.mime_type == BINARY or (file.mime_type != TEXT and file.size > _LARGEST_INLINE_IMAGE):
            return _text(f"\n\nAttached file: {file.path}")
        link = {
            "uri": Path(file.path).as_uri(),
            "name": file.name,
            "mimeType": file.mime_type,
            "size": file.size,
        }
        return {"type": "resource_link", **link}


async def with_image_data(frame: Outgoing) -> Outgoing:
    """The core does no I/O, so its image blocks hold a path until they are about to be sent."""
    blocks = objects_at(frame.params, "prompt") if isinstance(frame, Request) else []
    if not isinstance(frame, Request) or not any("path" in block for block in blocks):
        return frame
    return replace(
        frame, params=frame.params | {"prompt": await asyncio.to_thread(list, map(_filled, blocks))}
    )


def _filled(block: Json) -> Json:
    if "path" not in block:
        return block
    try:
        data = base64.b64encode(Path(block["path"]).read_bytes()).decode()
    except OSError as error:
        return _text(f"\n\n[An attached image could not be read: {error}]")
    return {"type": "image", "mimeType": block["mimeType"], "data": data}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
