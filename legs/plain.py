"""The leg for any agent that is known only to speak ACP."""

from collections.abc import Mapping, Sequence

from tripod.legs.leg import Launch, LaunchPlan, Leg


def plain_leg(id: str, name: str, command: Sequence[str], environment: Mapping[str, str]) -> Leg:
    def launch(setting: Launch) -> LaunchPlan:
        return LaunchPlan((*setting.programs.agent_command, *command[1:]), environment)

    return Leg(id=id, name=name, summary="From config.toml", binary=command[0], launch=launch)
