"""Deletes an agent's own copy of a conversation that is past restoring, if the user asked for that."""

import logging
from functools import partial
from tempfile import TemporaryDirectory

from tripod.app.agent.handshake import OPEN_SECONDS, can, updated_at
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.services import AgentServices
from tripod.app.history.session_reader import SessionReader, SessionReadError, running_reader
from tripod.app.store.rows import Summary
from tripod.app.store.store import Store
from tripod.app.store.stored_sessions import forget_sessions, sessions_only_of
from tripod.legs.wire import text_at

# An agent writes to its session as it ends.
_ENDING_SECONDS = 60
_log = logging.getLogger(__name__)


async def delete_sessions(
    store: Store, services: AgentServices, conversations: Conversations, summary: Summary
) -> str:
    """Says what went wrong. A session that stays is forgotten, so that the next listing shows it again."""
    row = await store.read(lambda db: db.conversation(summary.id))
    if not (row and Status.from_json(row.details).deletes_session):
        return ""
    if not (left := await store.read(lambda db: sessions_only_of(db, summary.id))):
        return ""
    leg = conversations.leg_for(summary)
    project = leg.remote_folder or summary.project
    try:
        # The project may be gone, or hold what a sandboxed agent left there.
        with TemporaryDirectory(prefix="tripod-delete-", ignore_cleanup_errors=True) as folder:
            async with running_reader(services, leg, folder) as agent:
                if not can(agent.handshake, "delete"):
                    raise SessionReadError("It no longer offers that.")
                times = await _listed(agent, project)
                unused = {id for id in left if times.get(id, 0) < summary.deleted + _ENDING_SECONDS}
                for id in sorted(unused):
                    await agent.ask("session/delete", {"sessionId": id}, OPEN_SECONDS)
                left -= unused - (await _listed(agent, project)).keys()
        reason = "It has been used since, or the agent still lists it."
    except (SessionReadError, OSError) as error:
        reason = str(error)
    if not left:
        return ""
    _log.error("%s's own copy of %s was not deleted. %s", leg.name, ", ".join(sorted(left)), reason)
    await store.write(partial(forget_sessions, leg=leg.id, ids=left))
    return f"{leg.name}'s own copy of “{summary.title[:60]}” was not deleted. {reason}"


async def _listed(agent: SessionReader, project: str) -> dict[str, float]:
    """When each session last changed."""
    if not can(agent.handshake, "list"):
        return {}
    return {text_at(one, "sessionId"): updated_at(one) async for page in agent.pages(project) for one in page}
