"""Renaming, pinning, archiving and deleting. Each answers with a notice that holds the way to undo it."""

import asyncio
import time
from pathlib import Path
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.branches.git import CommandError
from tripod.app.branches.service import Branches
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.store.purging import GRACE_HOURS, can_be_restored
from tripod.app.web.context import AppContext, context_of, conversation_of
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.render.templates import render

# The mark that each action sets, and to what.
_MARKS = {
    "pin": ("pinned", True),
    "unpin": ("pinned", False),
    "archive": ("archived", True),
    "unarchive": ("archived", False),
}
_OPPOSITES = {
    "pin": "unpin",
    "unpin": "pin",
    "archive": "unarchive",
    "unarchive": "archive",
    "delete": "restore",
}


async def update_marks(request: Request) -> Response:
    form = await form_of(request)
    if (action := text_in(form, "action")) == "restore":
        return await _restore(request)
    if action in ("delete-session", "keep-session"):
        return await _decide_on_session(request, action == "delete-session", bool(form.get("reload")))
    conversation = await conversation_of(request)
    branches, address = context_of(request).branches, ""
    losses = await _losses(branches, conversation) if action in ("archive", "delete") else ""
    undo = {"action": _OPPOSITES.get(action, action), "title": conversation.summary.title}
    if action == "rename":
        await conversation.rename(form.get("title", ""))
    elif action in _MARKS:
        mark, value = _MARKS[action]
        conversation.mark(used=True)
        await conversation.update_marks(**{mark: value})
        if action == "unarchive":
            await branches.hook_of(conversation).reopen()
    elif action == "delete":
        if losses:
            raise Refusal(f"Its worktree has {losses}. Archive it, and decide about the worktree first.")
        await conversation.update_marks(deleted=time.time())
        address = await _next_address(context_of(request), conversation.home_project)
    else:
        raise HTTPException(400, f"{action} is not something that can be done to a conversation.")
    values = {"chat": conversation.summary, "status": conversation.status, "undo": undo, "onward": address}
    return HTMLResponse(
        await asyncio.to_thread(render, "updates/filed.html", action=action, losses=losses, **values)
    )


async def _losses(branches: Branches, conversation: Conversation) -> str:
    """What would go with its worktree, if it is the last conversation there."""
    if not await branches.remover.is_last(conversation):
        return ""
    try:
        return str(await branches.remover.losses(branches.records.require(conversation)))
    except CommandError:
        return "files that git cannot account for"


async def _restore(request: Request) -> Response:
    await (await _restorable(request)).update_marks(deleted=0)
    return Response(status_code=204)


async def _decide_on_session(request: Request, deletes: bool, reloads: bool) -> Response:
    conversation = await _restorable(request)
    if not conversation.summary.deleted:
        raise Refusal("Delete the conversation first.")
    await conversation.set_deletes_session(deletes)
    if reloads:
        return Response(status_code=204, headers={"HX-Refresh": "true"})
    values = {"chat": conversation.summary, "status": conversation.status, "undo": {"action": "restore"}}
    return HTMLResponse(
        await asyncio.to_thread(render, "updates/filed.html", action="delete", losses="", onward="", **values)
    )


async def _restorable(request: Request) -> Conversation:
    if not (conversation := await context_of(request).conversations.get(request.path_params["id"])):
        raise HTTPException(404, "There is no such conversation.")
    if (summary := conversation.summary).deleted and not can_be_restored(summary):
        raise Refusal(f"It was deleted more than {GRACE_HOURS} hours ago, and can no longer be restored.")
    return conversation


async def _next_address(context: AppContext, project: str) -> str:
    if latest := await context.store.read(lambda db: db.last_open(project)):
        return f"/c/{latest}"
    return f"/new?{urlencode({'project': project})}" if await asyncio.to_thread(Path(project).is_dir) else "/"


ROUTES = [Route("/c/{id}/filing", update_marks, methods=["POST"])]
