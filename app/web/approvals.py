"""The routes for a conversation's approvals. Each answers with the control redrawn."""

import asyncio
import json

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.options import in_category
from tripod.app.safety.approver import Approver, obstacle_to
from tripod.app.settings.approvals import Approvals
from tripod.app.web.actors import actor_of
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.render.templates import render


async def control(request: Request) -> Response:
    return await _drawn(request, await conversation_of(request))


async def choose(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    setting, actor = approvals_in(text_in(form, "approvals")), await actor_of(request)
    _approver(request, conversation).choose(setting, actor)
    await conversation.save()
    return await _drawn(request, conversation)


async def set_default(request: Request) -> Response:
    conversation, chosen = await conversation_of(request), (await form_of(request)).get("approvals")
    default, actor = approvals_in(chosen) if chosen else None, await actor_of(request)
    await _approver(request, conversation).set_default(default, actor)
    await conversation.save()
    return await _drawn(request, conversation)


async def revoke(request: Request) -> Response:
    conversation, named = await conversation_of(request), text_in(await form_of(request), "rule")
    rules, project = context_of(request).safety.rules, conversation.home_project
    for rule in rules.of(project).always:
        if json.dumps(vars(rule)) == named:
            await _approver(request, conversation).revoke(rule, await actor_of(request))
    await conversation.save()
    return await _drawn(request, conversation)


async def change_host(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    host, choice, actor = text_in(form, "host"), text_in(form, "choice"), await actor_of(request)
    network = context_of(request).sandboxes.of(conversation).reporter.network
    match choice:
        case "once" | "always":
            await network.allow(host, actor, always=choice == "always")
        case "revoke":
            await network.revoke(host, actor)
        case "dismiss":
            network.dismiss(host)
        case _:
            raise HTTPException(400, "choice must be one of: once, always, revoke, dismiss.")
    await conversation.save()
    return await _drawn(request, conversation)


async def change_grant(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    sandbox = context_of(request).sandboxes.of(conversation)
    await sandbox.set_revoked(
        text_in(form, "entry"), await actor_of(request), revoked=not form.get("restore")
    )
    await conversation.save()
    return await _drawn(request, conversation)


async def set_option(request: Request) -> Response:
    """An agent's mode decides what it asks about, so a change of mode is recorded as well."""
    conversation, form = await conversation_of(request), await form_of(request)
    option, value, actor = text_in(form, "option"), text_in(form, "value"), await actor_of(request)
    old = conversation.status.mode
    await conversation.set_option(option, value)
    if (
        (mode := in_category(conversation.status.options, "mode"))
        and mode.id == option
        and mode.current != old
    ):
        told = f"changed {conversation.leg.name}'s mode to “{mode.current_name}”"
        _approver(request, conversation).record_change("mode", old, mode.current, actor, told)
        await conversation.save()
    return Response(status_code=204)


def _approver(request: Request, conversation: Conversation) -> Approver:
    return context_of(request).safety.approver_of(conversation)


def approvals_in(text: str) -> Approvals:
    try:
        return Approvals(text)
    except ValueError:
        raise HTTPException(400, f"approvals must be one of: {', '.join(Approvals)}.") from None


async def _drawn(request: Request, conversation: Conversation) -> Response:
    rules = context_of(request).safety.rules
    choices = rules.of(conversation.home_project)
    markup = await asyncio.to_thread(
        render,
        "safety/approvals.html",
        chat=conversation.summary,
        status=conversation.status,
        leg=conversation.leg,
        setting=_approver(request, conversation).setting,
        obstacles={setting: obstacle_to(setting, conversation.leg) for setting in Approvals},
        sandbox=await context_of(request).sandboxes.of(conversation).overview(),
        default=choices.default,
        overall_default=rules.overall_default,
        always={json.dumps(vars(rule)): rule for rule in choices.always},
    )
    return HTMLResponse(markup)


ROUTES = [
    Route("/c/{id}/approvals", control),
    Route("/c/{id}/approvals", choose, methods=["POST"]),
    Route("/c/{id}/approvals/default", set_default, methods=["POST"]),
    Route("/c/{id}/approvals/revoke", revoke, methods=["POST"]),
    Route("/c/{id}/sandbox/hosts", change_host, methods=["POST"]),
    Route("/c/{id}/sandbox/grants", change_grant, methods=["POST"]),
    Route("/c/{id}/options", set_option, methods=["POST"]),
]
