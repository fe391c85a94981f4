"""The routes that push a branch, update it and merge it."""

import secrets
from typing import cast, get_args

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripod.app.branches import drafting, pull_requests, pushing, refs, updating
from tripod.app.branches.merging import Conflict, Method, plan_merge
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.web.branch_actions import Action, changing, dialog
from tripod.app.web.context import context_of, conversation_of


async def push(action: Action) -> None:
    await pushing.push(action.conversation, action.checkout, action.actor, action.text("lease"))


async def update_dialog(request: Request) -> Response:
    branches, conversation = context_of(request).branches, await conversation_of(request)
    record, checkout = branches.records.require(conversation), await branches.checkout_of(conversation)
    squashed = await checkout.last_rewritten_into((await refs.base_named(checkout.git, record.base)).ref)
    return dialog(conversation, "update", branch=record, why="", squashed=squashed)


async def update(action: Action) -> None:
    async with action.branches.alone_in(action.record):
        said = await updating.update(
            action.checkout,
            rebase=action.text("strategy") == "rebase",
            from_remote=bool(action.form.get("remote")),
        )
    await action.tell(said, agent_too=True)


async def conflict(action: Action) -> None:
    git, record, wanted = action.checkout.git, action.record, action.text("action")
    if wanted not in ("hand", "abort", "continue"):
        raise HTTPException(400, "action must be one of: hand, abort, continue.")
    if wanted == "hand":
        await action.conversation.send(secrets.token_hex(8), Message(await updating.conflict_prompt(git)))
        return
    async with action.branches.alone_in(record):
        if wanted == "continue":
            await action.tell(await updating.carry_on(git), agent_too=True)
        elif operation := await refs.operation_in(git):
            await updating.abort(git)
            await action.tell(f"The {operation} was aborted.", agent_too=True)


async def merge_dialog(request: Request) -> Response:
    branches, conversation = context_of(request).branches, await conversation_of(request)
    checkout = await branches.checkout_of(conversation)
    record = await branches.watcher.refresh(branches.records.require(conversation))
    plan, obstacle = None, ""
    try:
        plan = await plan_merge(checkout)
    except Refusal as reason:
        obstacle = str(reason)
    message = "\n\n".join(await drafting.from_commits(checkout, conversation.summary.title)).strip()
    is_local = "local" in request.query_params or not (record.pull_request and record.pull_request.is_open)
    return dialog(
        conversation, "merge", branch=record, plan=plan, obstacle=obstacle, message=message, is_local=is_local
    )


async def merge(action: Action) -> Response | None:
    record, tip = action.record, action.text("tip")
    if action.text("strategy") not in get_args(Method):
        raise HTTPException(400, f"strategy must be one of: {', '.join(get_args(Method))}.")
    method = cast(Method, action.text("strategy"))
    if not action.form.get("pull_request"):
        try:
            async with action.branches.alone_in(record):
                merger, message = action.branches.merger, action.text("message")
                await action.tell(await merger.merge(action.checkout, record, method, message, tip))
        except Conflict as reason:
            return dialog(action.conversation, "update", branch=record, why=str(reason), squashed="")
        return None
    if not record.pull_request:
        raise Refusal("This branch has no pull request.")
    after = (await pull_requests.merge(action.checkout, record.pull_request.url, method, tip)).summary
    await action.branches.records.update(record, pull_request=after)
    outcome = "was merged" if after.state == "merged" else "is to be merged, and GitHub has not done so yet"
    await action.tell(f"Pull request #{after.number} {outcome}.")
    return None


_POST = ["POST"]
ROUTES = [
    Route("/c/{id}/branch/push", changing(push), methods=_POST),
    Route("/c/{id}/branch/update", update_dialog),
    Route("/c/{id}/branch/update", changing(update), methods=_POST),
    Route("/c/{id}/branch/conflict", changing(conflict), methods=_POST),
    Route("/c/{id}/branch/merge", merge_dialog),
    Route("/c/{id}/branch/merge", changing(merge), methods=_POST),
]
