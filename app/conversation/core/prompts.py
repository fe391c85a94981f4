"""What a message becomes on its way to the agent, and whether it may go at all."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.status import ExtensionState, Status
from tripod.app.workspace.attachments import BINARY, TEXT, Attachment
from tripod.legs.history import text_block
from tripod.legs.leg import Leg
from tripod.legs.wire import Json, value_at

# Providers refuse larger pictures, and an agent's own read tool can scale one down.
_LARGEST_INLINE_IMAGE = 15 * 2**20
_MENTION = re.compile(r'(?<!\S)@(?!@)(?:"([^"\n]{1,500})"|([^\s"]{1,500}))')
_MOST_MENTIONS = 50


@dataclass(frozen=True)
class Prompts:
    leg: Leg
    handshake: Json
    status: Status
    commands_are_known: Callable[[], bool]
    project: str

    def must_wait(self, message: Message) -> bool:
        return self._is_risky(message.text) and not self.commands_are_known()

    def objection(self, text: str) -> str:
        if not self._is_risky(text) or not self.commands_are_known() or self.status.is_command(text):
            return self.leg.objection(text)
        word, *rest = text.split(maxsplit=1)
        if word[1:] in (*self.leg.terminal_commands, *self.status.abilities.terminal_commands):
            problem = f"{word} works only in {self.leg.name}'s own terminal."
        # A word on its own is more likely a mistyped command than a message.
        elif self.leg.escape_slash and (rest or "/" in word[1:]):
            return self.leg.objection(text)
        else:
            problem = f"{self.leg.name} lists no command {word[:60]}."
        return f"{problem} To send it as text, put it in backticks."

    def blocks(self, message: Message) -> list[Json]:
        """The files' names join what was typed, since some agents read `@` only in the last block."""
        context = [text_block(report + "\n\n") for report in message.context]
        files = list(map(self._attached, message.attachments))
        images = [one for one in files if one["type"] == "image"]
        links = [one for one in files if one["type"] in ("resource", "resource_link")]
        text = message.text + "".join(one["text"] for one in files if one["type"] == "text")
        typed = self._typed(text if message.text else text.lstrip(), is_first=not context)
        return [*context, *images, *typed, *links, *self._mentioned(message.text)]

    def out_of_reach(self, message: Message) -> list[str]:
        """The names of the attachments that a remote agent cannot be given."""
        files = message.attachments if self.leg.is_remote else ()
        return [file.name for file in files if self._attached(file)["type"] == "text"]

    def _typed(self, text: str, is_first: bool) -> list[Json]:
        escape, extension = self.leg.escape_slash, self.leg.extension
        unescapes = extension and extension.unescapes and self.status.extension is ExtensionState.LOADED
        if escape and is_first and self._is_risky(text) and (unescapes or not self.status.is_command(text)):
            return escape(text)
        return [text_block(text)] if text else []

    def _mentioned(self, text: str) -> list[Json]:
        names = dict.fromkeys(quoted or bare for quoted, bare in _MENTION.findall(text))
        wanted = [name for name in names if self.leg.links_mention(name)][:_MOST_MENTIONS]
        return [{"type": "mention", "path": name, "project": self.project} for name in wanted]

    def _is_risky(self, text: str) -> bool:
        return bool(self.leg.risky_command and self.leg.risky_command.match(text))

    def _attached(self, file: Attachment) -> Json:
        takes_images = value_at(self.handshake, "agentCapabilities", "promptCapabilities", "image")
        if file.is_image and takes_images and file.size <= _LARGEST_INLINE_IMAGE:
            return {"type": "image", "mimeType": file.mime_type, "path": file.path}
        embeds = self.status.embeds_text and (self.leg.is_remote or self.leg.may_drop_links)
        if embeds and file.can_be_embedded:
            # A file's address would send a remote agent to look for it on its own machine.
            uri = f"attachment:///{quote(file.name)}" if self.leg.is_remote else Path(file.path).as_uri()
            return {"type": "resource", "path": file.path, "uri": uri}
        if self.leg.is_remote:
            return text_block(
                f"\n\n[The attached {file.name} is on the user's machine, and cannot be read from here.]"
            )
        # An agent may hand a linked file straight to the model, which refuses most kinds.
        if (
            embeds
            or file.mime_type == BINARY
            or (file.mime_type != TEXT and file.size > _LARGEST_INLINE_IMAGE)
        ):
            return text_block(f"\n\nAttached file: {file.path}")
        if self.leg.mention_file:
            return text_block(f"\n\nAttached file: {self.leg.mention_file(file.path)}")
        link = {
            "uri": self.leg.link_to(file.path),
            "name": file.name,
            "mimeType": file.mime_type,
            "size": file.size,
        }
        return {"type": "resource_link", **link}
