"""Where each of a conversation's MCP servers stands, as findings come in."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tripod.legs.mcp import Attached, Finding

_LONGEST_REASON = 1000
_MOST_LISTED = 200


@dataclass(frozen=True)
class Standing:
    name: str
    # Empty for a server from the agent's own settings.
    origin: str
    attached: Attached = Attached.UNCONFIRMED
    reason: str = ""
    # The settings in its entry that this agent is not given.
    dropped: tuple[str, ...] = ()


def updated(standings: Iterable[Standing], findings: Iterable[Finding]) -> tuple[Standing, ...]:
    known = {standing.name: standing for standing in standings}
    for finding in findings:
        before = known.get(finding.name, Standing(finding.name, ""))
        # An agent that is trying again has still failed, and a later finding may lack the reason.
        if before.attached is Attached.NO and finding.attached is Attached.UNCONFIRMED:
            continue
        reason = finding.reason[:_LONGEST_REASON] or (
            before.reason if finding.attached is Attached.NO else ""
        )
        known[finding.name] = replace(before, attached=finding.attached, reason=reason)
    return tuple(
        standing for standing in known.values() if standing.attached is not Attached.OFF or standing.origin
    )[:_MOST_LISTED]
