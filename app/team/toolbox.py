"""Carries out one conversation's calls to Tripod's tools."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Protocol

from pydantic import ValidationError

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import LaunchHook, Observer
from tripod.app.conversation.model.entries import FORM_CHOICES, Question
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.events import Place
from tripod.app.conversation.model.forms import read_form
from tripod.app.team.checklist import ChecklistTool
from tripod.app.team.definitions import (
    SANDBOX_TOOLS,
    SERVER,
    TOOLS,
    AskUser,
    Checklist,
    Delegate,
    Notes,
    RunOutside,
)
from tripod.app.team.delegation import DelegateTool
from tripod.app.team.notes import NotesTool
from tripod.legs.leg import Launch
from tripod.legs.mcp import Server
from tripod.legs.tools import ToolCall
from tripod.legs.wire import Json, text_at


class ToolServer(Protocol):
    def admit(self, toolbox: "Toolbox", *, on_own_port: bool) -> Server: ...

    def dismiss(self, toolbox: "Toolbox") -> None: ...


@dataclass(frozen=True)
class Handlers:
    checklist: ChecklistTool
    notes: NotesTool
    delegate: DelegateTool
    run_outside: Callable[[RunOutside], Awaitable[str]]
    is_sandboxed: Callable[[], bool]
    is_enabled: Callable[[], bool]


class Toolbox(LaunchHook, Observer):
    def __init__(self, conversation: Conversation, service: ToolServer, handlers: Handlers) -> None:
        self._handlers = handlers
        self._conversation = conversation
        self._service = service
        self.tools = TOOLS
        self._calls: set[asyncio.Task[str]] = set()

    async def before_launch(self, launch: Launch) -> Launch:
        if not self._handlers.is_enabled():
            return launch
        is_sandboxed = self._handlers.is_sandboxed()
        self.tools = SANDBOX_TOOLS if is_sandboxed else TOOLS
        servers = (*launch.servers, self._service.admit(self, on_own_port=is_sandboxed))
        return replace(launch, servers=servers, own_tools=tuple((SERVER, name) for name in self.tools))

    def agent_ended(self) -> None:
        self._service.dismiss(self)
        self.stop_pressed()

    def turn_ended(self, outcome: str, end: Place) -> None:
        self.stop_pressed()

    def stop_pressed(self) -> None:
        for call in self._calls:
            call.cancel()

    def end_if_calling(self) -> None:
        if self._calls:
            conversation = self._conversation
            conversation.spawn(conversation.end_for_shutdown())

    def still_waiting(self) -> None:
        self._conversation.keep_awake()

    def call(self, name: str, given: Json) -> asyncio.Task[str]:
        self._calls.add(call := asyncio.create_task(self._carry_out(name, given)))
        call.add_done_callback(self._calls.discard)
        return call

    async def _carry_out(self, name: str, given: Json) -> str:
        try:
            arguments = self.tools[name].model_validate(given) if name in self.tools else None
        except ValidationError as error:
            raise Refusal(
                " ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors())
            ) from None
        match arguments:
            case AskUser():
                return await self._ask(arguments)
            case Checklist():
                return await self._handlers.checklist.use(arguments)
            case Notes():
                return await self._handlers.notes.use(arguments)
            case Delegate():
                return await self._handlers.delegate.use(arguments)
            case RunOutside():
                return await self._handlers.run_outside(arguments)
        raise Refusal(f"There is no tool called {name}.")

    async def _ask(self, asked: AskUser) -> str:
        options = list(dict.fromkeys(filter(None, asked.options))) or ["Yes", "No"]
        fields = {
            "answer": {"title": "Answer", "enum": options},
            "answer_own": {"title": "Or in your own words"},
        }
        form = read_form({"message": asked.question, "requestedSchema": {"properties": fields}})
        _, reply = await self._conversation.ask(Question(ToolCall(), FORM_CHOICES, form=form))
        if answer := ". ".join(filter(None, (text_at(reply, "content", key) for key in fields))):
            return f"The user answered: {answer}"
        return "The user did not answer."
