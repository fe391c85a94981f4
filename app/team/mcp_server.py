"""Serves the tools over MCP. Slow to import, so that is left until an agent needs it."""

import asyncio
from collections.abc import Callable
from itertools import count
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from tripod.app.conversation.model.errors import Refusal
from tripod.app.store.schema import StoreError
from tripod.app.team.definitions import SERVER, TOOLS
from tripod.app.team.toolbox import Toolbox
from tripod.legs.wire import Json

# Agents give up on a call that has been silent for a minute.
_PROGRESS_SECONDS = 15
_UNSAID = ("title", "default", "additionalProperties", "minLength", "maxLength", "maxItems")

Context = ServerRequestContext[Any, Any]


def session_manager(
    toolbox_for: Callable[[str], Toolbox | None], agents: Callable[[], list[str]]
) -> StreamableHTTPSessionManager:
    def toolbox_of(context: Context) -> Toolbox | None:
        return toolbox_for(context.request.headers.get("authorization", "")) if context.request else None

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        tools, toolbox = [], toolbox_of(context)
        for name, arguments in (toolbox.tools if toolbox else TOOLS).items():
            whole = arguments.model_json_schema()
            description = " ".join(whole.pop("description").split())
            schema = _plain(whole, whole.pop("$defs", {}))
            if "agent" in schema["properties"]:
                schema["properties"]["agent"]["description"] = f"One of: {', '.join(agents())}"
            tools.append(types.Tool(name=name, description=description, input_schema=schema))
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if not (toolbox := toolbox_of(context)):
            return _result("This conversation's agent has ended.", failed=True)
        call = toolbox.call(params.name, params.arguments or {})
        try:
            for beat in count(1):
                if (await asyncio.wait([call], timeout=_PROGRESS_SECONDS))[0]:
                    break
                toolbox.still_waiting()
                await context.session.report_progress(beat)
            return (
                _result("The call was stopped.", failed=True) if call.cancelled() else _result(call.result())
            )
        except (Refusal, StoreError) as refusal:
            return _result(str(refusal), failed=True)
        finally:
            call.cancel()

    # With no sessions, none can expire while a call waits.
    return StreamableHTTPSessionManager(
        Server(SERVER, on_list_tools=list_tools, on_call_tool=call_tool), stateless=True
    )


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


def _plain(schema: Json, definitions: Json) -> Json:
    """Short, and without the references and unions that some providers refuse."""
    schema = schema | (definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else {})
    schema |= schema.get("anyOf", [{}])[0]
    plain = {key: value for key, value in schema.items() if key not in (*_UNSAID, "$ref", "anyOf")}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    if "properties" in plain:
        plain["properties"] = {name: _plain(one, definitions) for name, one in plain["properties"].items()}
    return plain
