"""Gemini CLI's session files. It lists none over ACP, and its replay has no commands and no ids."""

import glob
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from uuid import uuid4

from tripod.legs import history
from tripod.legs.gemini_files import OWNER_FILE, own_folder, project_folders
from tripod.legs.history import (
    Forking,
    History,
    Listing,
    SessionCopy,
    SessionFile,
    SessionFiles,
    blocks_of,
    chunk,
    text_block,
)
from tripod.legs.trust import strings
from tripod.legs.wire import Json, object_at, objects_at, text_at, value_at

# Put before a message that it would take for a command, or leave out when it resumes.
ESCAPE = "\u2060"
COMMANDS = r"(about|extensions|help|init|memory|restore)\b"
KINDS = {
    "run_shell_command": "execute",
    "write_file": "edit",
    "replace": "edit",
    "read_file": "read",
    "read_many_files": "read",
    "glob": "search",
    "grep_search": "search",
    "list_directory": "search",
    "web_fetch": "fetch",
}
_MODE_UPDATE = re.compile(r"\[MODE_UPDATE\] (default|autoEdit|yolo|plan)")
# A model could write the same words, so they alone cannot loosen the mode.
_CAREFUL_MODES = ("default", "plan")
_INJECTED = ("<session_context>", "<hook_context>")
_INTERRUPTED = "[The previous response was interrupted before it completed.]"
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_ADDED = re.compile(r"\n--- Content from referenced (files|context) ---.*|<hook_context>.*", re.DOTALL)
_EXIT_CODE = re.compile(r"\nExit Code: (\d+)(\n.*){0,6}\Z")


def _locate(environment: Mapping[str, str], session: str) -> SessionFile:
    return SessionFile(own_folder(environment) / "tmp", f"*/chats/session-*-{glob.escape(session[:8])}.jsonl")


def _all_sessions(environment: Mapping[str, str]) -> SessionFiles:
    return SessionFiles(own_folder(environment) / "tmp", "*/chats/*.jsonl")


def _messages(records: list[Json]) -> list[Json]:
    """The file is a log of changes. What a summary has replaced is kept, as it was said.

    A compaction adds the summary, a set reply and copies of the latest messages, and then removes the rest.
    """
    messages: dict[str, Json] = {}
    copies: list[str] | None = None
    originals: dict[str, str] = {}
    for record in records:
        id = text_at(record, "id")
        if copies is not None:
            copies += filter(None, [id])
            if "$patch" in record:
                said = [key for key, one in messages.items() if one.get("type") in ("user", "gemini")]
                originals |= zip(reversed(copies), reversed(said), strict=False)
                copies = None
        elif messages and record.get("type") == "gemini" and _text(record) == _AFTER_SUMMARY:
            summary = next(reversed(messages))
            messages[summary], copies = messages[summary] | {"type": "summary"}, []
        elif first := text_at(record, "$rewindTo"):
            ids, first = list(messages), originals.get(first, first)
            messages = {key: messages[key] for key in (ids[: ids.index(first)] if first in messages else ())}
        elif "$patch" in record:
            for removed in strings(value_at(record, "$patch", "removeIds")):
                messages.pop(originals.get(removed, removed), None)
        elif "messages" in object_at(record, "$set"):
            messages = {text_at(one, "id"): one for one in objects_at(record, "$set", "messages")}
        elif id:
            messages[id] = record
    return list(messages.values())


def _text(message: Json) -> str:
    return "".join(text_at(part, "text") for part in blocks_of(message) if not part.get("thought"))


def _typed(text: str) -> str:
    return "" if text.startswith(_INJECTED) else _ADDED.sub("", text).removeprefix(ESCAPE)


def _replay(records: list[Json]) -> list[Json]:
    return [update for message in _messages(records) for update in _updates(message)]


def _updates(message: Json) -> Iterator[Json]:
    id, text = text_at(message, "id"), _text(message)
    if message.get("type") == "summary":
        yield history.compaction(id, text)
    elif message.get("type") == "user" and not text.startswith(_INJECTED):
        yield from (chunk("user_message", block, id) for block in _users_blocks(message))
    elif message.get("type") == "gemini":
        for thought in objects_at(message, "thoughts"):
            words = (text_at(thought, "subject"), text_at(thought, "description"))
            yield chunk("agent_thought", text_block("\n".join(filter(None, words))))
        if text and text != _INTERRUPTED:
            yield chunk("agent_message", text_block(text))
        yield from map(_call, objects_at(message, "toolCalls"))


def _users_blocks(message: Json) -> Iterator[Json]:
    parts = blocks_of(message)
    if any("functionResponse" in part for part in parts):
        return
    # Its terminal keeps what was typed beside what that expanded to.
    if text := _typed(_text({"content": message.get("displayContent") or parts})):
        yield text_block(text)
    yield from (
        {"type": "image", **data}
        for part in parts
        if text_at(data := object_at(part, "inlineData"), "mimeType").startswith("image/")
    )


def _call(call: Json) -> Json:
    name, shown = text_at(call, "name"), object_at(call, "resultDisplay")
    response = object_at(next(iter(objects_at(call, "result")), {}), "functionResponse", "response")
    output = text_at(call, "resultDisplay") or text_at(response, "error")
    said = text_at(response, "output")
    meta: Json = {"tripod": {"name": name}}
    if KINDS.get(name) == "execute":
        output = output or said
        if exited := _EXIT_CODE.search(said[-400:]):
            meta["terminal_exit"] = {"exit_code": int(exited[1])}
    status = "completed" if call.get("status") == "success" else "failed"
    title = text_at(call, "description") or name
    update = history.tool_call(
        text_at(call, "id"), title, KINDS.get(name, "other"), object_at(call, "args"), output, status
    )
    if path := text_at(shown, "filePath"):
        diff = {"path": path, "oldText": shown.get("originalContent"), "newText": shown.get("newContent")}
        update["content"] = [{"type": "diff", **diff}]
    return update | {"_meta": meta}


def _describe(records: list[Json]) -> Json:
    """Each of its processes leaves a file in which nothing was said."""
    messages = _messages(records)
    said = (_typed(_text(one)) for one in messages if one.get("type") == "user")
    if not (first := next(filter(None, said), "")) or records[0].get("kind") == "subagent":
        return {}
    summaries = filter(None, (text_at(record, "$set", "summary") for record in reversed(records)))
    return {
        "sessionId": text_at(records[0], "sessionId"),
        "title": next(summaries, first),
        "updatedAt": max(
            text_at(one, "timestamp") for one in messages if not _text(one).startswith(_INJECTED)
        ),
    }


def _before(records: list[Json], id: str) -> list[Json]:
    """The log as it stood when that message came."""
    return records[: next((at for at, record in enumerate(records) if record.get("id") == id), 0)]


def _place_before(records: list[Json], id: str) -> str:
    return id if _describe(_before(records, id)) else ""


def _copy(records: list[Json], place: str) -> SessionCopy | None:
    if not (earlier := _before(records, place)):
        return None
    id, now = str(uuid4()), datetime.now(UTC)
    # Each load has written the old id again, and it deletes a session by its age.
    renamed = {"sessionId": id, "lastUpdated": now.isoformat(timespec="milliseconds").replace("+00:00", "Z")}
    copied = [earlier[0] | renamed, *earlier[1:], {"$set": renamed}]
    return SessionCopy(id, f"session-{now:%Y-%m-%dT%H-%M}-{id[:8]}.jsonl", copied, lambda path: {})


def _translate(method: str, params: Json) -> Json | None:
    """It says a change of mode as if the model had. Tripod's extension also reports it in ACP's own way."""
    update = object_at(params, "update")
    text = text_at(update, "content", "text")
    # Each chunk is a whole thought under a heading, which may be empty.
    if update.get("sessionUpdate") == "agent_thought_chunk" and text.startswith("**"):
        return update | {"content": text_block(text.removeprefix("****\n") + "\n\n")}
    said = _MODE_UPDATE.fullmatch(text)
    if not said or update.get("sessionUpdate") != "agent_message_chunk":
        return None
    mode = said[1] if said[1] in _CAREFUL_MODES else ""
    return {"sessionUpdate": "current_mode_update", "currentModeId": mode}


HISTORY = History(
    locate=_locate,
    correct=lambda replay, records: _replay(records) if records else replay,
    typed=_typed,
    reached_model=lambda command, ids: not re.match(f"/{COMMANDS}", command),
    forgets_after=frozenset(("failed", "cancelled", "interrupted")),
    translate=_translate,
    all_sessions=_all_sessions,
    listing=Listing(
        files=_all_sessions, project_file=lambda path: path.parents[1] / OWNER_FILE, describe=_describe
    ),
    project_folders=project_folders,
    forking=Forking(replay=_replay, place_before=_place_before, copy=_copy),
)
