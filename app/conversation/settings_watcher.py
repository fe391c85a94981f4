"""Restarts a conversation's agent before its next turn, if config.toml would now start it differently."""

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider, LaunchHook, Observer
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.services import AgentServices
from tripod.legs.leg import Launch


class SettingsWatcher(ContextProvider, LaunchHook, Observer):
    def __init__(self, conversation: Conversation, services: AgentServices) -> None:
        self._conversation = conversation
        self._services = services
        self._launched: object = None
        self._put_off: object = None

    async def before_launch(self, launch: Launch) -> Launch:
        self._launched = self._wanted()
        return launch

    def agent_ended(self) -> None:
        self._launched = None

    async def before_message(self) -> None:
        if self._is_outdated() and (obstacle := self._conversation.restart_agent()):
            self._tell_once(obstacle)

    def turn_began(self, number: int) -> None:
        # A held message or a round follows at once, before it is known what a restart would end.
        if self._is_outdated():
            self._tell_once("This turn has the old settings. A message sent between turns restarts it.")

    def _is_outdated(self) -> bool:
        return self._launched not in (None, self._wanted())

    def _tell_once(self, why: str) -> None:
        if (wanted := self._wanted()) != self._put_off:
            self._put_off = wanted
            text = f"The change in config.toml reaches {self._conversation.leg.name} when it next starts."
            self._conversation.notify(Notice(text, hint=why))

    def _wanted(self) -> object:
        settings, conversation = self._services.settings, self._conversation
        sandbox = settings.sandbox if conversation.status.sandbox.confined else None
        return self._services.current(conversation.leg), settings.mcp, settings.tools, sandbox
