"""The routes of `tripod stop` and `tripod restart`."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Mapping

from sse_starlette import ServerSentEvent
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tripod.app.conversation.model.errors import Refusal
from tripod.app.web.actors import actor_of
from tripod.app.web.context import AppContext
from tripod.app.web.events import event_response
from tripod.app.web.inputs import form_of, text_in
from tripod.app.web.lifetime import Lifetime, lifetime_of, serving_context
from tripod.app.web.running_work import other_work, running_turns, scheduled_work
from tripod.legs.wire import Json

_RESTART = "/api/restart"
_LOOK_SECONDS = 0.1
# A round, a check's fix or an agent's own prompt begins a moment after the turn before it.
_QUIET_LOOKS = 3
_scheduled: set[asyncio.Task[None]] = set()


async def work(request: Request) -> Response:
    context = serving_context(request)
    return JSONResponse(
        {
            "pid": os.getpid(),
            "turns": running_turns(context),
            "others": await other_work(context),
            "scheduled": await scheduled_work(context),
        }
    )


async def stop(request: Request) -> Response:
    _require_this_process(await form_of(request))
    lifetime_of(request).stop()
    return Response(status_code=204)


async def restart(request: Request) -> Response:
    """It is given up when the caller hangs up."""
    context, form = serving_context(request), await form_of(request)
    _require_this_process(form)
    steps = _steps(context, lifetime_of(request), now=bool(form.get("now")))
    # The turn would otherwise wait for this command, and the command for the turn.
    is_launched = (await actor_of(request)).by == "program"

    async def finish_alone() -> None:
        async for _ in steps:
            pass

    async def events() -> AsyncIterator[ServerSentEvent]:
        async for step in steps:
            if is_launched and step["type"] == "waiting":
                _scheduled.add(task := asyncio.create_task(finish_alone()))
                task.add_done_callback(_scheduled.discard)
                yield ServerSentEvent(json.dumps({"type": "scheduled"}), event="restart")
                return
            yield ServerSentEvent(json.dumps(step), event="restart")

    return event_response(events())


def _require_this_process(form: Mapping[str, str]) -> None:
    """The user has agreed to end what one server listed, and another may have started since."""
    if text_in(form, "pid") != str(os.getpid()):
        raise Refusal("Another Tripod has started in the meantime. Run the command again.")


async def _steps(context: AppContext, lifetime: Lifetime, *, now: bool) -> AsyncIterator[Json]:
    def awaited() -> list[str]:
        writes = [f"A request to {path}" for path in lifetime.writes if path != _RESTART]
        return [] if now else running_turns(context) or writes

    # The trial is repeated after a wait, in which the code or the settings may have changed.
    while not (obstacle := await asyncio.to_thread(lifetime.obstacle_to_restart)):
        told: list[str] = []
        quiet_looks = 0
        while quiet_looks < _QUIET_LOOKS and not context.closing:
            waited = awaited()
            quiet_looks = 0 if waited else quiet_looks + 1
            if waited and waited != told:
                yield {"type": "waiting", "for": (told := waited)}
            await asyncio.sleep(0 if now else _LOOK_SECONDS)
        ends = [*running_turns(context), *await other_work(context)]
        if context.closing:
            return
        # Nothing is awaited from this look until requests are refused, so no message can slip in.
        if not (told or awaited()):
            lifetime.restart()
            yield {"type": "restarting", "ends": ends}
            return
    yield {"type": "obstacle", "why": obstacle}


ROUTES = [
    Route("/api/work", work, methods=["POST"]),
    Route("/api/stop", stop, methods=["POST"]),
    Route(_RESTART, restart, methods=["POST"]),
]
