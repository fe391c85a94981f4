"""Which shell's environment a conversation's agent and commands get."""

from collections.abc import Mapping

from tripod.app.agent.launch import Launcher
from tripod.app.conversation.core.state_machine import Dialogue


def environment_of(dialogue: Dialogue, launcher: Launcher) -> Mapping[str, str]:
    summary = dialogue.summary
    return launcher.environment_for(summary.id, summary.parent, summary.project, dialogue.status.home)
