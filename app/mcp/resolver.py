"""Decides which MCP servers a session gets."""

from collections.abc import Iterable
from dataclasses import replace

from tripod.app.mcp.project_files import NAME
from tripod.app.mcp.variables import expanded
from tripod.legs.leg import Launch
from tripod.legs.mcp import Server
from tripod.legs.trust import names_proxy


def servers_for(launch: Launch, configured: Iterable[Server]) -> tuple[Server, ...]:
    """Of two servers with one name, Tripod's own wins, then config.toml's, then the nearest file's."""
    # A proxy cannot reach Tripod's own port, and the stand-in on stdio uses none.
    proxied = launch.survey.uses_proxy or names_proxy(launch.inherited)
    servers = {
        one.name: one.stand_in if proxied and one.stand_in else one
        for one in launch.servers
        if one.origin != NAME
    }
    for server in (*configured, *(one for one in launch.servers if one.origin == NAME)):
        servers.setdefault(server.name, _for_agent(server, launch))
    return tuple(servers.values())


def _for_agent(server: Server, launch: Launch) -> Server:
    if not (server.entry and launch.survey.reads_mcp_json) or server.problem:
        # A project's own server must not bring a secret into the sandbox.
        withheld = {} if server.origin == NAME else launch.withheld
        return replace(expanded(server, {**launch.inherited, **withheld}), entry={})
    variables = {**launch.inherited, **launch.added_variables}
    # The agent starts a server whatever else is unset, but it needs the program or the address.
    target = replace(server, command=server.command[:1], environment={}, headers={})
    entry = server.entry | {"type": server.transport}
    return replace(
        expanded(server, variables), problem=expanded(target, variables).problem, dropped=(), entry=entry
    )
