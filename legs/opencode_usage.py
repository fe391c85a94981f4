"""How opencode tells of retries, and of what a session has cost."""

from collections.abc import Mapping
from dataclasses import replace

from tripod.legs import opencode_mcp
from tripod.legs.fields.program import Launch
from tripod.legs.fields.usage import Cost, Retry, StoredCost
from tripod.legs.history import SessionFile, SessionQuery
from tripod.legs.mcp import OwnPort
from tripod.legs.opencode_history import HISTORY
from tripod.legs.wire import Json, integer_at, number_at, object_in, text_at

# The figure that it sends over ACP leaves out its subagents, which have sessions of their own.
_COSTS = """
WITH RECURSIVE family (id) AS (
    SELECT id FROM session WHERE id = :session
    UNION SELECT session.id FROM session JOIN family ON parent_id = family.id
)
SELECT total(json_extract(data, '$.cost')) AS cost
FROM family LEFT JOIN message ON session_id = family.id GROUP BY family.id
"""


def status_page(setting: Launch) -> OwnPort:
    return replace(opencode_mcp.status_page(setting), path="/session/status")


def read_retry(page: str, session_id: str) -> Retry | None:
    """Any other session of the process is a subagent's, for which the turn waits too."""
    sessions = object_in(page)
    for status in (sessions.get(session_id), *sessions.values()):
        if text_at(status, "type") == "retry":
            at = number_at(status, "next")
            return Retry(integer_at(status, "attempt"), at=at and at / 1000, error=text_at(status, "message"))
    return None


def _locate(environment: Mapping[str, str], session: str) -> SessionFile | SessionQuery:
    messages = HISTORY.locate(environment, session)
    assert isinstance(messages, SessionQuery)
    return replace(messages, query=_COSTS)


def _total(rows: list[Json]) -> Cost:
    return Cost(sum(number_at(row, "cost") or 0 for row in rows))


STORED_COST = StoredCost(_locate, _total, is_current=True)
