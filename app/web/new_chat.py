"""The routes of a new chat: choosing its agent and where it works, and its first message."""

import asyncio
import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from tripod.app.branches import choices, github, refs
from tripod.app.branches.checking import MOST_FIX_ATTEMPTS
from tripod.app.branches.creating import BranchRequest
from tripod.app.branches.git import printable
from tripod.app.branches.guesses import guessed_settings
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal, refuse_if_too_long, require_local
from tripod.app.conversation.model.states import is_blank
from tripod.app.conversation.model.status import Status
from tripod.app.safety.approver import obstacle_to
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.project import NAME, check_project_settings
from tripod.app.web.attachments import attached
from tripod.app.web.context import AppContext, context_of, conversation_of
from tripod.app.web.inputs import form_of, number_in, text_in
from tripod.app.web.render.templates import render
from tripod.legs.leg import Leg

_MOST_SUGGESTED = 300
_KINDS: dict[str, Literal["new", "existing", "pull"]] = {"new": "new", "existing": "existing", "pull": "pull"}


def chooser_address(project: Path, **others: str) -> str:
    return f"/new?{urlencode({'project': project, **others})}"


async def open_new_chat(
    context: AppContext, project: Path, leg: Leg | None = None, branch: str = "", *, after_page: bool = False
) -> str:
    """Gives its address. An agent that the user has not chosen is offered, and not started."""
    ready = {
        one.leg.id: one.leg for one in context.roster.candidates if one.programs and not one.leg.untested
    }
    if not (leg or ready):
        return chooser_address(project)
    chosen, default = leg or context.sole_leg(), context.safety.rules.default_for(str(project))
    last = await context.store.read(lambda db: choices.last_choices(db, str(project)))
    leg = chosen or ready.get(last.agent) or next(iter(ready.values()))
    conversation = context.conversations.draft(leg, project, choices.first_status(last, leg.id, default))
    wanted = {"branch": branch} if branch else {}
    if not chosen:
        await conversation.save()
        return chooser_address(project, chat=conversation.id, **wanted)
    await conversation.wake(after_page=after_page)
    await conversation.seen()
    return f"/c/{conversation.id}" + f"?{urlencode(wanted)}" * bool(branch)


async def replace_new_chat(context: AppContext, old: Conversation, leg: Leg) -> str:
    """With another agent. It keeps what has been attached."""
    if not is_blank(old.summary):
        raise Refusal("This conversation has begun. Hand it over to change its agent.")
    if leg.id == old.leg.id:
        await old.wake()
        await old.seen()
        return f"/c/{old.id}"
    address = await open_new_chat(context, old.project, leg)
    new = await context.conversations.get(address.removeprefix("/c/"))
    assert new
    await asyncio.to_thread(_copy_attachments, old, new)
    if old.status.approvals and not obstacle_to(old.status.approvals, leg):
        context.safety.approver_of(new).choose(old.status.approvals)
    old.abandon()
    return address


async def send_first(
    request: Request, blank: Conversation, form: Mapping[str, str], message: Message
) -> Response:
    """In another conversation, unless it is to work in this folder and open at once."""
    context, where, stays = context_of(request), form["where"], bool(form.get("hold"))
    if where != "folder" and where not in _KINDS:
        raise HTTPException(400, f"where must be one of: folder, {', '.join(_KINDS)}.")
    if "fix" in form:
        blank.set_fix_attempts(min(number_in(form, "fix"), MOST_FIX_ATTEMPTS))
    conversation = blank
    if where != "folder" or stays:
        conversation = await context.branches.finish(_start_another(context, blank, form, message))
    else:
        await blank.send(form["id"], message)
    place = {"on_branch": where != "folder"} | (
        {"base": form.get("base", "").strip()} if where == "new" else {}
    )
    await choices.remember(
        context.store, blank, context.safety.rules.default_for(blank.home_project), **place
    )
    if conversation is not blank and not stays:
        blank.abandon()
    record = context.branches.records.of(conversation)
    started = render("new_chat/started.html", chat=conversation.summary, branch=record)
    return HTMLResponse(started)


async def _start_another(
    context: AppContext, blank: Conversation, form: Mapping[str, str], message: Message
) -> Conversation:
    refuse_if_too_long(message.text)
    # A repeated POST finds the conversation that the first one made.
    id = hashlib.sha256(f"{blank.id} {form['id']}".encode()).hexdigest()[:12]
    async with context.branches.records.lock(f"start {blank.id}"):
        if not (conversation := await context.conversations.get(id)):
            was = blank.status
            status = Status(
                options=was.options, chosen=was.chosen, approvals=was.approvals, fix_attempts=was.fix_attempts
            )
            if form["where"] == "folder":
                conversation = context.conversations.draft(blank.leg, blank.project, status, id=id)
            else:
                require_local(blank.leg, "working on a branch")
                wanted = replace(_request(form), sandboxed=context.safety.is_sandboxed(blank))
                record = await context.branches.creator.create(blank.project, wanted, blank.id)
                conversation = context.branches.draft(blank.leg, record, status, id)
        await asyncio.to_thread(
            _copy_attachments, blank, conversation, [one.name for one in message.attachments]
        )
        files = await attached(conversation, (one.name for one in message.attachments))
        await conversation.send(form["id"], replace(message, attachments=files))
    return conversation


def _request(form: Mapping[str, str]) -> BranchRequest:
    kind = _KINDS[form["where"]]
    if kind != "new":
        return BranchRequest(kind, form.get(kind, "").strip())
    name, base = (form.get(field, "").strip() for field in ("branch", "base"))
    return BranchRequest(kind, name, base, form.get("text", ""), bool(form.get("uncommitted")))


def _copy_attachments(source: Conversation, other: Conversation, names: list[str] | None = None) -> None:
    try:
        for file in source.attachments.glob("*"):
            if names is None or file.name in names:
                other.attachments.mkdir(mode=0o700, parents=True, exist_ok=True)
                shutil.copy2(file, other.attachments)
    except OSError as error:
        raise Refusal(f"An attachment could not be copied: {error.strerror}.") from None


async def suggestions(request: Request) -> Response:
    """The project's branches, and whether it has settings."""
    context, conversation = context_of(request), await conversation_of(request)
    git = (await context.branches.checkout_of(conversation, reading=True)).git
    local, remote = await asyncio.gather(
        *(refs.refs_under(git, f"refs/{one}") for one in ("heads", "remotes"))
    )
    return HTMLResponse(
        render(
            "new_chat/suggestions.html",
            chat=conversation.summary,
            names=list(map(printable, (*local[:_MOST_SUGGESTED], *remote[:_MOST_SUGGESTED]))),
            current=printable(await refs.current_branch(git)),
            has_settings=await asyncio.to_thread((conversation.project / NAME).exists),
        )
    )


async def issue_dialog(request: Request) -> Response:
    return HTMLResponse(render("new_chat/issue.html", chat=(await conversation_of(request)).summary))


async def issue(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    checkout = await context_of(request).branches.checkout_of(conversation)
    return PlainTextResponse(await github.issue_as_prompt(checkout.git, form.get("issue", "")))


async def settings_dialog(request: Request) -> Response:
    conversation = await conversation_of(request)
    text = await asyncio.to_thread(guessed_settings, Path(conversation.home_project))
    return HTMLResponse(render("new_chat/settings.html", chat=conversation.summary, text=text))


async def write_settings(request: Request) -> Response:
    conversation, form = await conversation_of(request), await form_of(request)
    require_local(conversation.leg, f"writing {NAME}")
    file, text = Path(conversation.home_project, NAME), text_in(form, "text").replace("\r\n", "\n")

    def write() -> None:
        check_project_settings(text)
        with file.open("x", encoding="utf-8") as new:
            new.write(text.rstrip() + "\n")

    try:
        await asyncio.to_thread(write)
    except SettingsError as error:
        raise Refusal(str(error)) from None
    except OSError as error:
        raise Refusal(f"{file} was not written: {error.strerror}.") from None
    await context_of(request).trust.watcher_of(conversation).refresh()
    await context_of(request).branches.commands.inspect(conversation)
    await conversation.save()
    return Response(status_code=204)


ROUTES = [
    Route("/c/{id}/suggestions", suggestions),
    Route("/c/{id}/issue", issue_dialog),
    Route("/c/{id}/issue", issue, methods=["POST"]),
    Route("/c/{id}/project-settings", settings_dialog),
    Route("/c/{id}/project-settings", write_settings, methods=["POST"]),
]
