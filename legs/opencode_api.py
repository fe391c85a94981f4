"""What opencode leaves out over ACP, and tells on its own HTTP port."""

import json
from dataclasses import replace
from urllib.parse import quote

from tripod.legs import opencode_mcp
from tripod.legs.leg import Abilities, Ending, Launch
from tripod.legs.mcp import OwnPort
from tripod.legs.wire import integer_at, object_at, object_in, objects_at, text_at, value_at

_FORK_SECONDS = 60


def providers_page(setting: Launch) -> OwnPort:
    return replace(opencode_mcp.status_page(setting), path="/config/providers")


def read_providers(page: str) -> Abilities:
    return Abilities(
        text_only_models=tuple(
            f"{text_at(provider, 'id')}/{id}"
            for provider in objects_at(object_in(page), "providers")
            for id, model in object_at(provider, "models").items()
            if value_at(model, "capabilities", "input", "image") is False
        )
    )


def last_message_page(setting: Launch, session_id: str) -> OwnPort:
    path = f"/session/{quote(session_id, safe='')}/message?limit=1"
    return replace(opencode_mcp.status_page(setting), path=path)


def fork_page(setting: Launch, session_id: str, message_id: str) -> OwnPort:
    """Its `revert` would change files too, and delete the later messages."""
    headers = {**opencode_mcp.status_page(setting).headers, "Content-Type": "application/json"}
    path = f"/session/{quote(session_id, safe='')}/fork"
    return OwnPort(path, headers, json.dumps({"messageID": message_id}), _FORK_SECONDS)


def read_last_message(page: str) -> Ending:
    try:
        (message,) = json.loads(page)
    except ValueError:
        return Ending()
    return Ending(
        is_cut_off=text_at(message, "info", "finish") == "length",
        error=text_at(message, "info", "error", "data", "message"),
        status=integer_at(message, "info", "error", "data", "statusCode"),
    )
