"""The routes that act. None returns markup: pages learn what changed from the stream."""

import re
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal, require_local
from tripod.app.conversation.model.shell_options import ShellOptions
from tripod.app.conversation.model.states import is_blank
from tripod.app.web.actors import actor_of
from tripod.app.web.attachments import attached
from tripod.app.web.context import AppContext, context_of, conversation_of
from tripod.app.web.inputs import form_of, project_in, text_in
from tripod.app.web.new_chat import open_new_chat, replace_new_chat, send_first
from tripod.app.workspace.attachments import LARGEST_EMBEDDED_KB
from tripod.legs.leg import Leg

# `![` begins a Markdown image, unless it is the shell's `[ … ]` or `[[ … ]]`.
_SHELL_COMMAND = re.compile(r"!(?!\[(?!\[?\s)|\[[^\]]*\]\()\s*\S")


def done() -> Response:
    return Response(status_code=204)


def go_to(address: str) -> Response:
    return Response(status_code=204, headers={"HX-Redirect": address})


def ready_leg(context: AppContext, id: str) -> Leg:
    if leg := next((one.leg for one in context.roster.candidates if one.leg.id == id and one.programs), None):
        return leg
    raise Refusal(f"{id} cannot start on this machine now.")


async def new_chat(request: Request) -> Response:
    context, form = context_of(request), await form_of(request)
    project = await project_in(form, context.project)
    left = urlsplit(request.headers.get("referer", "")).path.removeprefix("/c/")
    if not form.get("replaces") and (conversation := await context.conversations.get(left)):
        conversation.sleep_if_unused()
    await context.config_file.refresh()
    await context.roster.refresh()
    leg = ready_leg(context, form["agent"]) if form.get("agent") else None
    if leg and (old := await context.conversations.get(form.get("replaces", ""))):
        return go_to(await replace_new_chat(context, old, leg))
    return go_to(await open_new_chat(context, project, leg, form.get("branch", "")))


async def retry_installs(request: Request) -> Response:
    await context_of(request).roster.retry()
    return done()


async def send(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    id, text = text_in(form, "id"), form.get("text", "")
    await context_of(request).config_file.refresh()
    files = await attached(conversation, form.get("attachments", "").split())
    if conversation.status.embeds_text is False and not all(file.is_image for file in files):
        require_local(conversation.leg, "attaching anything but an image")
    if not all(file.is_image or file.can_be_embedded for file in files):
        require_local(
            conversation.leg, f"attaching anything but an image or {LARGEST_EMBEDDED_KB} kB of text"
        )
    if _SHELL_COMMAND.match(text):
        require_local(conversation.leg, "running a !command")
        if files or form.get("hold"):
            raise Refusal("A shell command runs at once, and takes no attachments.")
        await conversation.run_shell(id, text[1:].strip(), ShellOptions(), actor=await actor_of(request))
    elif command := context_of(request).team.own_command(conversation, text):
        if files:
            raise Refusal(f"{text.split()[0]} takes no attachments.")
        await conversation.run_own_command(id, command)
    else:
        message = Message(text if files else text_in(form, "text"), attachments=files)
        if form.get("where") and is_blank(conversation.summary):
            return await send_first(request, conversation, form, message)
        await conversation.send(id, message, hold=bool(form.get("hold")))
    return done()


async def change_held(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    action, id = text_in(form, "change"), form.get("held", "")
    match action:
        case "send":
            await conversation.send_held_now(id)
        case "pause":
            conversation.pause_held()
            await conversation.save()
        case "resume":
            await conversation.resume_held()
        case "remove":
            await conversation.remove_held(id)
        case "restore":
            await conversation.restore_held(id)
        case "dismiss":
            await conversation.forget_removed_held()
        case "up" | "down":
            await conversation.move_held(id, -1 if action == "up" else 1)
        case "edit" | "cancel":
            await conversation.edit_held(id, editing=action == "edit")
        case "save":
            await conversation.edit_held(id, editing=False, text=form.get("text", ""))
        case _:
            raise HTTPException(400, f"{action} is not something that can be done to a held message.")
    return done()


async def stop_shell(request: Request) -> Response:
    await (await conversation_of(request)).stop_shell(request.path_params["entry"])
    return done()


async def drop_shell_output(request: Request) -> Response:
    await (await conversation_of(request)).drop_shell_output()
    return done()


async def stop_task(request: Request) -> Response:
    await (await conversation_of(request)).stop_task(request.path_params["pid"])
    return done()


async def send_again(request: Request) -> Response:
    await (await conversation_of(request)).send_again(request.path_params["entry"])
    return done()


async def retry_turn(request: Request) -> Response:
    await (await conversation_of(request)).retry_turn(request.path_params["entry"])
    return done()


async def answer(request: Request) -> Response:
    form, actor = await form_of(request), await actor_of(request)
    await (await conversation_of(request)).answer(request.path_params["entry"], form, actor)
    return done()


async def stop(request: Request) -> Response:
    await (await conversation_of(request)).stop()
    return done()


async def typing(request: Request) -> Response:
    await (await conversation_of(request)).wake(typing=True)
    return done()


async def retry(request: Request) -> Response:
    await (await conversation_of(request)).retry()
    return done()


async def seen(request: Request) -> Response:
    await (await conversation_of(request)).seen()
    return done()
