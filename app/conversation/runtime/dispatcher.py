"""Passes the core's events to the observers."""

import logging
from typing import assert_never

from tripod.app.conversation.core.state_machine import ConversationState
from tripod.app.conversation.hooks import Hooks, Observer
from tripod.app.conversation.model import events

_log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, machine: ConversationState, hooks: Hooks) -> None:
        self._machine = machine
        self._hooks = hooks
        self._running = False

    def run(self) -> None:
        """A call from within an observer returns at once, and its events join the queue."""
        if self._running:
            return
        self._running = True
        try:
            while waiting := self._machine.drain_events():
                for event in waiting:
                    self._dispatch(event)
        finally:
            self._running = False

    def _dispatch(self, event: events.Event) -> None:
        for observer in self._hooks.observers:
            try:
                _tell(observer, event)
            # One capability's fault must not keep the step from the others, or from the store.
            except Exception:
                _log.exception("%s cannot handle %s", type(observer).__name__, type(event).__name__)


def _tell(observer: Observer, event: events.Event) -> None:
    match event:
        case events.AgentEnded():
            observer.agent_ended()
        case events.UserTyped():
            observer.user_typed()
        case events.MessagePosted(message):
            observer.message_posted(message)
        case events.StopPressed():
            observer.stop_pressed()
        case events.TurnBegan(number):
            observer.turn_began(number)
        case events.TurnEnded(outcome, end):
            observer.turn_ended(outcome, end)
        case events.ToolChanged(id, call):
            observer.tool_changed(id, call)
        case events.QuestionOpened(question):
            observer.question_opened(question)
        case events.QuestionClosed(question, reply):
            observer.question_closed(question, reply)
        case events.CommandSent(message_id, command, actor):
            observer.command_sent(message_id, command, actor)
        case events.CommandBegan(message_id, command):
            observer.command_began(message_id, command)
        case events.CommandEnded(message_id, call):
            observer.command_ended(message_id, call)
        case events.ServersReported(findings):
            observer.servers_reported(findings)
        case _:
            assert_never(event)
