"""The routes of the terminal panel, which is a page of its own inside a frame."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal, require_local
from tripod.app.terminal.pasting import paste_at_prompt
from tripod.app.terminal.terminal import Terminal
from tripod.app.terminal.terminals import shell_program
from tripod.app.web.access import policy_header
from tripod.app.web.context import AppContext, context_of, conversation_of, local_project
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.render.templates import render
from tripod.app.web.terminal_socket import serve_socket

# xterm.js needs inline styles. It has a frame, so that the page with the agents' words does not allow them.
_PANEL_POLICY = {"style-src": "'self' 'unsafe-inline'", "frame-ancestors": "'self'"}
_POST = ["POST"]

Choose = Callable[[AppContext, Conversation, dict[str, str]], Coroutine[Any, Any, Terminal | None]]


async def panel(request: Request) -> Response:
    project = await local_project(request, "the terminal")
    return frame_response(
        request, render("terminal/panel.html", id=request.path_params["id"], project=project)
    )


def frame_response(request: Request, page: str) -> Response:
    # Safari does not count a WebSocket as 'self'.
    sockets = " ".join(one.replace("http", "ws", 1) for one in context_of(request).keys.origins_of(request))
    return HTMLResponse(page, headers=policy_header(_PANEL_POLICY | {"connect-src": f"'self' {sockets}"}))


def _showing(choose: Choose) -> Callable[[Request], Awaitable[Response]]:
    """An endpoint that answers with the id of the tab to show, if there is one."""

    async def endpoint(request: Request) -> Response:
        context, conversation = context_of(request), await conversation_of(request)
        require_local(conversation.leg, "the terminal")
        # It goes on if the page goes away, so that no process is left half started.
        terminal = await context.branches.finish(choose(context, conversation, await form_of(request)))
        return PlainTextResponse(terminal.id if terminal else "")

    return endpoint


async def _existing(context: AppContext, conversation: Conversation, form: dict[str, str]) -> Terminal | None:
    terminals = context.terminals.in_folder(conversation.project)
    return context.terminals.find(conversation.project, form.get("tab", "")) or next(
        reversed(terminals), None
    )


async def _new_shell(context: AppContext, conversation: Conversation, form: dict[str, str]) -> Terminal:
    context.branches.records.give_variables(conversation.project)
    conversation.mark(used=True)
    return await context.terminals.open(conversation.project, shell_program(conversation.environment))


async def _open(context: AppContext, conversation: Conversation, form: dict[str, str]) -> Terminal:
    return await _existing(context, conversation, form) or await _new_shell(context, conversation, form)


async def _paste(context: AppContext, conversation: Conversation, form: dict[str, str]) -> Terminal:
    text, terminal = text_in(form, "text"), await _existing(context, conversation, form)
    # A program such as an editor would take the text for its own keys.
    if not (terminal and await terminal.takes_commands()):
        terminal = await _new_shell(context, conversation, form)
    await paste_at_prompt(terminal, text)
    return terminal


async def _run(context: AppContext, conversation: Conversation, form: dict[str, str]) -> Terminal:
    conversation.mark(used=True)
    return await context.branches.commands.run_app(conversation, restart="restart" in form)


async def _agent(context: AppContext, conversation: Conversation, form: dict[str, str]) -> Terminal:
    # Tripod cannot hold the folder's code back from an agent that runs by itself.
    if (await context.trust.inspect(conversation)).verdict(conversation.leg).left_out:
        await context.branches.commands.ask_for_trust(conversation)
        raise Refusal(f"{conversation.leg.name} could run this folder's code there. Trust the folder first.")
    return await context.interface_of(conversation).open()


async def _tab_of(request: Request) -> Terminal:
    project = await local_project(request, "the terminal")
    if terminal := context_of(request).terminals.find(project, request.path_params["tab"]):
        return terminal
    raise HTTPException(404, "That terminal has been closed.")


async def release_session(request: Request) -> Response:
    await context_of(request).interface_of(await conversation_of(request)).release_session()
    return Response(status_code=204)


async def stop(request: Request) -> Response:
    await context_of(request).branches.finish((await _tab_of(request)).stop())
    return Response(status_code=204)


async def close(request: Request) -> Response:
    """Answers with a question instead, if something is running and the form has no `force`."""
    terminal = await _tab_of(request)
    if "force" not in await form_of(request) and (names := await terminal.busy_with()):
        return PlainTextResponse(f"Close this terminal, and end {', '.join(names)}?")
    await context_of(request).terminals.close(terminal)
    return Response(status_code=204)


ROUTES: list[BaseRoute] = [
    Route("/c/{id}/terminal", panel),
    Route("/c/{id}/terminal/find", _showing(_existing), methods=_POST),
    Route("/c/{id}/terminal/open", _showing(_open), methods=_POST),
    Route("/c/{id}/terminal/new", _showing(_new_shell), methods=_POST),
    Route("/c/{id}/terminal/paste", _showing(_paste), methods=_POST),
    Route("/c/{id}/terminal/run", _showing(_run), methods=_POST),
    Route("/c/{id}/terminal/agent", _showing(_agent), methods=_POST),
    Route("/c/{id}/terminal/release", release_session, methods=_POST),
    Route("/c/{id}/terminal/{tab}/stop", stop, methods=_POST),
    Route("/c/{id}/terminal/{tab}/close", close, methods=_POST),
    WebSocketRoute("/c/{id}/terminal/{tab}/socket", serve_socket),
]
