"""opencode's database. Its replay includes undone turns, and gives a summary as an ordinary answer."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import dropwhile, filterfalse, groupby, takewhile
from pathlib import Path

from tripod.legs import history
from tripod.legs.history import Forking, History, SessionQuery
from tripod.legs.wire import Json, integer_at, object_in, text_at, value_at

_MESSAGES = """
SELECT message.id, revert, CASE WHEN data LIKE '%"summary":true%' THEN data END AS data
FROM session LEFT JOIN message ON session_id = session.id
WHERE session.id = :session ORDER BY message.time_created, message.id
"""
_TEXTS = """
SELECT message.id, revert, message.data, part.data AS part
FROM session JOIN message ON message.session_id = session.id
LEFT JOIN part ON message_id = message.id AND part.data LIKE '%"type":"text"%'
WHERE session.id = :session ORDER BY message.time_created, message.id, part.id
"""
_USER_RAN = "The following tool was executed by the user"
# Stands for an image or a PDF in a message that is stored again after a compaction.
_MEDIA_NOTE = re.compile(r"\[Attached [\w.+-]+/[\w.+-]+: [^\n]*\]")
# It stores a command as the text that it stands for. Only its own two can be recognised.
_COMMANDS = {
    "/init": re.compile(
        r"Create or update `AGENTS\.md` for this repository\.\n"
        r".*?\(honor these\):\n(.*?)\n## How to investigate",
        re.DOTALL,
    ),
    "/review": re.compile(r"You are a code reviewer\..*?\nInput: ?(.*?)\n+---", re.DOTALL),
}


def _locate(environment: Mapping[str, str], session: str) -> SessionQuery:
    data = Path(environment.get("XDG_DATA_HOME") or history.home_in(environment) / ".local" / "share")
    return SessionQuery(data / "opencode" / (environment.get("OPENCODE_DB") or "opencode.db"), _MESSAGES)


def _all_sessions(environment: Mapping[str, str]) -> SessionQuery:
    # Merely starting it writes to the database's files.
    return SessionQuery(_locate(environment, "").database, "SELECT id, title, time_updated FROM session")


def _typed(text: str) -> str:
    for name, template in _COMMANDS.items():
        if found := template.match(text):
            return f"{name} {found[1].strip()}".strip()
    return text


def _summary_ids(records: list[Json]) -> set[str]:
    messages = ((text_at(record, "id"), object_in(text_at(record, "data"))) for record in records)
    return {
        id
        for id, one in messages
        if one.get("summary") is True and one.get("finish") and not one.get("error")
    }


def _undone_ids(records: list[Json]) -> set[str]:
    """Undo only marks a message. The next prompt deletes it, and all that follows."""
    first = text_at(object_in(text_at(records[0], "revert")), "messageID") if records else ""
    return set(dropwhile(lambda id: id != first, (text_at(record, "id") for record in records))) - {""}


def _correct(replay: list[Json], records: list[Json]) -> list[Json]:
    undone = _undone_ids(records)
    kept = list(takewhile(lambda update: text_at(update, "messageId") not in undone, replay))
    return list(_with_user_commands(_with_summaries(kept, _summary_ids(records))))


def _with_summaries(replay: list[Json], summaries: set[str]) -> Iterator[Json]:
    unanswered: str | None = None
    repeated: str | None = None
    for (kind, id), group in groupby(
        replay, lambda one: (one.get("sessionUpdate"), text_at(one, "messageId"))
    ):
        updates = list(group)
        texts = (text_at(update, "content", "text") for update in updates)
        text = "".join(filterfalse(_MEDIA_NOTE.fullmatch, texts))
        if id in summaries:
            # A message that overflowed the context is stored again after the summary.
            repeated = unanswered
            yield history.compaction(id, text)
        elif kind == "user_message_chunk":
            yield from () if text == repeated else map(_with_typed_text, updates)
            unanswered, repeated = text, None
        else:
            unanswered = unanswered if kind == "agent_thought_chunk" else None
            yield from updates


def _with_typed_text(update: Json) -> Json:
    text = text_at(update, "content", "text")
    return update | {"content": update["content"] | {"text": _typed(text)}} if text else update


def _with_user_commands(updates: Iterator[Json]) -> Iterator[Json]:
    """A `!command` is stored as a hidden message, and a call that looks like the model's."""
    is_users = False
    for update in updates:
        if not (is_users and "toolCallId" in update):
            is_users = text_at(update, "content", "text") == _USER_RAN and bool(
                value_at(update, "content", "annotations")
            )
            yield update
        elif update.get("sessionUpdate") == "tool_call":
            call = update
            is_users = bool(text_at(call, "rawInput", "command"))
            yield from () if is_users else (update,)
        elif update.get("status") in ("completed", "failed"):
            yield history.user_command(
                text_at(update, "toolCallId"),
                text_at(call, "rawInput", "command"),
                text_at(update, "rawOutput", "output"),
                integer_at(update, "rawOutput", "metadata", "exit"),
            )
            is_users = False


def _replay_of(records: list[Json]) -> list[Json]:
    replay = []
    for record in records:
        part, role = object_in(text_at(record, "part")), text_at(object_in(text_at(record, "data")), "role")
        speaker = "user_message" if role == "user" else "agent_message"
        is_said = part.get("type") == "text" and not part.get("synthetic")
        # A message of files alone has no text, and still begins a turn.
        if is_said or role == "user":
            text = history.text_block(text_at(part, "text") if is_said else "")
            replay.append(history.chunk(speaker, text, text_at(record, "id")))
    return _correct(replay, records)


HISTORY = History(
    locate=_locate,
    all_sessions=_all_sessions,
    correct=_correct,
    typed=_typed,
    summary_ids=_summary_ids,
    forking=Forking(
        replay=_replay_of,
        place_before=lambda records, id: "" if records[0].get("id") == id else id,
        locate=lambda environment, session: replace(_locate(environment, session), query=_TEXTS),
    ),
)
