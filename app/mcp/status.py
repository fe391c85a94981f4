"""The status of each of a conversation's MCP servers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tripod.legs.mcp import Attached, Finding

_LONGEST_REASON = 1000
_MOST_LISTED = 200


@dataclass(frozen=True)
class ServerStatus:
    name: str
    # Empty for a server from the agent's own settings.
    origin: str
    attached: Attached = Attached.UNCONFIRMED
    reason: str = ""
    # The settings in its entry that this agent is not given.
    dropped: tuple[str, ...] = ()
    needs_login: bool = False
    # True for one of the user's that is reached by an address, and so could ask for a login.
    has_address: bool = False


def updated(servers: Iterable[ServerStatus], findings: Iterable[Finding]) -> tuple[ServerStatus, ...]:
    known = {server.name: server for server in servers}
    for finding in findings:
        before = known.get(finding.name, ServerStatus(finding.name, ""))
        # An agent that is trying again has still failed, and a later finding may lack the reason.
        if before.attached is Attached.NO and finding.attached is Attached.UNCONFIRMED:
            continue
        reason = finding.reason[:_LONGEST_REASON] or (
            before.reason if finding.attached is Attached.NO else ""
        )
        needs_login = finding.needs_login or (before.needs_login and finding.attached is Attached.NO)
        known[finding.name] = replace(
            before, attached=finding.attached, reason=reason, needs_login=needs_login
        )
    return tuple(server for server in known.values() if server.attached is not Attached.OFF or server.origin)[
        :_MOST_LISTED
    ]
