"""Entries in the public JSON shape, which docs/reference.md promises and the stored one does not."""

import json

from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import (
    Body,
    Changed,
    Choice,
    Interlude,
    Message,
    Notice,
    Plan,
    Prose,
    Question,
    Run,
    Tool,
    read_body,
)
from tripod.app.conversation.model.forms import Field, Form
from tripod.app.history.export_summary import timestamp
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import EntryRow
from tripod.legs.tools import Change, ToolCall
from tripod.legs.wire import Json


def entry_json(db: ReadTransaction, conversation: str, row: EntryRow) -> Json:
    """Without its images, or what is nested in it."""
    body = read_body(row)
    entry = {"id": row.id, "kind": row.kind, "turn": row.turn, "open": bool(row.open), **_body(body)}
    if isinstance(body, Prose) and row.open and not isinstance(body, Interlude):
        entry["text"] = "".join(part.text for part in db.parts_of(conversation, [row]))
    elif isinstance(body, Tool) and body.trimmed:
        # The store has only the two ends of the output of a call that has not ended.
        whole = db.bulk(conversation, row.id)
        entry |= {"output": whole or body.call.output, "output_complete": whole is not None}
    return entry


def message_json(message: Message) -> Json:
    return {
        "text": message.text,
        "delivery": message.delivery.value,
        "delivery_note": message.note,
        "attachments": [
            {"path": file.path, "size": file.size, "mime_type": file.mime_type}
            for file in message.attachments
        ],
        "context": list(message.context),
    }


def _body(body: Body) -> Json:
    match body:
        case Message():
            return message_json(body)
        case Interlude() if body.detail or body.next_try:
            retry = {"detail": body.detail, "next_try": timestamp(body.next_try or None)}
            return {"text": body.text, "forgotten": False} | retry
        case Prose():
            return {"text": body.text, "forgotten": body.forgotten}
        case Tool():
            return _call(body.call) | {
                "status": body.call.status,
                "exit_code": body.call.exit_code,
                "output_complete": True,
                "started": timestamp(body.started),
                "ended": timestamp(body.ended),
                "by_user": body.by_user,
            }
        case Plan():
            return {
                "steps": [
                    {"text": step.text, "status": step.status, "evidence": step.evidence}
                    for step in body.steps
                ]
            }
        case Question():
            return _call(body.call) | {
                "asker": body.asker,
                "host": body.host,
                "outside_reason": body.outside_reason,
                "choices": list(map(_choice, body.choices)),
                "answer": body.chosen and _choice(body.chosen),
                "form": body.form and _form(body.form, bool(body.chosen and body.chosen.id == "accept")),
            }
        case Notice():
            return {
                "text": body.text,
                "severity": body.severity,
                "program": body.program,
                "output": body.output,
                "command": body.command,
                "hint": body.hint,
                "linked_conversation": body.link if body.link_to == "c" else "",
            } | ({"resets_at": timestamp(body.resets_at)} if body.resets_at else {})
        case Changed():
            files = [
                {"path": one.path, "change": one.verb, "added": one.added, "removed": one.removed}
                for one in body.files
            ]
            return {
                "files": files,
                "uncovered": list(body.uncovered),
                "problem": body.problem,
                "by_user": bool(body.deed),
            }
        case ContextChange():
            return {"text": body.text, "summary": body.summary}
        case Run():
            return {}


def _call(call: ToolCall) -> Json:
    return {
        "title": call.title,
        "action": call.kind,
        "command": call.command,
        "arguments": _arguments(call.arguments),
        "locations": [{"path": place.path, "line": place.line} for place in call.locations],
        "changes": list(map(_change, call.changes)),
        "output": call.output,
    }


def _arguments(text: str) -> object:
    try:
        return json.loads(text, parse_constant=str) if text else None
    except ValueError:
        return text


def _change(change: Change) -> Json:
    return {
        "path": change.path,
        "old": change.old,
        "new": change.new,
        "old_line": change.old_line,
        "new_line": change.new_line,
        "overwrites": change.overwrites,
    }


def _choice(choice: Choice) -> Json:
    return {"id": choice.id, "name": choice.name or choice.id, "kind": choice.kind}


def _form(form: Form, submitted: bool) -> Json:
    return {"message": form.message, "fields": [_field(field, submitted) for field in form.fields]}


def _field(field: Field, submitted: bool) -> Json:
    return {
        "key": field.key,
        "title": field.title,
        "description": field.description,
        "options": [{"value": option.value, "title": option.title} for option in field.alternatives],
        # Until the form is submitted, the values are only its defaults.
        "answer": list(field.values) if submitted else [],
    }
