"""The exported document as Markdown."""

import json
from collections.abc import Iterable, Iterator

from tripod.app.history.export_blocks import code, diff, fenced, plain, prose, quoted
from tripod.legs.wire import Json

_DELIVERY_MARKS = {
    "waiting": "Not sent yet.",
    "sent": "Sent, and not yet taken up.",
    "queued": "In the agent's queue.",
    "unsent": "Not sent.",
    "uncertain": "May or may not have arrived.",
}
_CONTEXT_CHANGES = ("compaction", "cleared", "rewind")
_SEVERITIES = {"info": "Notice", "warning": "Warning", "error": "Error"}


def markdown(document: Json) -> str:
    return _joined(_document(document)) + "\n"


def _joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _document(document: Json) -> Iterator[str]:
    about = document["conversation"]
    yield f"# {plain(about['title']) or 'New chat'}"
    facts = {
        "Agent": plain(about["agent_name"]),
        "Model": plain(about["model"]),
        "Project": code(about["project"]),
        "Last message": about["active"],
        "Conversation": code(about["id"]),
    }
    yield "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)
    yield plain(document["note"])
    agent_has_the_floor = False
    for entry in document["entries"]:
        by_user = entry["kind"] == "user" or entry.get("by_user")
        mark = " (abandoned: not in the model's context)" if entry["abandoned"] else ""
        if entry["kind"] in _CONTEXT_CHANGES:
            yield _entry(entry)
            agent_has_the_floor = False
            continue
        if by_user:
            yield f"## User{mark}"
        elif not agent_has_the_floor:
            yield f"## {plain(about['agent_name'])}{mark}"
        agent_has_the_floor = not by_user
        yield _entry(entry)
    for message in document["held"]:
        yield "## User (held)"
        yield from _message(message)


def _entry(entry: Json) -> str:
    blocks = _KINDS[entry["kind"]](entry)
    images = (
        f"*(An image, {plain(image['mime_type'])}; the JSON export has it.)*" for image in entry["images"]
    )
    mark = "*(Unfinished. The model does not have this answer.)*" if entry.get("forgotten") else ""
    return _joined((*blocks, mark, *images, quoted(_joined(map(_entry, entry["children"])))))


def _message(message: Json) -> Iterator[str]:
    yield from map(fenced, message["context"])
    yield prose(message["text"])
    yield "\n".join(f"- Attached: {code(file['path'])}" for file in message["attachments"])
    if mark := plain(f"{_DELIVERY_MARKS.get(message['delivery'], '')} {message['delivery_note']}"):
        yield f"*({mark})*"


def _answer(entry: Json) -> Iterator[str]:
    yield prose(entry["text"])
    if entry["open"]:
        yield "*(Still being written.)*"


def _thought(entry: Json) -> Iterator[str]:
    yield quoted(_joined(("**Thought**", *_answer(entry))))


def _interlude(entry: Json) -> Iterator[str]:
    yield f"*({plain(entry['text'])})* {plain(entry.get('detail', ''))}".rstrip()


def _tool(entry: Json) -> Iterator[str]:
    unfinished = "running" if entry["open"] else "did not finish"
    status = entry["status"] if entry["status"] in ("completed", "failed") else unfinished
    exit_code = f", exit code {entry['exit_code']}" if entry["exit_code"] else ""
    yield f"**{'Command' if entry['by_user'] else 'Tool'}:** {_subject(entry)} ({status}{exit_code})"
    yield from _call(entry)
    if not entry["output_complete"]:
        yield "*(The call had not ended, so only the two ends of its output are on record.)*"


def _subject(call: Json) -> str:
    # A command follows in a fence of its own.
    return code(call["title"] if call["title"] not in ("", call["command"]) else call["action"])


def _call(call: Json) -> Iterator[str]:
    if call["command"]:
        yield fenced(call["command"], "sh")
    elif call["arguments"] and not call["changes"]:
        yield fenced(json.dumps(call["arguments"], indent=2, ensure_ascii=False), "json")
    elif not call["changes"]:
        yield "\n".join(f"- {code(place['path'])}" for place in call["locations"])
    yield from map(diff, call["changes"])
    yield fenced(call["output"], "text")


def _plan(entry: Json) -> Iterator[str]:
    yield "**Plan**"
    yield "\n".join(map(_step, entry["steps"]))


def _step(step: Json) -> str:
    status = step["status"]
    remark = "" if status in ("completed", "pending", "") else f" ({plain(status.replace('_', ' '))})"
    return f"- [{'x' if status == 'completed' else ' '}] {plain(step['text'])}{remark}" + (
        step["evidence"] and f": {plain(step['evidence'])}"
    )


def _question(entry: Json) -> Iterator[str]:
    asker = f" from the subagent {code(entry['asker'])}" if entry["asker"] else ""
    if form := entry["form"]:
        yield f"**Question{asker}:**"
        yield prose(form["message"])
        yield "\n".join(map(_field, form["fields"]))
    else:
        yield f"**Permission request{asker}:** {_subject(entry)}"
        yield from _call(entry)
        yield "Choices: " + ", ".join(plain(choice["name"]) for choice in entry["choices"])
    if entry["answer"]:
        yield f"**Answer:** {plain(entry['answer']['name'])}"
    else:
        yield "*(Not answered yet.)*" if entry["open"] else "*(Withdrawn without an answer.)*"


def _field(field: Json) -> str:
    titles = {option["value"]: option["title"] for option in field["options"]}
    asked = " ".join((field["title"], field["description"], f"({', '.join(titles.values())})" * bool(titles)))
    answer = plain(", ".join(titles.get(value, value) for value in field["answer"]))
    return f"- {plain(asked)}{answer and f': **{answer}**'}"


def _notice(entry: Json) -> Iterator[str]:
    said = f"{plain(entry['text'])} {code(entry['linked_conversation'])}".strip()
    yield f"**{_SEVERITIES[entry['severity']]}:** {said}"
    yield code(entry["program"])
    yield fenced(entry["output"], "text")
    yield fenced(entry["command"], "sh")
    yield plain(entry["hint"])


def _changes(entry: Json) -> Iterator[str]:
    yield "**Files changed**"
    yield "\n".join(f"- {code(file['path'])} ({file['change']})" for file in entry["files"])
    yield "\n".join(f"- {code(path)} (not covered by the checkpoint)" for path in entry["uncovered"])
    yield plain(entry["problem"])


def _context_change(entry: Json) -> Iterator[str]:
    yield "---"
    yield f"**{plain(entry['text'])}**"
    yield quoted(prose(entry["summary"]))


_KINDS = {
    **dict.fromkeys(_CONTEXT_CHANGES, _context_change),
    "user": _message,
    "agent": _answer,
    "thought": _thought,
    "interlude": _interlude,
    "tool": _tool,
    "plan": _plan,
    "question": _question,
    "notice": _notice,
    "changes": _changes,
}
