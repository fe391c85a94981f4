"""Splits an agent's replay of a session into turns, and finds those that the transcript lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from tripod.app.conversation.entries import Delivery, Message, Prose, read_body
from tripod.app.store.rows import EntryRow
from tripod.legs.leg import Leg
from tripod.legs.tools import Image, describe_content, read_image
from tripod.legs.wire import Json, object_at, text_at, value_at

_CONTENT = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan")


@dataclass
class ReplayedTurn:
    message_id: str = ""
    text: str = ""
    images: list[Image] = field(default_factory=list)
    updates: list[Json] = field(default_factory=list)

    @property
    def answer(self) -> str:
        chunks = (update for update in self.updates if update["sessionUpdate"] == "agent_message_chunk")
        return _squeezed("".join(text_at(chunk, "content", "text") for chunk in chunks))


@dataclass
class KnownTurn:
    message: Message
    answer: str = ""

    def was_asked_in(self, replayed: ReplayedTurn) -> bool:
        sent, heard = _squeezed("".join((*self.message.context, self.message.text))), _squeezed(replayed.text)
        # An agent replays a command as what it stood for, and an attachment in a form of its own.
        if self.message.text.startswith("/") and self.answer and self.answer == replayed.answer:
            return True
        return heard.startswith(sent) if self.message.attachments else heard == sent


def split_turns(leg: Leg, updates: Iterable[Json]) -> list[ReplayedTurn]:
    turns: list[ReplayedTurn] = []
    for update in updates:
        if update.get("sessionUpdate") in _CONTENT:
            turns = turns or [ReplayedTurn()]
            turns[-1].updates.append(update)
        elif update.get("sessionUpdate") == "user_message_chunk" and _is_users(
            leg, object_at(update, "content")
        ):
            id, content = text_at(update, "messageId"), object_at(update, "content")
            if not turns or turns[-1].updates or turns[-1].message_id != id or leg.replays_whole_messages:
                turns.append(ReplayedTurn(id))
            if image := read_image(content):
                turns[-1].images.append(image)
            else:
                turns[-1].text += describe_content(content)
    return turns


def known_turns(rows: Iterable[EntryRow]) -> list[KnownTurn]:
    turns: list[KnownTurn] = []
    for body in map(read_body, rows):
        if isinstance(body, Message) and body.delivery not in (Delivery.WAITING, Delivery.UNSENT):
            turns.append(KnownTurn(body))
        elif isinstance(body, Prose) and turns:
            turns[-1].answer += _squeezed(body.text)
    return turns


def new_turns(
    known: Sequence[KnownTurn], replayed: list[ReplayedTurn], *, surely_changed: bool
) -> list[ReplayedTurn]:
    """Those after the last that both have. Either side can lack turns: a replay may be compacted."""
    ahead, last_shared = 0, -1
    for index, turn in enumerate(replayed):
        places = (place for place in range(ahead, len(known)) if known[place].was_asked_in(turn))
        if last_shared < 0:
            # The same words may have been sent several times; the answer tells where the replay begins.
            answer = turn.answer
            places = (place for place in sorted(places, key=lambda place: known[place].answer != answer))
        if (found := next(places, None)) is not None:
            ahead, last_shared = found + 1, index
    return [] if known and last_shared < 0 and not surely_changed else replayed[last_shared + 1 :]


def _is_users(leg: Leg, content: Json) -> bool:
    audience = value_at(content, "annotations", "audience")
    if isinstance(audience, list) and "user" not in audience:
        return False
    return not (leg.replay_noise and leg.replay_noise.match(text_at(content, "text")))


def _squeezed(text: str) -> str:
    return "".join(text.split())
