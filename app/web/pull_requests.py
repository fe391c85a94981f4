"""The routes for a branch's pull request. Each uses the user's login to the forge, so none is a GET."""

import asyncio
import secrets

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from tripod.app.branches import drafting, github, pull_requests, pushing, refs
from tripod.app.branches.git import CommandError
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.web.actions import done
from tripod.app.web.branch_actions import Action, changing, dialog
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import form_of, text_in


async def show(action: Action) -> Response:
    """The one that is open, or else the form for a new one."""
    checkout = action.checkout
    where = await pull_requests.destination_of(checkout)
    if where.existing and (where.existing.summary.is_open or not action.form.get("new")):
        return await _shown(action, where.existing)
    if not await refs.subjects(checkout.git, f"{await checkout.fork_point()}..HEAD", most=1):
        raise Refusal(f"The branch has no commit that {where.base or 'its base'} lacks. Commit first.")
    title, body = await drafting.from_commits(checkout, action.conversation.summary.title)
    template = await asyncio.to_thread(drafting.pull_request_template, checkout)
    pushed = await refs.commit_of(checkout.git, refs.tracking_ref(where.target))
    return dialog(
        *(action.conversation, "new_pull_request"),
        where=where,
        title=title,
        body="\n\n".join(filter(None, (body, template))),
        is_pushed=pushed == await refs.commit_of(checkout.git, "HEAD"),
        uncommitted=len(await refs.uncommitted_in(checkout.git)),
        link=where.forge and where.forge.new_pull_request(where.base, where.target.branch, title, body),
    )


async def create(action: Action) -> Response:
    checkout = action.checkout
    if not action.text("subject"):
        raise Refusal("A pull request needs a title.")
    where = await pull_requests.destination_of(checkout)
    if where.obstacle:
        raise Refusal(where.obstacle)
    await pushing.push(action.conversation, checkout, action.actor)
    if where.existing and where.existing.summary.is_open:
        return await _shown(action, where.existing)
    is_draft = bool(action.form.get("draft"))
    opened = await pull_requests.create(
        checkout, where, action.text("subject"), action.text("body"), draft=is_draft
    )
    await action.tell(f"Pull request #{opened.summary.number} is open: {opened.summary.url}")
    return await _shown(action, opened)


async def push_first(action: Action) -> Response:
    await pushing.push(action.conversation, action.checkout, action.actor)
    return await show(action)


async def _shown(action: Action, request: github.PullRequest) -> Response:
    if record := action.checkout.record:
        await action.branches.records.update(record, pull_request=request.summary)
    threads, problem = [], ""
    try:
        threads = await github.open_threads(action.checkout.git, request.summary)
    except CommandError as error:
        problem = str(error)
    is_behind = request.summary.head != await refs.commit_of(action.checkout.git, "HEAD")
    return dialog(
        action.conversation,
        "pull_request",
        request=request,
        threads=threads,
        problem=problem,
        is_behind=is_behind,
    )


async def draft(request: Request) -> Response:
    context, conversation = context_of(request), await conversation_of(request)
    base = await (await context.branches.checkout_of(conversation, reading=True)).base()
    asking = drafting.PULL_REQUEST.format(base=base)
    return PlainTextResponse(await drafting.ask_agent(conversation, context.store, asking))


async def hand_over(request: Request) -> Response:
    """A failed check or a comment, as the page showed it."""
    conversation, form = await conversation_of(request), await form_of(request)
    if name := form.get("check"):
        git = (await context_of(request).branches.checkout_of(conversation)).git
        log = await github.failure_log(git, url := form.get("url", ""))
        where = (
            "Its log is above." if log else f"Its log could not be fetched. It is at: {url or 'the forge'}"
        )
        text = (
            f"The check “{name}” failed on this branch's pull request. {where}\nFind the cause, and fix it."
        )
        message = Message(text, context=(f"<log>\n{log}\n</log>",) * bool(log))
    else:
        quoted = "\n".join(f"> {line}" for line in text_in(form, "comment").splitlines())
        place = f" on {form['place']}" if form.get("place") else ""
        opening = f"{form.get('author', 'Someone')} commented{place} in this branch's pull request:"
        message = Message(f"{opening}\n\n{quoted}\n\nAddress it, or tell me why it should stay as it is.")
    await conversation.send(secrets.token_hex(8), message)
    return done()


_POST = ["POST"]
ROUTES = [
    Route("/c/{id}/pull-request", changing(show, runs_hooks=False), methods=_POST),
    Route("/c/{id}/pull-request/create", changing(create), methods=_POST),
    Route("/c/{id}/pull-request/push", changing(push_first), methods=_POST),
    Route("/c/{id}/pull-request/draft", draft, methods=_POST),
    Route("/c/{id}/pull-request/hand", hand_over, methods=_POST),
]
