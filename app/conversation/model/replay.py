"""Splits an agent's replay of a session into turns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote

from tripod.app.conversation.model.prompt_text import ALL_OPENINGS, LINKED_FILE, split_message, squeezed
from tripod.legs import history
from tripod.legs.leg import Leg
from tripod.legs.tools import Image, describe_content, read_image
from tripod.legs.wire import Json, object_at, text_at, value_at

_ANSWERS = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan")
SUMMARIES = (history.COMPACTION, history.BRANCH_SUMMARY)
_CONTENT = (*_ANSWERS, *SUMMARIES, "notice")
CLEARED_KEY = "cleared"
COMMAND_KEY = "terminal:"


@dataclass(eq=False)
class ReplayedTurn:
    message_id: str = ""
    text: str = ""
    images: list[Image] = field(default_factory=list)
    updates: list[Json] = field(default_factory=list)
    # What Tripod sent ahead of the message.
    context: list[str] = field(default_factory=list)
    # What it says of the files that went with it.
    files: list[str] = field(default_factory=list)
    # What began it, when that was not a message: a cleared context, or the user's own command.
    opener: Json = field(default_factory=dict)

    @property
    def key(self) -> str:
        """Names the opener."""
        if self.opener.get("sessionUpdate") == history.CLEARED:
            return CLEARED_KEY
        return COMMAND_KEY + text_at(self.opener, "id") if self.opener else ""

    @cached_property
    def heard(self) -> str:
        return squeezed("".join((*self.context, self.text)))

    @cached_property
    def answer(self) -> str:
        return "".join(map(answer_in, self.updates))

    @cached_property
    def ids(self) -> set[str]:
        return set(filter(None, map(id_of, self.updates)))


def split_turns(leg: Leg, updates: Iterable[Json]) -> list[ReplayedTurn]:
    turns: list[ReplayedTurn] = []
    for update in updates:
        kind, content = update.get("sessionUpdate"), object_at(update, "content")
        if kind in _CONTENT:
            turns = turns or [ReplayedTurn()]
            turns[-1].updates.append(update)
        elif kind in (history.CLEARED, history.USER_COMMAND):
            turns.append(ReplayedTurn(opener=update))
        elif kind == "user_message_chunk" and _is_users(leg, content):
            id, last = text_at(update, "messageId"), turns[-1] if turns else None
            is_apart = leg.replays_whole_messages and not id
            if not last or last.updates or last.opener or last.message_id != id or is_apart:
                turns.append(ReplayedTurn(id))
            _add_to_message(turns[-1], content)
    for turn in turns:
        ahead, turn.text, notes = split_message(turn.text)
        turn.context += ahead
        turn.files += notes
    return turns


def answer_in(update: Json) -> str:
    is_answer = update.get("sessionUpdate") == "agent_message_chunk"
    return squeezed(text_at(update, "content", "text")) if is_answer else ""


def id_of(update: Json) -> str:
    """The agent's own id for an answer or a call, which is the same in a replay as it was live."""
    is_answer = update.get("sessionUpdate") == "agent_message_chunk"
    return text_at(update, "messageId" if is_answer else "toolCallId")


def _add_to_message(turn: ReplayedTurn, content: Json) -> None:
    text = describe_content(content)
    if image := read_image(content):
        turn.images.append(image)
    elif address := text_at(content, "uri") or text_at(content, "resource", "uri"):
        turn.files.append(f"{LINKED_FILE}{unquote(address.removeprefix('file://'))}")
    elif not turn.text and text.startswith(ALL_OPENINGS) and text.endswith("\n\n"):
        turn.context.append(text.removesuffix("\n\n"))
    else:
        turn.text += text


def _is_users(leg: Leg, content: Json) -> bool:
    audience = value_at(content, "annotations", "audience")
    if isinstance(audience, list) and "user" not in audience:
        return False
    return not (leg.replay_noise and leg.replay_noise.match(text_at(content, "text")))
