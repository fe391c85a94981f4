"""The routes that complete a word in the message box."""

import asyncio

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from tripod.app.conversation.model.status import Status
from tripod.app.team.team import COMMANDS
from tripod.app.web.context import local_project, stored_conversation
from tripod.app.web.render.templates import render
from tripod.app.workspace.cached_lookup import paths_of
from tripod.app.workspace.fuzzy import Searchable, name_start
from tripod.legs.leg import Command

_MOST_PATHS = 30


def offered_commands(status: Status) -> dict[str, Command]:
    """An underscore marks one that the agent keeps for its own use."""
    return {
        command.name: command for command in (*status.commands, *COMMANDS) if not command.name.startswith("_")
    }


async def commands(request: Request) -> Response:
    status = Status.from_json((await stored_conversation(request)).details)
    offered = offered_commands(status)

    def fragment() -> str:
        found = Searchable(sorted(offered)).search(request.query_params.get("q", ""), len(offered) or 1)
        return render(
            "files/commands.html", found=found, commands=offered, agent_has_listed=bool(status.commands)
        )

    return HTMLResponse(await asyncio.to_thread(fragment))


async def paths(request: Request) -> Response:
    """Answers from the last listing, unless asked for a `fresh` one."""
    survey = paths_of(await local_project(request, "@ completion"))
    listing = await (survey.fresh() if "fresh" in request.query_params else survey.latest())
    query = request.query_params.get("q", "").removeprefix("./")

    def fragment() -> str:
        # A folder that has just been accepted offers what is in it, not itself again.
        found = [one for one in listing.search(query, _MOST_PATHS) if query[-1:] != "/" or one.text != query]
        return render("files/paths.html", found=found, name_start=name_start)

    return HTMLResponse(await asyncio.to_thread(fragment))
