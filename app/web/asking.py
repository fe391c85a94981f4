"""Takes a message from `tripod ask`, and streams what comes of it."""

import asyncio
import json
import shlex
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from sse_starlette import ServerSentEvent
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from tripod.app.branches import choices, refs
from tripod.app.branches.creating import BranchRequest
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal, require_local
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.history.export_summary import summary_json
from tripod.app.roster.naming import legs_named
from tripod.app.roster.roster import Availability
from tripod.app.roster.survey import is_replaced
from tripod.app.settings.approvals import Approvals
from tripod.app.store.notifier import EVERYONE
from tripod.app.store.schema import StoreError
from tripod.app.web.actors import actor_of
from tripod.app.web.approvals import approvals_in
from tripod.app.web.ask_progress import AskProgress
from tripod.app.web.context import AppContext
from tripod.app.web.environments import environment_in
from tripod.app.web.events import event_response
from tripod.app.web.inputs import form_of, project_in, text_in
from tripod.app.web.lifetime import serving_context
from tripod.legs.known import KNOWN
from tripod.legs.leg import Leg
from tripod.legs.wire import Json

_NOT_STARTED = "The agent did not start."


@dataclass
class _Asks:
    # Held from finding a conversation free until its message is stored.
    sending: asyncio.Lock = field(default_factory=asyncio.Lock)
    # By conversation: the identity of its folder when it was last asked.
    folders: dict[str, tuple[int, int]] = field(default_factory=dict)


async def ask(request: Request) -> Response:
    context, form = serving_context(request), await form_of(request)
    message_id, text = text_in(form, "id"), text_in(form, "text")
    environment = environment_in(form)
    approvals = approvals_in(form["approvals"]) if form.get("approvals") else None
    await context.config_file.refresh()
    asks = request.app.state.asks = getattr(request.app.state, "asks", None) or _Asks()
    async with asks.sending:
        if form.get("conversation"):
            conversation = await _stored(context, form["conversation"])
            # A shell in another folder has that folder's variables.
            if form.get("project") != conversation.summary.project:
                environment = {}
        else:
            project = await project_in(form, context.project)
            leg = await _leg(context, form.get("agent", ""))
            # A worktree of Tripod's is asked for by name, or is where the shell is.
            if record := context.branches.records.at(Path(form.get("worktree") or project)):
                require_local(leg, "working on a branch")
                conversation = context.branches.draft(leg, record)
            else:
                conversation = context.conversations.draft(leg, project)
        if environment:
            context.trust.use_environment_in(conversation, environment)
        if approvals:
            _require_free(conversation)
            context.safety.approver_of(conversation).choose(approvals, await actor_of(request))
        await context.branches.hook_of(conversation).reopen()
        folder = await asyncio.to_thread(_identity, conversation.summary.project)
        revision = await context.store.read(lambda db: db.revision)
        _make_ready(conversation, folder_is_new=asks.folders.get(conversation.id, folder) != folder)
        asks.folders[conversation.id] = folder
        await conversation.send(message_id, Message(text))
        if not form.get("conversation"):
            await conversation.seen()
    return event_response(_events(context, conversation, AskProgress(conversation.id, message_id, revision)))


async def make_branch(request: Request) -> Response:
    """As a stream, since a fetch or a large checkout takes longer than the command waits for an answer."""
    context, form = serving_context(request), await form_of(request)
    project, name, base = (
        await project_in(form, context.project),
        text_in(form, "branch"),
        form.get("base", ""),
    )
    await context.config_file.refresh()
    require_local(await _leg(context, form.get("agent", "")), "working on a branch")
    branches, owner = context.branches, f"branch {text_in(form, 'id')}"
    if inside := branches.records.at(project):
        project, base = Path(inside.origin), base or ("" if name == inside.name else inside.name)

    approvals = approvals_in(form["approvals"]) if form.get("approvals") else None
    sandboxed = (approvals or context.safety.rules.default_for(str(project))) is Approvals.SANDBOXED

    async def make() -> Json:
        with context.trust.environment_for(owner, environment_in(form)):
            git = branches.records.git_in(project, owner)
            exists = not base and bool(await refs.commit_of(git, f"refs/heads/{name}"))
            record = await branches.creator.create(
                project,
                BranchRequest("existing" if exists else "new", name, base, sandboxed=sandboxed),
                owner,
            )
        said = f"Working on the {'existing' if exists else 'new'} branch {name}, in {record.folder}"
        return {"folder": str(record.folder), "remark": said}

    async def events() -> AsyncIterator[ServerSentEvent]:
        try:
            yield _event(await branches.finish(make()))
        except (Refusal, StoreError) as reason:
            yield _event({"error": str(reason)})

    return event_response(events())


async def _stored(context: AppContext, id: str) -> Conversation:
    conversation = await context.conversations.get(id)
    if not conversation or conversation.summary.deleted:
        raise HTTPException(404, "There is no such conversation.")
    return conversation


async def _leg(context: AppContext, name: str) -> Leg:
    await context.roster.refresh()
    known = {one.leg.id: one for one in context.roster.candidates}
    usable = [
        one.leg for one in known.values() if one.availability in (Availability.READY, Availability.INSTALLING)
    ]
    if not name:
        return await _usual_leg(context, usable)
    meant = legs_named((one.leg for one in known.values()), name)
    if not meant and (absent := legs_named(KNOWN, name)):
        leg = next(leg for leg in KNOWN if leg.id in absent)
        if not is_replaced(leg, [one.leg for one in known.values()]):
            raise Refusal(f"{leg.name} cannot start. {leg.binary} was not found. Get it from {leg.homepage}")
    if not meant:
        raise Refusal(f'There is no agent called "{name}". The agents are: {", ".join(known)}.')
    if len(meant) > 1:
        raise Refusal(f"Say which agent, with --agent: {', '.join(meant)}.")
    chosen = known[meant[0]]
    if chosen.leg not in usable:
        raise Refusal(
            f"{chosen.leg.name} cannot start. {chosen.detail or f'{chosen.leg.binary} was not found.'}"
        )
    return chosen.leg


async def _usual_leg(context: AppContext, usable: list[Leg]) -> Leg:
    """The first that needed no name is remembered, so that an agent found later changes nothing."""
    if not usable:
        raise Refusal(f"No agent can start. Install one with: {context.command} install AGENT")
    tested = {leg.id: leg for leg in usable if not leg.untested}
    usual = await context.store.read(choices.usual_agent)
    if usual in tested:
        return tested[usual]
    if len(meant := legs_named(tested.values(), "")) != 1:
        raise Refusal(f"Say which agent, with --agent: {', '.join(leg.id for leg in usable)}.")
    await choices.remember_usual_agent(context.store, meant[0])
    return tested[meant[0]]


def _identity(project: str) -> tuple[int, int]:
    try:
        found = Path(project).stat()
    except OSError as error:
        raise Refusal(f"Cannot use the project folder {project}: {error.strerror}.") from None
    return found.st_dev, found.st_ino


def _require_free(conversation: Conversation) -> None:
    if conversation.state is State.FAILED:
        conversation.give_back_waiting(_NOT_STARTED)
    # The answer would be mixed with another's, and Ctrl-C would stop a turn that is not this command's.
    if conversation.state in MID_TURN or conversation.has_waiting_messages:
        raise Refusal(
            f"{conversation.leg.name} is in the middle of a turn there. Try again when it has ended."
        )


def _make_ready(conversation: Conversation, folder_is_new: bool) -> None:
    _require_free(conversation)
    # A process stays in a folder that has been deleted or moved, even once another has taken its name.
    if folder_is_new and conversation.state is State.IDLE:
        conversation.sleep()


async def _events(
    context: AppContext, conversation: Conversation, answer: AskProgress
) -> AsyncIterator[ServerSentEvent]:
    stored = await context.store.read(lambda db: db.conversation(conversation.id))
    summary = stored.summary if stored else conversation.summary
    installing = (one for one in context.roster.candidates if one.availability is Availability.INSTALLING)
    remark = next((one.detail for one in installing if one.leg.id == summary.leg), "")
    yield _event({"type": "start", "conversation": summary_json(summary), "remark": remark})
    # The transcript says this once, ahead of the message. Each command must say it again.
    if notice := context.trust.watcher_of(conversation).notice:
        command = shlex.join(("trust", summary.main_project if summary.branch else summary.project))
        told = replace(notice, hint=f"{notice.hint} To trust it, run: {context.command} {command}".lstrip())
        yield _event({"type": "entry", "entry": {"id": 0, "kind": "notice", **asdict(told)}})
    with context.store.notifier.listening(EVERYONE, conversation.id) as notified:
        while not context.closing:
            notified.clear()
            for event in await context.store.read(answer.catch_up):
                if event["type"] == "end":
                    await _settle(conversation)
                    yield _event(event)
                    return
                yield _event(event)
            await notified.wait()


async def _settle(conversation: Conversation) -> None:
    # A message that is reported as not sent must not leave later by itself.
    if conversation.state is State.FAILED:
        conversation.give_back_waiting(_NOT_STARTED)
    if not conversation.summary.deleted:
        await conversation.seen()


def _event(event: Json) -> ServerSentEvent:
    return ServerSentEvent(json.dumps(event), event="ask")
