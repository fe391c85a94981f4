"""The routes that show what turns changed, undo it, and commit it."""

import asyncio
import secrets
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.errors import Refusal, require_local
from tripod.app.safety.transactions import Transactions
from tripod.app.safety.undo import Scope, Undo
from tripod.app.web.actions import done
from tripod.app.web.actors import actor_of
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, number_in
from tripod.app.web.outdated import outdated_lines
from tripod.app.web.render.reviews import reviewed
from tripod.app.web.render.templates import render
from tripod.app.workspace.checkpoints.versions import Origin
from tripod.app.workspace.committing import commit_command, unfinished_operation
from tripod.app.workspace.git import uncommitted

# A form's field for a chosen file; the path is quoted, since a form would rewrite a line break in it.
_FILE_FIELD = "file:"


def _scope(values: Mapping[str, str]) -> Scope:
    entry, since = (number_in(values, name) if values.get(name) else 0 for name in ("entry", "since"))
    return Scope(entry, since, unquote(values.get("path", "")))


def _chosen(form: Mapping[str, str]) -> dict[str, str]:
    return {
        unquote(name.removeprefix(_FILE_FIELD)): value
        for name, value in form.items()
        if name.startswith(_FILE_FIELD)
    }


async def _undo_of(request: Request) -> Undo:
    context, conversation = context_of(request), await conversation_of(request)
    require_local(conversation.leg, "reviewing and undoing")
    return Undo(conversation, context.store, context.safety.checkpointers)


async def review(request: Request) -> Response:
    undo, scope = await _undo_of(request), _scope(request.query_params)
    chat, changed = undo.conversation.summary, await undo.changes(scope)
    versions = undo.snapshot_registry.of(Path(chat.project)).versions

    def draw() -> str:
        files = reviewed(
            versions,
            sorted((*changed.files, *changed.others), key=lambda one: list(Origin).index(one.origin)),
        )
        outdated = {one.change.path: outdated_lines(versions, one.change) for one in files if one.diff}
        if scope.path:
            return render("safety/review_file.html", files=files, outdated=outdated)
        committable = uncommitted(versions.project) & {file.change.path for file in files}
        return render(
            "safety/review.html",
            chat=chat,
            scope=scope,
            changed=changed,
            files=files,
            outdated=outdated,
            committable=committable,
            operation=unfinished_operation(versions.project) if committable else "",
        )

    return HTMLResponse(await asyncio.to_thread(draw))


async def undo_plan(request: Request) -> Response:
    undo, scope = await _undo_of(request), _scope(request.query_params)
    changed = await undo.changes(scope)
    values = {"chat": undo.conversation.summary, "steps": await undo.plan(changed)}
    return HTMLResponse(
        await asyncio.to_thread(render, "safety/undo.html", scope=scope, changed=changed, **values)
    )


async def undo(request: Request) -> Response:
    undo, form = await _undo_of(request), await form_of(request)
    transactions = Transactions(undo.store, context_of(request).conversations, undo.checkpointers)
    # Once begun, it has to be finished, even if the page goes away.
    await asyncio.shield(undo.undo(_scope(form), _chosen(form), transactions))
    branches = context_of(request).branches
    if record := branches.records.of(undo.conversation):
        await branches.watcher.refresh(record)
    return done()


async def commit(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    if not (paths := list(_chosen(form))):
        raise Refusal("No file is chosen.")
    if not (message := form.get("message", "").replace("\r\n", "\n").strip()):
        raise Refusal("A commit needs a message.")
    project = conversation.project
    try:
        command = await asyncio.to_thread(commit_command, project, paths, message, conversation.attachments)
    except OSError as error:
        raise Refusal(f"Nothing was committed. {error.strerror}.") from None
    records = context_of(request).branches.records
    git = records.guarded(
        records.git_in(project, conversation.id, conversation.home_project), project, conversation
    )
    await conversation.run_shell(
        secrets.token_hex(8), command, await git.for_transcript(), await actor_of(request)
    )
    return done()


ROUTES = [
    Route("/c/{id}/review", review),
    Route("/c/{id}/undo", undo_plan),
    Route("/c/{id}/undo", undo, methods=["POST"]),
    Route("/c/{id}/commit", commit, methods=["POST"]),
]
