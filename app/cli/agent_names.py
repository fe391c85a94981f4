"""Which agent an `--agent` means."""

import tomllib

from tripod.app.cli.home import Home
from tripod.app.cli.problem import Problem
from tripod.app.roster.naming import Ranks, named_by_rank, rank
from tripod.app.store.rows import Summary
from tripod.legs import BUILT_IN
from tripod.legs.known import KNOWN
from tripod.legs.wire import object_at


def agent_ranks(home: Home) -> Ranks:
    """An id that config.toml names is the user's own agent, whatever else has that id."""
    try:
        own = tomllib.loads(home.config_file.read_text(encoding="utf-8-sig")).get("agents")
    except (OSError, ValueError):
        own = None
    return {leg.id: rank(leg) for leg in (*BUILT_IN, *KNOWN) if leg.id not in object_at(own)}


def leg_named(conversations: list[Summary], name: str, ranks: Ranks | None = None) -> str:
    if not name or any(one.leg == name and not one.imported for one in conversations):
        return name
    known = {leg.id: leg.name for leg in BUILT_IN} | {one.leg: one.agent_name for one in conversations}
    if len(found := named_by_rank(known, ranks or {}, name)) == 1:
        return found[0]
    if found:
        raise Problem(f'"{name}" could be any of these agents: {", ".join(found)}.')
    raise Problem(f'No conversation is with an agent called "{name}". The agents are: {", ".join(known)}.')
