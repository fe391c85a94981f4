"""What Tripod tells an agent about itself, and reads in the agent's answer."""

from datetime import UTC, datetime
from importlib.metadata import version

from tripod.legs.leg import Launch, Leg
from tripod.legs.wire import Json, text_at, value_at

PROTOCOL_VERSION = 1
HANDSHAKE_SECONDS = 30
# Opening waits for the agent's MCP servers, and one that is mute takes over 30 seconds to give up on.
OPEN_SECONDS = 60
_VERSION = version("tripod")


def greeting(leg: Leg) -> Json:
    return {
        "protocolVersion": PROTOCOL_VERSION,
        "clientCapabilities": {
            "session": {"notices": {}, "compaction": {}},
            "elicitation": {"form": {}},
            # Tripod has no terminal on another machine.
            "auth": {"terminal": not leg.is_remote},
            "_meta": leg.client_meta,
        },
        "clientInfo": {"name": "tripod", "title": "Tripod", "version": _VERSION},
    }


def can(handshake: Json, what: str) -> bool:
    """`what` is "load" or one of the session capabilities."""
    if what == "load":
        return bool(value_at(handshake, "agentCapabilities", "loadSession"))
    return value_at(handshake, "agentCapabilities", "sessionCapabilities", what) is not None


def embeds_text(handshake: Json) -> bool:
    return bool(value_at(handshake, "agentCapabilities", "promptCapabilities", "embeddedContext"))


def takes_transport(handshake: Json, transport: str) -> bool:
    return transport == "stdio" or bool(
        value_at(handshake, "agentCapabilities", "mcpCapabilities", transport)
    )


def opening_params(leg: Leg, project: str, launch: Launch | None = None) -> Json:
    """Without a conversation's launch, the session is only to be read, and gets no servers."""
    servers = [server.for_acp() for server in launch.servers] if launch and leg.takes_servers else []
    meta = leg.conversation_meta(launch) if launch and leg.conversation_meta else leg.session_meta
    return {"cwd": leg.remote_folder or project, "mcpServers": servers} | ({"_meta": meta} if meta else {})


def updated_at(listed: Json) -> float:
    """When a listed session last changed, or 0."""
    try:
        moment = datetime.fromisoformat(text_at(listed, "updatedAt"))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return 0
