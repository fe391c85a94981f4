"""pi's session files. They are read in place of its replay, which lacks summaries and what they replace."""

import glob
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from tripod.legs import history
from tripod.legs.history import (
    Forking,
    History,
    SessionCopy,
    SessionFile,
    SessionFiles,
    blocks_of,
    chunk,
    text_block,
    text_of,
)
from tripod.legs.model_errors import read_model_error
from tripod.legs.wire import Json, integer_at, object_at, object_in, text_at

# pi_history.mjs sends this.
_COMPACTED = "tripod:compaction "
_ADAPTERS_REPORT = re.compile(r"Compaction completed\.[^\n]*\nTokens before: \d+\n\n(.*)", re.DOTALL)
_ADAPTERS_COMMAND = re.compile(
    r"/(autocompact|changelog|compact|export|follow-up|name|session|steering)(\s|$)"
)
_KINDS = {
    "bash": "execute",
    "read": "read",
    "write": "edit",
    "edit": "edit",
    "grep": "search",
    "find": "search",
}
_SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n(.+))?', re.DOTALL)
_FILE = re.compile(r'<file name="([^"\n]+)">.*?</file>\n', re.DOTALL)
# pi adds a line for each image that it had to scale, convert or leave out.
_IMAGE_NOTES = re.compile(r"(\[Image(: original| converted from| omitted:) [^\n]*\](\n|\Z))+")
_CUT_SKILL = re.compile(r'<skill name="([^"]+)')
_CUT_FILE = re.compile(r'<file name="([^"]+)')


def _locate(environment: Mapping[str, str], session: str) -> SessionFile:
    home = history.home_in(environment)
    folder = Path(environment.get("PI_CODING_AGENT_DIR") or home / ".pi" / "agent")
    index = (home / ".pi" / "pi-acp" / "session-map.json", ("sessions", session, "sessionFile"))
    return SessionFile(folder / "sessions", f"*/*_{glob.escape(session)}.jsonl", index)


def _all_sessions(environment: Mapping[str, str]) -> SessionFiles:
    folder = _locate(environment, "").folder
    return SessionFiles(folder, "**/*.jsonl", (folder.with_name("settings.json"), "sessionDir"))


def _typed(text: str) -> str:
    """pi stores `/skill:name` as the skill's text, and `@file` on its command line as the file's."""
    words, _, last = text.rpartition("\n\n")
    text = words if _IMAGE_NOTES.fullmatch(last) else text
    if skill := _SKILL.fullmatch(text):
        return f"/skill:{skill[1]} {skill[2] or ''}".strip()
    mentions, start = [], 0
    while file := _FILE.match(text, start):
        mentions.append(f"@{file[1]} ")
        start = file.end()
    return "".join((*mentions, text[start:]))


def _clean_title(title: str) -> str:
    if skill := _CUT_SKILL.match(title):
        return f"/skill:{skill[1]}"
    file = _CUT_FILE.match(title)
    return f"@{Path(file[1]).name}" if file else title


def _branch(records: list[Json], leaf_id: str = "") -> list[Json]:
    """Up to that entry, or else the newest."""
    entries = {id: record for record in records if (id := text_at(record, "id")) and "parentId" in record}
    leaf = entries.get(leaf_id or next(reversed(entries), ""), {})
    return history.branch_to(leaf, lambda entry: entries.get(text_at(entry, "parentId")))


def _correct(replay: list[Json], records: list[Json]) -> list[Json]:
    if not (branch := _branch(records)):
        return [_with_typed_text(update) for update in replay]
    edits = {
        text_at(one, "targetId"): one.get("replacement")
        for one in branch
        if one.get("type") == "context_edit"
    }
    messages = (object_at(entry, "message") for entry in branch)
    results = {id: message for message in messages if (id := text_at(message, "toolCallId"))}
    kept = (entry for entry in branch if edits.get(entry["id"], True) is not None)
    return [update for entry in kept for update in _updates(entry, results)]


def _with_typed_text(update: Json) -> Json:
    if update.get("sessionUpdate") != "user_message_chunk" or not (
        text := text_at(update, "content", "text")
    ):
        return update
    return update | {"content": text_block(_typed(text))}


def _updates(entry: Json, results: dict[str, Json]) -> Iterator[Json]:
    id, message = entry["id"], object_at(entry, "message")
    match text_at(message, "role") or entry.get("type"):
        case "user":
            yield chunk("user_message", text_block(_typed(text_of(message))), id)
            yield from (
                chunk("user_message", one, id) for one in blocks_of(message) if one.get("type") == "image"
            )
        case "assistant":
            yield from _answer(message, results)
            if message.get("stopReason") == "error":
                reason = read_model_error(text_at(message, "errorMessage")).message
                yield history.notice("A request to the model failed.", reason, "warning")
            if message.get("stopReason") in ("error", "aborted") and text_of(message).strip():
                yield history.notice("The answer above is unfinished, and the model does not have it.")
        case "bashExecution" if not message.get("excludeFromContext"):
            command, output = text_at(message, "command"), text_at(message, "output")
            yield history.user_command(id, command, output, integer_at(message, "exitCode"))
        case "compaction":
            yield history.compaction(id, text_at(entry, "summary"))
        case "branch_summary":
            yield {"sessionUpdate": history.BRANCH_SUMMARY, "id": id, "summary": text_at(entry, "summary")}
        case "custom_message" if entry.get("display"):
            yield history.notice("An extension gave the model a message.", text_of(entry))


def _answer(message: Json, results: dict[str, Json]) -> Iterator[Json]:
    for block in blocks_of(message):
        if block.get("type") == "text":
            yield chunk("agent_message", block)
        elif thought := text_at(block, "thinking"):
            yield chunk("agent_thought", text_block(thought))
        elif block.get("type") == "toolCall":
            id, name, arguments = text_at(block, "id"), text_at(block, "name"), object_at(block, "arguments")
            result = results.get(id, {})
            status = "failed" if result.get("isError") else "completed" if result else "pending"
            # As in its adapter's live calls, a command is its call's title.
            title = text_at(arguments, "command") if name == "bash" else name
            yield history.tool_call(id, title, _KINDS.get(name, "other"), arguments, text_of(result), status)


def _translate(method: str, params: Json) -> Json | None:
    update = object_at(params, "update")
    if update.get("sessionUpdate") != "agent_message_chunk":
        return None
    text = text_at(update, "content", "text")
    if text.startswith(_COMPACTED) and object_at(update, "_meta", "piAcp", "notify"):
        entry = object_in(text.removeprefix(_COMPACTED))
        return history.compaction(text_at(entry, "id"), text_at(entry, "summary"))
    report = _ADAPTERS_REPORT.fullmatch(text)
    return history.compaction("", report[1]) if report else None


def _place_before(records: list[Json], id: str) -> str:
    earlier = _branch(records, id)[:-1]
    return earlier[-1]["id"] if any(text_at(one, "message", "role") == "user" for one in earlier) else ""


def _copy(records: list[Json], place: str) -> SessionCopy | None:
    """What pi's own /fork writes. Its adapter has no way to ask for that."""
    if not (branch := _branch(records, place)) or (header := records[0]).get("type") != "session":
        return None
    id, now = str(uuid4()), datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return SessionCopy(
        id,
        f"{re.sub('[:.]', '-', now)}_{id}.jsonl",
        [header | {"id": id, "timestamp": now}, *branch],
        lambda path: {"sessionId": id, "cwd": header.get("cwd"), "sessionFile": str(path), "updatedAt": now},
    )


HISTORY = History(
    locate=_locate,
    all_sessions=_all_sessions,
    correct=_correct,
    typed=_typed,
    reached_model=lambda command, ids: not _ADAPTERS_COMMAND.match(command),
    forgets_after=frozenset(("failed", "cancelled", "interrupted")),
    clean_title=_clean_title,
    translate=_translate,
    forking=Forking(replay=lambda records: _correct([], records), place_before=_place_before, copy=_copy),
)
