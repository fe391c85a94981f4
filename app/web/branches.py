"""The routes for a task's worktree: its name, its commands, moving to one, and removing it."""

import secrets

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripod.app.branches import renaming
from tripod.app.branches.checking import MOST_FIX_ATTEMPTS
from tripod.app.branches.moving import plan_move
from tripod.app.branches.names import free_name, name_from
from tripod.app.branches.record import Setup
from tripod.app.branches.setup import NOT_SET_UP
from tripod.app.conversation.model.entries import Message, Tool, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.safety.undo import Undo
from tripod.app.store import queries
from tripod.app.web.actions import done, go_to
from tripod.app.web.branch_actions import Action, changing, dialog
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, number_in, text_in


async def settings(request: Request) -> Response:
    conversation = await conversation_of(request)
    record = context_of(request).branches.records.require(conversation)
    return dialog(conversation, "settings", branch=record, status=conversation.status)


async def change_settings(action: Action) -> None:
    records, checkout = action.branches.records, action.checkout
    if "fix" in action.form:
        action.conversation.set_fix_attempts(min(number_in(action.form, "fix"), MOST_FIX_ATTEMPTS))
    await renaming.set_base(records, checkout, action.record, action.text("base") or action.record.base)
    if (name := action.text("branch")) not in ("", action.record.name):
        await action.tell(await renaming.rename(records, checkout, action.record, name), agent_too=True)


async def switch(action: Action) -> None:
    if action.form.get("back"):
        async with action.branches.alone_in(action.record):
            await action.tell(await renaming.switch_back(action.checkout, action.record), agent_too=True)
    else:
        await renaming.take_current(action.branches.records, action.checkout, action.record)


async def command(request: Request) -> Response:
    context, conversation = context_of(request), await conversation_of(request)
    branches, record = context.branches, context.branches.records.require(conversation)
    await branches.hook_of(conversation).reopen()
    match text_in(await form_of(request), "command"):
        case "setup":
            await branches.commands.command(conversation, "setup")
            branches.setup.begin(conversation, record)
            row = await context.store.read(lambda db: queries.last_message(db, conversation.id))
            message = read_body(row) if row else None
            if (
                row
                and isinstance(message, Message)
                and (message.delivery, message.note) == (Delivery.UNSENT, NOT_SET_UP)
            ):
                await conversation.send_again(row.id)
        case "skip-setup":
            await branches.setup.skip(record, Setup.DONE)
        case "check":
            await branches.checker_of(conversation).run_now()
        case "reopen":
            pass
        case other:
            raise Refusal(f"{other} is not one of a branch's commands.")
    return done()


async def hand_failure(request: Request) -> Response:
    """Of one of Tripod's own commands."""
    conversation, id = await conversation_of(request), request.path_params["entry"]
    row = await context_of(request).store.read(lambda db: db.entry(conversation.id, id))
    if not row or not isinstance(tool := read_body(row), Tool) or not (tool.by_user and tool.call.exit_code):
        raise Refusal("There is no failed command there.")
    call = tool.call
    is_waiting = any(output.command == call.command for output in conversation.status.shell_output)
    context = () if is_waiting else (f"<shell>\n$ {call.command}\n{call.output}\n</shell>",)
    text = f"The {call.title.lower() or 'command'} failed; its output is above. Find the cause, and fix it."
    await conversation.send(secrets.token_hex(8), Message(text, context=context))
    return done()


async def move_dialog(request: Request) -> Response:
    context, conversation = context_of(request), await conversation_of(request)
    checkout = await context.branches.checkout_of(conversation, reading=True)
    plan = await plan_move(Undo(conversation, context.store, context.safety.checkpointers), checkout)
    name = await free_name(checkout.git, name_from(conversation.summary.title))
    return dialog(conversation, "move", plan=plan, name=name)


async def move(action: Action) -> Response:
    transactions = action.branches.transactions
    undo = Undo(action.conversation, transactions.store, transactions.checkpointers)
    successor = await action.branches.mover.move(
        undo, action.checkout, action.text("branch"), action.text("shown"), copy=bool(action.form.get("copy"))
    )
    successor.set_fix_attempts(action.conversation.status.fix_attempts)
    action.branches.setup.begin(successor, action.branches.records.require(successor))
    return go_to(f"/c/{successor.id}")


async def removal_dialog(request: Request) -> Response:
    branches, conversation = context_of(request).branches, await conversation_of(request)
    record = branches.records.require(conversation)
    return dialog(conversation, "remove", branch=record, losses=await branches.remover.losses(record))


async def remove(request: Request) -> Response:
    branches, conversation, form = (
        context_of(request).branches,
        await conversation_of(request),
        await form_of(request),
    )
    record = branches.records.require(conversation)
    if not (conversation.summary.archived and await branches.remover.is_last(conversation)):
        raise Refusal("A worktree goes only when all its conversations are archived.")
    if form.get("keep"):
        await branches.records.update(record, removal_asked=True)
    else:
        with_teardown = not form.get("skip_teardown")
        await branches.finish(
            branches.remover.remove(record, agreed=text_in(form, "agreed"), with_teardown=with_teardown)
        )
    return done()


_POST = ["POST"]
ROUTES = [
    Route("/c/{id}/branch/settings", settings),
    Route("/c/{id}/branch/settings", changing(change_settings, runs_hooks=False), methods=_POST),
    Route("/c/{id}/branch/switch", changing(switch), methods=_POST),
    Route("/c/{id}/branch/command", command, methods=_POST),
    Route("/c/{id}/branch/move", move_dialog),
    Route("/c/{id}/branch/move", changing(move), methods=_POST),
    Route("/c/{id}/branch/remove", removal_dialog),
    Route("/c/{id}/branch/remove", remove, methods=_POST),
    Route("/c/{id}/entries/{entry:number}/fix", hand_failure, methods=_POST),
]
