"""Claude Code's session files, and what they add to its adapter's replay."""

import glob
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from tripod.legs import history
from tripod.legs.claude_injected import BASH_RECORD, NOT_TYPED, PLAN_OPENING, SUMMARY, plan_in, tagged, typed
from tripod.legs.history import (
    Forking,
    History,
    SessionFile,
    SessionFiles,
    blocks_of,
    chunk,
    text_block,
    text_of,
)
from tripod.legs.wire import Json, object_at, objects_at, text_at, value_at

_KINDS = {
    "Bash": "execute",
    "Read": "read",
    "Edit": "edit",
    "Write": "edit",
    "Grep": "search",
    "Glob": "search",
}
_CLEARS = re.compile(r"/(clear|reset|new)(\s.*)?", re.DOTALL)
# Its adapter leaves these out of a replay too.
_LOCAL_COMMANDS = re.compile(r"/(compact|context|cost|exit|mcp|model|status|usage)(\s.*)?", re.DOTALL)
# The form of the id on a message that Claude Code wrote itself.
_OWN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NO_RESPONSE = "No response requested."
_LONGEST_NOTICE = 500


def _locate(environment: Mapping[str, str], session: str) -> SessionFile:
    folder = Path(environment.get("CLAUDE_CONFIG_DIR") or history.home_in(environment) / ".claude")
    return SessionFile(folder / "projects", f"*/{glob.escape(session)}.jsonl", unused=("toolUseResult",))


def _all_sessions(environment: Mapping[str, str]) -> SessionFiles:
    return SessionFiles(_locate(environment, "").folder, "*/*.jsonl")


def _linked(records: list[Json]) -> dict[str, Json]:
    """The main conversation's records by id, in the file's order."""
    return {
        id: record
        for record in records
        if (id := text_at(record, "uuid"))
        and not record.get("isSidechain")
        and record.get("type") != "progress"
    }


def _is_message(record: Json) -> bool:
    return record.get("type") in ("user", "assistant")


def _newest_branch(records: list[Json]) -> list[Json]:
    """A compaction starts a new chain, and names the record before it as its logical parent."""
    by_id = {text_at(record, "uuid"): record for record in records if "uuid" in record}
    leaf = next(filter(_is_message, reversed(_linked(records).values())), {})
    return history.branch_to(
        leaf, lambda record: by_id.get(text_at(record, "parentUuid") or text_at(record, "logicalParentUuid"))
    )


def _last_compaction(branch: list[Json]) -> int:
    places = (place for place, record in enumerate(branch) if record.get("subtype") == "compact_boundary")
    return max(places, default=0)


def _correct(replay: list[Json], records: list[Json]) -> list[Json]:
    """The replay starts at the last compaction, so what came before is read from the file."""
    branch = _newest_branch(records)
    earlier = branch[: _last_compaction(branch)]
    updates = [*_from_file(earlier, records), *_from_replay(replay, branch, earlier)]
    return _with_command_output(_with_cleared_start(updates))


def _from_file(earlier: list[Json], records: list[Json]) -> Iterator[Json]:
    blocks = (block for record in records for block in objects_at(record, "message", "content"))
    results = {id: block for block in blocks if (id := text_at(block, "tool_use_id"))} if earlier else {}
    for record in earlier:
        if record.get("type") == "user":
            yield from _user_record(record)
        elif text_at(queued := object_at(record, "attachment"), "type") == "queued_command":
            yield from _user_record(
                queued | {"uuid": record["uuid"], "message": {"content": queued.get("prompt")}}
            )
        elif record.get("type") == "assistant" and _is_synthetic(record):
            yield from _synthetic(record)
        elif record.get("type") == "assistant":
            yield from _assistant_record(object_at(record, "message"), results)


def _assistant_record(message: Json, results: dict[str, Json]) -> Iterator[Json]:
    for block in blocks_of(message):
        if block.get("type") == "text":
            yield chunk("agent_message", block, text_at(message, "id"))
        elif thought := text_at(block, "thinking"):
            yield chunk("agent_thought", text_block(thought), text_at(message, "id"))
        elif block.get("type") == "tool_use":
            id, name = text_at(block, "id"), text_at(block, "name")
            result = results.get(id, {})
            status = "failed" if result.get("is_error") else "completed" if result else "pending"
            yield history.tool_call(
                id, name, _KINDS.get(name, "other"), object_at(block, "input"), text_of(result), status
            )


def _from_replay(replay: list[Json], branch: list[Json], earlier: list[Json]) -> Iterator[Json]:
    by_id = {text_at(record, "message", "id") or text_at(record, "uuid"): record for record in branch}
    # A compaction keeps the last few messages, which the replay gives again after the summary.
    given = {id for record in earlier for id in _ids_in(record) if id}
    for update in replay:
        id = text_at(update, "messageId") or text_at(update, "toolCallId")
        is_users = update.get("sessionUpdate") == "user_message_chunk"
        if id in given:
            continue
        if (record := by_id.get(id)) and (is_users or _is_synthetic(record)):
            given.add(id)
            yield from _user_record(record) if is_users else _synthetic(record)
        elif is_users:
            yield from _user_block(object_at(update, "content"), id)
        else:
            yield update


def _ids_in(record: Json) -> Iterator[str]:
    yield from (text_at(record, "uuid"), text_at(record, "message", "id"))
    yield text_at(record, "attachment", "source_uuid")
    yield from (text_at(block, "id") for block in objects_at(record, "message", "content"))


def _is_synthetic(record: Json) -> bool:
    return text_at(record, "message", "model") == "<synthetic>"


def _synthetic(record: Json) -> Iterator[Json]:
    """An answer that Claude Code wrote, and not the model."""
    if (text := text_of(object_at(record, "message"))) and text != _NO_RESPONSE:
        yield history.notice(text, severity="warning" if record.get("isApiErrorMessage") else "info")


def _user_record(record: Json) -> Iterator[Json]:
    id, message = text_at(record, "uuid"), object_at(record, "message")
    if record.get("isCompactSummary"):
        summary = SUMMARY.fullmatch(text := text_of(message))
        yield history.compaction(id, summary["summary"] if summary else text)
    elif record.get("isMeta"):
        return
    elif text_at(record, "origin", "kind") not in ("", "human"):
        yield _not_typed(text_of(message))
    else:
        for block in blocks_of(message):
            yield from _user_block(block, id)


def _user_block(block: Json, id: str) -> Iterator[Json]:
    text = text_at(block, "text")
    if block.get("type") == "image" and (data := text_at(block, "source", "data")):
        image = {"type": "image", "mimeType": text_at(block, "source", "media_type"), "data": data}
        yield chunk("user_message", image, id)
    elif block.get("type") != "text":
        yield from () if block.get("type") == "tool_result" else (chunk("user_message", block, id),)
    elif summary := SUMMARY.fullmatch(text):
        yield history.compaction(id, summary["summary"])
    elif BASH_RECORD.match(text):
        output = "\n".join(filter(None, (tagged(text, "bash-stdout"), tagged(text, "bash-stderr"))))
        command = tagged(text, "bash-input") if text.startswith("<bash-input>") else ""
        code = tagged(text, "bash-exit-code")
        yield history.user_command(id, command, output, int(code) if code.isdecimal() else None)
    elif NOT_TYPED.match(text):
        yield _not_typed(text)
    elif (words := typed(text)) and not _LOCAL_COMMANDS.fullmatch(words):
        yield chunk("user_message", block | {"text": words}, id)


def _not_typed(text: str) -> Json:
    if text.startswith("<task-notification>"):
        return history.notice(tagged(text, "summary") or "A background task ended.")
    shown = text if len(text) <= _LONGEST_NOTICE else f"{text[:_LONGEST_NOTICE]}…"
    return history.notice("The model was given a message that you did not type.", shown)


def _with_cleared_start(updates: list[Json]) -> list[Json]:
    """A session that replaces a cleared one starts with the command, or with the approved plan."""
    is_users = updates and updates[0].get("sessionUpdate") == "user_message_chunk"
    first = text_at(updates[0], "content", "text") if is_users else ""
    if (plan := plan_in(first)) or _CLEARS.fullmatch(first):
        return [{"sessionUpdate": history.CLEARED, "plan": plan}, *updates[1:]]
    return updates


def _with_command_output(updates: list[Json]) -> list[Json]:
    """A `!command` and its output are usually two records."""
    joined: list[Json] = []
    for update in updates:
        if update.get("sessionUpdate") != history.USER_COMMAND or update["command"]:
            joined.append(update)
        elif joined and joined[-1].get("sessionUpdate") == history.USER_COMMAND:
            joined[-1] |= {"output": update["output"], "exitCode": update["exitCode"]}
    return joined


def _repair(records: list[Json]) -> Json | None:
    """Each process records its own last message as it exits, and a resume follows the last such record.

    So one that sat idle while a terminal rewound or compacted the session would undo that.
    """
    stamp = next((one for one in reversed(records) if one.get("type") == "last-prompt"), {})
    ids, branch = list(_linked(records)), _newest_branch(records)
    if (stamped := text_at(stamp, "leafUuid")) not in ids or not branch:
        return None
    current = [record["uuid"] for record in branch[_last_compaction(branch) :]]
    if stamped in current or ids.index(stamped) > ids.index(current[-1]):
        return None
    return {"type": "last-prompt", "leafUuid": current[-1], "sessionId": stamp.get("sessionId")}


def _last_message_time(records: list[Json]) -> float:
    with suppress(ValueError, StopIteration):
        last = next(filter(_is_message, reversed(records)))
        return datetime.fromisoformat(text_at(last, "timestamp")).timestamp()
    return 0


def _clean_title(title: str) -> str:
    """With no title of its own, a session is listed under a prompt, which is cut short and on one line."""
    if title.startswith("This session is being continued") or _CLEARS.fullmatch(title):
        return ""
    if title.startswith(PLAN_OPENING):
        return title.removeprefix(PLAN_OPENING).lstrip(" \n#")
    return typed(title, is_cut=True)


def _translate(method: str, params: Json) -> Json | None:
    # After a cleared context the adapter keeps the old id, and only this message has the new one.
    if method == "_claude/sdkMessage" and value_at(params, "message", "subtype") == "init":
        return {"sessionUpdate": history.SESSION_RUNNING, "id": text_at(params, "message", "session_id")}
    update = object_at(params, "update")
    if update.get("sessionUpdate") == "session_info_update" and (title := text_at(update, "title")):
        return update | {"title": _clean_title(title)}
    return None


def _place_before(records: list[Json], id: str) -> str:
    """The adapter knows an answer by the provider's id, and any other message by its record's."""
    earlier = takewhile(lambda record: record.get("uuid") != id, _newest_branch(records))
    last = next((one for one in reversed([*earlier]) if _is_message(one) and not one.get("isMeta")), {})
    return text_at(last, "message", "id") or text_at(last, "uuid")


HISTORY = History(
    locate=_locate,
    all_sessions=_all_sessions,
    correct=_correct,
    typed=typed,
    reached_model=lambda command, ids: not all(map(_OWN_ID.fullmatch, ids)),
    clean_title=_clean_title,
    translate=_translate,
    repair=_repair,
    last_message_time=_last_message_time,
    forking=Forking(
        replay=lambda records: _with_command_output(
            _with_cleared_start([*_from_file(_newest_branch(records), records)])
        ),
        place_before=_place_before,
    ),
)
