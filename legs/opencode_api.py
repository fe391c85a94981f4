"""What opencode leaves out over ACP, and tells on its own HTTP port."""

import json
from dataclasses import replace
from urllib.parse import quote

from tripod.legs import opencode_mcp
from tripod.legs.leg import Abilities, Ending, Launch
from tripod.legs.mcp import OwnPort
from tripod.legs.wire import integer_at, object_at, object_in, objects_at, text_at, value_at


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
