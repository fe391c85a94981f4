"""A request to OpenAI's Responses API, reworded as one to the Messages API, which scripts read."""

from collections.abc import Iterator

from tripod.legs.wire import Json, objects_at, text_at, value_at

# The reply spells a call to one of these as Codex's command or patch.
_EVERYDAY_TOOLS = {
    "bash": ("command",),
    "read": ("path",),
    "write": ("path", "content"),
    "edit": ("path", "old_string", "new_string"),
}
_AGENTS_OWN_NOTES = ("<environment_context>", "<turn_aborted>", "<skill>", "# AGENTS.md", "<image", "</image")
_TITLE_SUBJECT = "User's first message:\n"


def offered_tools(body: Json) -> dict[str, str]:
    """Each one's namespace, if it has one, by its name. Newer models get their tools among the input."""
    lists = (body, *(item for item in objects_at(body, "input") if item.get("type") == "additional_tools"))
    offered: dict[str, str] = {}
    for tool in (tool for holder in lists for tool in objects_at(holder, "tools")):
        inner = {text_at(one, "name"): text_at(tool, "name") for one in objects_at(tool, "tools")}
        offered |= inner or {text_at(tool, "name") or text_at(tool, "type"): ""}
    return offered


def read_responses_request(body: Json) -> Json:
    messages: list[Json] = []
    system: list[Json] = []
    for item in objects_at(body, "input"):
        for role, block in _blocks(item):
            if role not in ("user", "assistant") or text_at(block, "text").startswith(_AGENTS_OWN_NOTES):
                system.append(block)
            elif messages and messages[-1]["role"] == role:
                messages[-1]["content"].append(block)
            else:
                messages.append({"role": role, "content": [block]})
    request = {"model": body.get("model"), "stream": True, "system": system, "messages": messages}
    if wanted := value_at(body, "text", "format"):
        # Codex offers its tools even when it asks for a title.
        subject = text_at(messages[-1]["content"][-1], "text").rpartition(_TITLE_SUBJECT)[2]
        return request | {
            "messages": [{"role": "user", "content": subject}],
            "output_config": {"format": wanted},
        }
    offered = dict.fromkeys(offered_tools(body), ())
    tools = [
        {"name": name, "input_schema": {"properties": {key: {} for key in keys}}}
        for name, keys in (offered and offered | _EVERYDAY_TOOLS).items()
    ]
    return request | {"tools": tools}


def _blocks(item: Json) -> Iterator[tuple[str, Json]]:
    kind = text_at(item, "type")
    if kind.endswith("_call"):
        asked = item.get("arguments") or item.get("input")
        yield "assistant", {"type": "tool_use", "name": item.get("name"), "input": asked}
    elif kind.endswith("_output"):
        parts = (text_at(part, "text") for part in objects_at(item, "output"))
        yield "user", {"type": "tool_result", "content": text_at(item, "output") or "".join(parts)}
    elif kind == "message":
        for part in objects_at(item, "content"):
            block = {"type": "text", "text": part["text"]} if "text" in part else {"type": "image"}
            yield text_at(item, "role"), block
