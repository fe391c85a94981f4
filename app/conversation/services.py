"""What all conversations share."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.pauses import Pauses
from tripod.app.roster.roster import Roster
from tripod.app.settings.settings import Settings
from tripod.app.store.rows import Summary
from tripod.legs.leg import Leg, Programs

Spawn = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


@dataclass(frozen=True)
class AgentServices:
    roster: Roster
    launcher: Launcher
    settings: Settings
    home: Path
    # The ids of the conversations whose agent is running.
    awake: set[str] = field(default_factory=set)
    pauses: Pauses = field(default_factory=Pauses)
    # By leg: the method with which the user has logged in. Some agents ask for it in every process.
    auth_methods: dict[str, str] = field(default_factory=dict)

    def current(self, leg: Leg) -> Leg:
        """As config.toml has it now. One that has left the file stays as it was."""
        return next((one.leg for one in self.roster.candidates if one.leg.id == leg.id), leg)

    async def programs_of(self, leg: Leg) -> Programs:
        try:
            candidate = await self.roster.settled(leg.id)
        except KeyError:
            if leg.untested:
                raise LaunchError(
                    f"{leg.binary} was not found, or config.toml has it under another name."
                ) from None
            raise LaunchError(f"config.toml no longer has [agents.{leg.id}].") from None
        if not candidate.programs:
            raise LaunchError(candidate.detail or f"{leg.binary} was not found.")
        return candidate.programs

    def environment_of(self, summary: Summary, status: Status) -> Mapping[str, str]:
        """That of the shell in which the conversation, its parent or its project was opened."""
        return self.launcher.environment_for(summary.id, summary.parent, summary.project, status.home)

    def attachments_of(self, conversation: str) -> Path:
        return self.home / "attachments" / conversation
