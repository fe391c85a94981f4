"""Codex's record of a session. That of a fork has only what came after the fork."""

from collections.abc import Mapping

from tripod.legs import history
from tripod.legs.codex_settings import own_folder
from tripod.legs.history import Forking, History, SessionFile, SessionFiles
from tripod.legs.wire import Json, object_at, text_at

_SPEAKERS = {"UserMessage": "user_message", "AgentMessage": "agent_message"}


def _locate(environment: Mapping[str, str], session: str) -> SessionFile:
    return SessionFile(own_folder(environment) / "sessions", f"*/*/*/rollout-*-{session}.jsonl")


def _messages(records: list[Json]) -> list[tuple[str, Json]]:
    """Each with the id of its turn."""
    events = (object_at(record, "payload") for record in records)
    return [
        (text_at(event, "turn_id"), event["item"])
        for event in events
        if event.get("type") == "item_completed" and text_at(event, "item", "type") in _SPEAKERS
    ]


def _replay_of(records: list[Json]) -> list[Json]:
    return [
        history.chunk(_SPEAKERS[item["type"]], history.text_block(history.text_of(item)), text_at(item, "id"))
        for _, item in _messages(records)
    ]


def _place_before(records: list[Json], message_id: str) -> str:
    """A fork keeps whole turns, so there is no place before a message that steered one."""
    last_turn = last_id = ""
    for turn, item in _messages(records):
        if item.get("id") == message_id:
            return "" if turn == last_turn else last_id
        last_turn, last_id = turn, text_at(item, "id")
    return ""


HISTORY = History(
    locate=_locate,
    all_sessions=lambda environment: SessionFiles(own_folder(environment) / "sessions", "*/*/*/rollout-*"),
    correct=lambda replay, records: replay,
    forgets_after=frozenset(("failed", "cancelled", "interrupted")),
    forking=Forking(replay=_replay_of, place_before=_place_before),
)
